// Between the runs of any layout and a lane's pixels, which it holds as words of one channel each.
// The byte permutations are derived from `place_of` at compile time.
#pragma once

#include <array>
#include <bit>

#include "ops/colour/gpu_math.cuh"
#include "ops/colour/gpu_ports.cuh"

namespace pixact::gpu::colour_kernel {

/// kPixels pixels of each of two rows. Channels that the image lacks are 0.
template <class T, int kPixels>
struct Channels {
  static constexpr int kWords = kPixels * sizeof(T) / 4;  // Of each channel.
  using Row = Word[4 * kWords];
  Row rows[2] = {};

  LANE_FN Word& at(int row, int channel, int word) { return rows[row][channel * kWords + word]; }

  template <class Visit>
  static LANE_FN void for_each_word(const Visit& visit) {
    LANE_UNROLL
    for (int i = 0; i < 2 * kWords; ++i) visit(i / kWords, i % kWords);
  }
};

/// Makes a word from any four bytes of some words: each step merges one more word into the first.
struct Recipe {
  int first = 0;
  int steps = 0;
  int merged[3] = {};
  unsigned selectors[3] = {};

  constexpr Recipe() = default;
  constexpr explicit Recipe(const int* bytes) : first(bytes[0] / 4) {
    int places[4] = {};  // In the result so far, or -1.
    for (int i = 0; i < 4; ++i) places[i] = bytes[i] / 4 == first ? bytes[i] % 4 : -1;
    const auto merge = [&](int word) {
      merged[steps] = word;
      for (int i = 0; i < 4; ++i) {
        if (places[i] < 0 && bytes[i] / 4 == word) places[i] = 4 + bytes[i] % 4;
        if (places[i] < 0) continue;
        selectors[steps] |= places[i] << 4 * i;
        places[i] = i;
      }
      ++steps;
    };
    for (int i = 0; i < 4; ++i) {
      if (places[i] < 0) merge(bytes[i] / 4);
    }
    if (places[0] != 0 || places[1] != 1 || places[2] != 2 || places[3] != 3) merge(first);
  }
};

/// A lane's runs of one row, a plane after another.
template <class T, colour::LayoutSet kLayout, int kPixels>
struct Runs {
  using Pixels = Channels<T, kPixels>;
  static constexpr int kSize = sizeof(T);
  static constexpr int kChannelWords = kChannelsOf<kLayout> * Pixels::kWords;

  static constexpr int bytes_in(int plane) {
    return plane < colour::kMaxPlanes ? samples_in(kLayout, plane, kPixels) * kSize : 0;
  }
  static constexpr int words_before(int plane) {
    return plane == 0 ? 0 : words_before(plane - 1) + bytes_in(plane - 1) / 4;
  }

  /// Shared chroma goes to both pixels, and comes back from the first.
  template <bool kToChannels, int kCount>
  static constexpr std::array<Recipe, kCount> recipes() {
    int sources[4 * kCount] = {};
    for (int byte = 4 * kChannelWords - 1; byte >= 0; --byte) {
      const Place place = place_of(kLayout, byte / kSize % kPixels, byte / kSize / kPixels);
      const int in_runs = 4 * words_before(place.plane) + place.index * kSize + byte % kSize;
      sources[kToChannels ? byte : in_runs] = kToChannels ? in_runs : byte;
    }
    std::array<Recipe, kCount> result;
    for (int i = 0; i < kCount; ++i) result[i] = Recipe(sources + 4 * i);
    return result;
  }

  template <bool kToChannels, int kWord = 0>
  static LANE_FN void permute(const Pixels::Row& from, Pixels::Row& to) {
    constexpr int kCount = kToChannels ? kChannelWords : words_before(colour::kMaxPlanes);
    if constexpr (kWord < kCount) {
      constexpr Recipe kRecipe = recipes<kToChannels, kCount>()[kWord];
      Word word = from[kRecipe.first];
      LANE_UNROLL
      for (int i = 0; i < kRecipe.steps; ++i) {
        word = __byte_perm(word, from[kRecipe.merged[i]], kRecipe.selectors[i]);
      }
      to[kWord] = word;
      permute<kToChannels, kWord + 1>(from, to);
    }
  }

  /// Calls `visit<kBytes>(plane, first_word)` for each plane that the piece has.
  template <int kPlane = 0, class Side, class Visit>
  static LANE_FN void for_each_plane(const Side& side, const Piece& piece, const Visit& visit) {
    if constexpr (bytes_in(kPlane) > 0) {
      if (kPlane == 3 && side.plane_count == 3) return;
      if (kPlane == 1 && (kLayout & colour::kHalved) != 0 && piece.has_only_luma) return;
      constexpr int kFirstWord = words_before(kPlane);
      visit.template operator()<bytes_in(kPlane)>(side.planes[kPlane], kFirstWord);
      for_each_plane<kPlane + 1>(side, piece, visit);
    }
  }
};

/// Calls `visit<kLayout>()` for the layout, which is one of the set.
template <colour::LayoutSet kSet, class Visit>
LANE_FN void with_layout(colour::Layout layout, const Visit& visit) {
  if constexpr (std::has_single_bit(kSet)) {
    visit.template operator()<kSet>();
  } else {
    constexpr colour::LayoutSet kLower =
        kSet & ((1U << (std::countr_zero(kSet) + std::bit_width(kSet)) / 2) - 1);
    if ((layout & kLower) != 0) return with_layout<kLower>(layout, visit);
    with_layout<kSet - kLower>(layout, visit);
  }
}

template <colour::LayoutSet kSet, class Reader, class Byte, class T, int kPixels>
LANE_FN void read_channels(const colour::Side<Byte>& side, const Piece& piece,
                           Channels<T, kPixels>& pixels) {
  with_layout<kSet>(side.layout, [&]<colour::LayoutSet kLayout>() {
    using Own = Runs<T, kLayout, kPixels>;
    Channels<T, kPixels> runs;
    Own::for_each_plane(side, piece, [&]<int kBytes>(const auto& plane, int first_word) {
      const Segments<kBytes, Byte, (kLayout & colour::kPacked) != 0> segments(plane, piece);
      Reader::read(segments, 0, runs.rows[0] + first_word);
      Reader::read(segments, 1, runs.rows[1] + first_word);
    });
    Own::template permute<true>(runs.rows[0], pixels.rows[0]);
    Own::template permute<true>(runs.rows[1], pixels.rows[1]);
  });
}

/// Chroma that two rows share comes from the first.
template <colour::LayoutSet kSet, class T, int kPixels>
LANE_FN void write_channels(const colour::Side<std::byte>& side, const Piece& piece,
                            const Writer& writer, const Channels<T, kPixels>& pixels) {
  with_layout<kSet>(side.layout, [&]<colour::LayoutSet kLayout>() {
    using Own = Runs<T, kLayout, kPixels>;
    Channels<T, kPixels> runs;
    Own::template permute<false>(pixels.rows[0], runs.rows[0]);
    Own::template permute<false>(pixels.rows[1], runs.rows[1]);
    Own::for_each_plane(side, piece, [&]<int kBytes>(const auto& plane, int first_word) {
      const Segments<kBytes, std::byte> segments(plane, piece);
      writer.write(segments, 0, runs.rows[0] + first_word);
      if (piece.rows > 1 + plane.y_shift) writer.write(segments, 1, runs.rows[1] + first_word);
    });
  });
}

}  // namespace pixact::gpu::colour_kernel
