// The CPU's port of groups.inc: it moves the words of a vector of groups in a pair of rows.

constexpr int kGroups = kLanes<float>;  // In a vector.
constexpr int kMaxVectorBytes = 16 * kGroups;

/// AVX-512 takes any lanes of two vectors at once, which is twice as fast for three words as the
/// steps that Highway takes.
constexpr bool kPermutesFreely = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;

/// Lane i of result r is word `kSource(r, i)` of the three vectors.
template <int (*kSource)(int, int)>
LANE_FN void permute_three(const Word (&in)[3], Word (&out)[3]) {
  static constexpr auto kIndices = [] {
    std::array<std::array<std::uint32_t, kGroups>, 6> indices{};
    for (int i = 0; i < 3 * kGroups; ++i) {
      const int word = kSource(i / kGroups, i % kGroups);
      indices[i / kGroups][i % kGroups] = word % (2 * kGroups);
      indices[3 + i / kGroups][i % kGroups] = word < 2 * kGroups ? i % kGroups : word - kGroups;
    }
    return indices;
  }();
  const Tag<std::uint32_t> d;
  LANE_UNROLL
  for (int r = 0; r < 3; ++r) {
    const Word two =
        hn::TwoTablesLookupLanes(d, in[0], in[1], hn::SetTableIndices(d, kIndices[r].data()));
    out[r] =
        hn::TwoTablesLookupLanes(d, two, in[2], hn::SetTableIndices(d, kIndices[3 + r].data()));
  }
}

[[maybe_unused]] constexpr int deinterleaved(int vector, int lane) { return 3 * lane + vector; }
[[maybe_unused]] constexpr int interleaved(int vector, int lane) {
  return (vector * kGroups + lane) % 3 * kGroups + (vector * kGroups + lane) / 3;
}

/// Where each plane of a pair of rows starts.
struct RowPair {
  const std::byte* source[kMaxPlanes][2];
  std::byte* destination[kMaxPlanes][2];
  int rows;
  std::int64_t source_ahead[kMaxPlanes];  ///< To the next pair.
  std::int64_t destination_ahead[kMaxPlanes];
};

template <int kBytes>
LANE_FN void prefetch_ahead(const void* data, std::int64_t ahead) {
  LANE_UNROLL
  for (int byte = 0; byte < kBytes; byte += kCacheLineBytes) {
    __builtin_prefetch(static_cast<const std::byte*>(data) + ahead + byte);
  }
}

template <int kPixels>
struct Port {
  const RowPair& pair;
  int group;        ///< The first lane's.
  int pixels_left;  ///< From there to the image's edge.

  template <int kBytes, int kWords>
  LANE_FN void load_from(const std::byte* row, Word (&words)[kWords]) const {
    const Tag<std::uint32_t> d;
    const auto* from = reinterpret_cast<const std::uint32_t*>(row + std::int64_t{group} * kBytes);
    if constexpr (kBytes == 2) {
      const hn::Rebind<std::uint16_t, decltype(d)> halves;
      words[0] = hn::PromoteTo(d, hn::LoadU(halves, reinterpret_cast<const std::uint16_t*>(from)));
    } else if constexpr (kWords == 1) {
      words[0] = hn::LoadU(d, from);
    } else if constexpr (kWords == 2) {
      hn::LoadInterleaved2(d, from, words[0], words[1]);
    } else if constexpr (kWords == 3 && kPermutesFreely) {
      permute_three<deinterleaved>(
          {hn::LoadU(d, from), hn::LoadU(d, from + kGroups), hn::LoadU(d, from + 2 * kGroups)},
          words);
    } else if constexpr (kWords == 3) {
      hn::LoadInterleaved3(d, from, words[0], words[1], words[2]);
    } else {
      hn::LoadInterleaved4(d, from, words[0], words[1], words[2], words[3]);
    }
  }
  template <int kBytes, int kWords>
  LANE_FN void load(int plane, int row, Word (&words)[kWords]) const {
    prefetch_ahead<kBytes * kGroups>(pair.source[plane][row] + std::int64_t{group} * kBytes,
                                     pair.source_ahead[plane]);
    load_from<kBytes>(pair.source[plane][row], words);
  }
  template <int kBytes, int kWords>
  LANE_FN void load_destination(int row, Word (&words)[kWords]) const {
    load_from<kBytes>(pair.destination[0][row], words);
  }
  template <int kBytes, int kWords>
  LANE_FN void store(int plane, int row, const Word (&words)[kWords]) const {
    std::byte* to = pair.destination[plane][row] + std::int64_t{group} * kBytes;
    prefetch_ahead<kBytes * kGroups>(to, pair.destination_ahead[plane]);
    if constexpr (kWords == 3 && kPermutesFreely) {
      Word ordered[3];
      permute_three<interleaved>(words, ordered);
      LANE_UNROLL
      for (int i = 0; i < 3; ++i) {
        hn::StoreU(ordered[i], Tag<std::uint32_t>{},
                   reinterpret_cast<std::uint32_t*>(to) + i * kGroups);
      }
    } else {
      store_pixels<kBytes / kWords>(words, to);
    }
  }
  [[nodiscard]] LANE_FN bool is_partial() const { return pixels_left < kGroups * kPixels; }
  [[nodiscard]] LANE_FN auto holds(int pixel) const {
    return hn::FirstN(Tag<float>{}, divide_up(std::max(pixels_left - pixel, 0), kPixels));
  }
};
