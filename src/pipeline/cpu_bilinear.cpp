// The bilinear loop. A lane makes a pixel from its four taps, with the arithmetic of
// ops/resize/math.inc, and casts it without its passing through memory.
#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "pipeline/bilinear.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pipeline/cpu_bilinear.cpp"
#include <hwy/foreach_target.h>

#include "ops/pointwise/cpu_cast.h"

#define RESIZE_UNROLL(count)

HWY_BEFORE_NAMESPACE();
namespace pixact::HWY_NAMESPACE {

#if HWY_NATIVE_FMA  // Otherwise emulating it takes all the time.
namespace {

#include "ops/colour/math.inc"
#include "ops/resize/math.inc"
#include "pipeline/cpu_readers.inc"

using pipeline::BilinearLoop;
using pipeline::Target;

/// The samples of a pixel along one axis. Without a second sample, the second weight is 0.
struct TwoTaps {
  int first;
  float weights[2];
  float scale;
};

std::vector<TwoTaps> taps_along(resizing::Axis axis, int pixels) {
  axis.filter = resizing::Filter::linear;  // Lets the compiler drop the other filters.
  axis.edge = resizing::Edge::replicate;
  axis.taps = std::min(axis.taps, 2);
  std::vector<TwoTaps> all(pixels);
  // A loop for each step, since a pixel's divisions wait for one another.
  for (int pixel = 0; pixel < pixels; ++pixel) all[pixel].first = first_tap(axis, pixel);
  for (int tap = 0; tap < axis.taps; ++tap) {
    for (int pixel = 0; pixel < pixels; ++pixel) {
      all[pixel].weights[tap] = resizing::weight_of<float>(axis, pixel, all[pixel].first + tap);
    }
  }
  for (int pixel = 0; pixel < pixels; ++pixel) {
    all[pixel].scale = close_window(axis, pixel, 0, false, all[pixel].weights, 1).scale;
  }
  return all;
}

/// The last vector overlaps the one before, so that all are whole.
constexpr int first_column(int vector, int width) {
  return std::min(vector * kPixels, width - kPixels);
}

struct ColumnWeights {
  HWY_ALIGN float weights[2][kPixels];
  float scales[kPixels];
};

struct Columns {
  std::vector<ColumnWeights> vectors;
  std::vector<int> lefts;  ///< The input's column of each lane's left tap.

  Columns(const BilinearChain& chain, const resizing::Axis& axis)
      : vectors(divide_up(chain.resize->destination.width, kPixels)),
        lefts(vectors.size() * kPixels) {
    const int width = chain.resize->destination.width;
    const std::vector<TwoTaps> pixels = taps_along(axis, width);
    for (int vector = 0; vector < std::ssize(vectors); ++vector) {
      for (int lane = 0; lane < kPixels; ++lane) {
        const TwoTaps& taps = pixels[first_column(vector, width) + lane];
        lefts[vector * kPixels + lane] = chain.origin.x + taps.first;
        vectors[vector].weights[0][lane] = taps.weights[0];
        vectors[vector].weights[1][lane] = taps.weights[1];
        vectors[vector].scales[lane] = taps.scale;
      }
    }
  }
};

/// The sums of the first pass, for the left and the right taps of each channel.
template <int kTaps, class Row>
LANE_FN void blend_rows(const Row& upper, const Row& lower, const TwoTaps& down, int vector,
                        V (&sums)[kChannels][kTaps]) {
  for_each_index<kChannels>([&](int c) {
    V above[kTaps];
    V below[kTaps];
    upper.load(vector, c, above);
    lower.load(vector, c, below);
    for_each_index<kTaps>([&](int side) {
      sums[c][side] =
          fused(splat<V>(down.weights[1]), below[side], splat<V>(down.weights[0]) * above[side]);
    });
  });
}

/// The sums of the second pass, from those of the first.
template <int kTaps>
LANE_FN void blend_columns(const V (&columns)[kChannels][kTaps], const TwoTaps& down,
                           const ColumnWeights& across, V (&sums)[kChannels]) {
  for_each_index<kTaps * kChannels>([&](int i) {
    const int side = i / kChannels;
    const V column = columns[i % kChannels][side];
    const V kept =
        finish_rows<std::uint8_t>(column, column, down.scale, 1) - splat<V>(kByteRounder);
    const V weight = hn::Load(Tag<float>{}, across.weights[side]);
    sums[i % kChannels] = side == 0 ? weight * kept : fused(weight, kept, sums[i % kChannels]);
  });
}

/// It needs no saturating, since no weight is negative.
LANE_FN Word byte_from(V sum, const ColumnWeights& across) {
  const V scale = hn::Load(Tag<float>{}, across.scales);
  return round_to<std::uint8_t>(fused(sum, scale, splat<V>(-kByteOffset)));
}

/// Pixels of u8, or planes of the cast's type.
template <class Out>
struct ResultRow {
  std::byte* data;
  int width;
  std::int64_t stride;
  std::int64_t plane_stride;
  pointwise::Numbers<float> cast;

  LANE_FN void store(const Word (&bytes)[kChannels], std::int64_t x) const {
    if constexpr (std::is_same_v<Out, std::uint8_t>) {
      store_pixels<1>(bytes, data + x * kChannels);
    } else {
      for_each_index<kChannels>([&](int c) {
        std::byte* to = data + c * plane_stride + x * sizeof(Out);
        __builtin_prefetch(to + stride, 1);
        store_cast<Out>({float_from(bytes[c]) - splat<V>(kRounder<float>), cast, c}, to);
      });
    }
  }
};

template <class Reader, class Out>
class Loop final : public BilinearLoop {
 public:
  Loop(const BilinearChain& chain, Columns&& columns, Reader&& reader)
      : down_(taps_along(chain.resize->rows, chain.resize->destination.height)),
        across_(std::move(columns.vectors)),
        reader_(std::move(reader)) {
    for (TwoTaps& taps : down_) taps.first += chain.origin.y;
    if (chain.cast != nullptr) numbers_ = pointwise::numbers_as<float>(chain.cast->numbers);
  }

  [[nodiscard]] int rows_above(int y) const override {
    return static_cast<int>(std::ranges::lower_bound(down_, y, {}, &TwoTaps::first) -
                            down_.begin());
  }

  void make(const Planes& source, int top, const Target& target) const override {
    typename Reader::Rows source_rows{reader_, source};
    const Plane rows = plane_of(target.view);
    for (int y = 0; y < rows.height; ++y) {
      const TwoTaps& down = down_[top + y];
      const int soon = down_[std::min<std::size_t>(top + y + 2, down_.size() - 1)].first;
      const auto row_at = [&](int tap) { return source_rows.at(down.first + tap, soon + tap); };
      // A row without weight is not read.
      make_row(row_at(down.weights[0] == 0 ? 1 : 0), row_at(down.weights[1] == 0 ? 0 : 1), down,
               {rows.row(y), rows.width, rows.stride, target.plane_stride, numbers_});
    }
  }

 private:
  using Row = Reader::Row;

  /// It takes copies, which no store can change.
  LANE_FN void make_row(const Row upper, const Row lower, const TwoTaps down,
                        const ResultRow<Out> result) const {
    const std::span<const ColumnWeights> across = across_;
    V columns[kChannels][Reader::kTaps];
    blend_rows(upper, lower, down, 0, columns);
    for (int vector = 0; vector < std::ssize(across); ++vector) {
      V sums[kChannels];
      blend_columns(columns, down, across[vector], sums);
      // A vector's steps are a long chain, so the next one's start fills the wait.
      if (vector + 1 < std::ssize(across)) blend_rows(upper, lower, down, vector + 1, columns);
      Word bytes[kChannels];
      for_each_index<kChannels>([&](int c) { bytes[c] = byte_from(sums[c], across[vector]); });
      result.store(bytes, first_column(vector, result.width));
    }
  }

  std::vector<TwoTaps> down_;
  std::vector<ColumnWeights> across_;
  Reader reader_;
  pointwise::Numbers<float> numbers_;
};

template <class Reader>
std::unique_ptr<BilinearLoop> casting_loop(const BilinearChain& chain, Columns&& columns,
                                           Reader reader) {
  if (chain.cast->destination_type == SampleType::f32) {
    return std::make_unique<Loop<Reader, float>>(chain, std::move(columns), std::move(reader));
  }
  return std::make_unique<Loop<Reader, Half>>(chain, std::move(columns), std::move(reader));
}

template <int kTaps>
std::unique_ptr<BilinearLoop> loop_for_frame(const BilinearChain& chain) {
  Columns columns(chain, chain.resize->columns);
  FrameReader<kTaps> reader(chain, columns.lefts);
  if (chain.cast != nullptr) return casting_loop(chain, std::move(columns), std::move(reader));
  return std::make_unique<Loop<FrameReader<kTaps>, std::uint8_t>>(chain, std::move(columns),
                                                                  std::move(reader));
}

}  // namespace

std::unique_ptr<BilinearLoop> make_bilinear_loop(const BilinearChain& chain) {
  if (chain.decoder != nullptr) {
    return chain.resize->columns.taps == 1 ? loop_for_frame<1>(chain) : loop_for_frame<2>(chain);
  }
  const resizing::Axis& axis = chain.resize->columns;
  Columns columns(chain, axis);
  const auto places = [&](int piece) {
    return places_in({chain.frame[0].width}, columns.lefts, axis.taps, piece);
  };
  if (PlaneReader<kBlockBytes> near{places(kBlockBytes)}; !near.places.empty()) {
    return casting_loop(chain, std::move(columns), std::move(near));
  }
  PlaneReader<kWordBytes> far{places(kWordBytes)};
  return casting_loop(chain, std::move(columns), std::move(far));
}
#else
std::unique_ptr<pipeline::BilinearLoop> make_bilinear_loop(
    const pipeline::BilinearChain& /*chain*/) {
  return nullptr;
}
#endif

}  // namespace pixact::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixact {

HWY_EXPORT(make_bilinear_loop);

std::unique_ptr<pipeline::BilinearLoop> pipeline::prepare_bilinear(const BilinearChain& chain) {
  return HWY_DYNAMIC_DISPATCH(make_bilinear_loop)(chain);
}

}  // namespace pixact
#endif
