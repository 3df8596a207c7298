// How cpu_bilinear.cpp gets at its taps. A reader is made from the input's column of each lane's
// left tap. `Rows(reader, source).at(y, soon)` gives a source row, whose `load(vector, c, taps)`
// gives the left and the right taps of a vector of the result's columns, in one channel.
// Row `soon` is only prefetched, and need not exist.

using pipeline::BilinearChain;
using pipeline::Planes;
using V = Lanes<float>;
using Word = Words<V>;

constexpr int kChannels = 3;
constexpr int kPixels = kLanes<float>;
constexpr int kWordBytes = 4;
constexpr int kBlockBytes = 16;               // A shuffle reaches no farther.
constexpr std::uint32_t kZeros = 0x80808000;  // Makes a shuffle clear a word's three high bytes.

template <int kCount, class Function>
LANE_FN void for_each_index(const Function& function) {
  LANE_UNROLL
  for (int i = 0; i < kCount; ++i) function(i);
}

/// A vector of pieces, each from its own offset in a row.
template <int kPiece, int kSpan = kPixels * kWordBytes>
LANE_FN Word load_pieces(const std::byte* row, const std::uint32_t* offsets) {
  const Tag<std::uint32_t> d;
  if constexpr (kSpan > kPiece) {
    const Word low = load_pieces<kPiece, kSpan / 2>(row, offsets);
    const Word high = load_pieces<kPiece, kSpan / 2>(row, offsets + kSpan / 2 / kPiece);
    const Tag<std::uint64_t> pairs;
    if constexpr (kSpan == 8) return hn::OddEven(high, low);
    if constexpr (kSpan == 16) {
      return hn::BitCast(d, hn::OddEven(hn::BitCast(pairs, high), hn::BitCast(pairs, low)));
    }
    return kSpan == 32 ? hn::OddEvenBlocks(high, low) : hn::ConcatUpperLower(d, high, low);
  } else if constexpr (kPiece == kBlockBytes) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(row + offsets[0]);
    return hn::BitCast(d, hn::LoadDup128(Tag<std::uint8_t>{}, bytes));
  } else {
    std::uint32_t word = 0;
    std::memcpy(&word, row + offsets[0], sizeof word);
    return splat<Word>(word);
  }
}

/// Where a vector's pieces lie in a plane, and where its taps lie in those.
struct Places {
  HWY_ALIGN std::uint32_t picks[2][kPixels];
  std::uint32_t offsets[kPixels];

  [[nodiscard]] LANE_FN V pick(Word pieces, int side) const {
    const Word bytes = hn::TableLookupBytesOr0(pieces, hn::Load(Tag<std::uint32_t>{}, picks[side]));
    return hn::ConvertTo(Tag<float>{}, hn::BitCast(Tag<std::int32_t>{}, bytes));
  }
};

/// A plane's row has `samples`, and pixel x has its own (x >> shift) * bytes into it.
struct Spacing {
  int samples;
  int shift = 0;
  int bytes = 1;

  [[nodiscard]] int offset_of(int x) const { return (x >> shift) * bytes; }
};

/// Empty if the taps of some piece lie too far apart. A word always holds those of one pixel.
std::vector<Places> places_in(Spacing plane, std::span<const int> lefts, int taps, int piece) {
  const int last_start = (plane.samples - 1) * plane.bytes + 1 - piece;
  const int lanes = piece / kWordBytes;
  std::vector<Places> all(lefts.size() / kPixels);
  for (const int* left = lefts.data(); Places& places : all) {
    for (int first = 0, index = 0; first < kPixels; first += lanes, ++index) {
      const int start = std::min(plane.offset_of(left[first]), last_start);
      if (plane.offset_of(left[first + lanes - 1] + taps - 1) - start >= piece) return {};
      places.offsets[index] = start;
      const std::uint32_t origin = kZeros + first * kWordBytes % kBlockBytes - start;
      for (int lane = first; lane < first + lanes; ++lane) {
        places.picks[0][lane] = origin + plane.offset_of(left[lane]);
        places.picks[1][lane] = origin + plane.offset_of(left[lane] + 1);
      }
    }
    left += kPixels;
  }
  return all;
}

/// For a band of a frame that has been decoded to planes, and is in the cache.
template <int kPiece>
struct PlaneReader {
  static constexpr int kTaps = 2;
  std::vector<Places> places;

  struct Row {
    const Places* places;
    const std::byte* data[kChannels];

    LANE_FN void load(int vector, int c, V (&taps)[kTaps]) const {
      const Word pieces = load_pieces<kPiece>(data[c], places[vector].offsets);
      for_each_index<kTaps>([&](int side) { taps[side] = places[vector].pick(pieces, side); });
    }
  };

  struct Rows {
    const PlaneReader& reader;
    const Planes& source;

    [[nodiscard]] Row at(int y, int /*soon*/) const {
      return {reader.places.data(), {source[0].row(y), source[1].row(y), source[2].row(y)}};
    }
  };
};

/// For a video frame. It decodes only the taps, and keeps those of the last two rows.
template <int kColumnTaps>
class FrameReader {
 public:
  static constexpr int kTaps = kColumnTaps;
  static constexpr int kCount = kTaps * kChannels;

  FrameReader(const BilinearChain& chain, std::span<const int> lefts)
      : matrix_(chain.decoder->matrix) {
    const colour::Side<const std::byte>& frame = chain.decoder->plan.source;
    const bool has_pairs = frame.layout == colour::kSemiPlanar;
    last_plane_ = frame.plane_count - 1;
    y_shift_ = frame.planes[1].y_shift;
    if (has_pairs) first_bytes_[frame.swapped ? 1 : 2] = 1;
    const Spacing chroma{chain.frame[1].width, frame.layout == colour::kPlanar ? 0 : 1,
                         has_pairs ? 2 : 1};
    for (const int piece : {kBlockBytes, kWordBytes}) {
      decode_row_ = piece == kBlockBytes ? decode_row<kBlockBytes> : decode_row<kWordBytes>;
      luma_ = places_in({chain.frame[0].width}, lefts, kTaps, piece);
      chroma_ = places_in(chroma, lefts, kTaps, piece);
      if (!luma_.empty() && !chroma_.empty()) break;
    }
  }

  struct Decoded {
    HWY_ALIGN float taps[kCount][kPixels];
  };

  struct Row {
    const Decoded* decoded;

    LANE_FN void load(int vector, int c, V (&taps)[kTaps]) const {
      for_each_index<kTaps>([&](int side) {
        taps[side] = hn::Load(Tag<float>{}, decoded[vector].taps[side * kChannels + c]);
      });
    }
  };

  struct Rows {
    const FrameReader& reader;
    const Planes& source;
    std::vector<Decoded> memory = std::vector<Decoded>(2 * reader.luma_.size());
    std::array<int, 2> held{-1, -1};  ///< An even row and an odd one.

    Row at(int y, int soon) {
      Decoded* decoded = &memory[y % 2 * reader.luma_.size()];
      if (std::exchange(held[y % 2], y) != y) reader.decode_row_(reader, source, y, soon, decoded);
      return {decoded};
    }
  };

 private:
  /// What storing a colour as u8 and loading it would give.
  static LANE_FN V as_byte(V colour) {
    // The bits of floats that are not NaN compare as the floats do, and integers have more ports.
    constexpr auto kWhite = std::bit_cast<std::int32_t>(255.F);
    const auto bits = clamp_integer(hn::BitCast(Tag<std::int32_t>{}, colour), 0, kWhite);
    return hn::Round(hn::BitCast(Tag<float>{}, bits));
  }

  [[nodiscard]] const std::byte* row_of(const Planes& source, int c, int y) const {
    return source[std::min(c, last_plane_)].row(c > 0 ? y >> y_shift_ : y) + first_bytes_[c];
  }

  template <int kPiece>
  static HWY_NOINLINE void decode_row(const FrameReader& reader, const Planes& source, int y,
                                      int soon, Decoded* to) {
    const colour::Matrix<true> matrix = reader.matrix_;  // No store can change a copy.
    const std::byte* rows[kChannels];
    const std::byte* soon_rows[kChannels];
    for (int c = 0; c < kChannels; ++c) {
      rows[c] = reader.row_of(source, c, y);
      soon_rows[c] = reader.row_of(source, c, soon);
    }
    for (const Places* chroma = reader.chroma_.data(); const Places& luma : reader.luma_) {
      V pixels[kTaps][4];
      for_each_index<kChannels>([&](int i) {
        const int c = kChannels - 1 - i;  // In the order in which the mix needs them.
        const Places& places = c == 0 ? luma : *chroma;
        __builtin_prefetch(soon_rows[c] + places.offsets[0]);
        const Word pieces = load_pieces<kPiece>(rows[c], places.offsets);
        for_each_index<kTaps>([&](int side) { pixels[side][c] = places.pick(pieces, side); });
      });
      for_each_index<kTaps>([&](int side) {
        pixels[side][3] = splat<V>(0);
        mix_colour(matrix.rows, pixels[side]);
      });
      for_each_index<kCount>([&](int i) {
        hn::Store(as_byte(pixels[i / kChannels][i % kChannels]), Tag<float>{}, to->taps[i]);
      });
      ++to;
      ++chroma;
    }
  }

  colour::Matrix<true> matrix_;
  int last_plane_;
  int y_shift_;
  int first_bytes_[kChannels] = {};  // Where each channel starts in its plane.
  std::vector<Places> luma_;
  std::vector<Places> chroma_;
  void (*decode_row_)(const FrameReader&, const Planes&, int, int, Decoded*);
};
