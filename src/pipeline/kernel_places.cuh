// The steps of a fused kernel that take their pixels from other places: moves, resizes and warps.
#pragma once

#include "ops/warp/patch.h"
#include "pipeline/kernel.cuh"

#define RESIZE_UNROLL(count) _Pragma("unroll 1")

namespace pixact::gpu::chained {

namespace of_resizes {
#include "ops/resize/math.inc"
}

namespace of_warps {
#include "ops/warp/math.inc"
}

/// A step whose Map gives a column for each column and a row for each row, or kFillIndex.
template <class Before, class Map, int kShared, int kOwn>
struct Moved : Before {
  static LANE_FN void prepare(const Arguments& arguments, Spot spot) {
    const auto [x, y] = arguments.own<Map>(kOwn)(spot);
    Before::prepare(arguments, spot.moved_to(max(x, 0), max(y, 0)));
  }

  static LANE_FN PixelOf<Before> at(const Arguments& arguments, Spot spot) {
    const auto [x, y] = arguments.own<Map>(kOwn)(spot);
    if (Map::kFills && (x | y) < 0) return PixelOf<Before>::load(arguments.of_all + kShared);
    return Before::at(arguments, spot.moved_to(x, y));
  }
};

struct Crop : Point {
  static constexpr bool kFills = false;
  LANE_FN Point operator()(Spot spot) const { return {x + spot.x, y + spot.y}; }
};

struct Mirror : ShiftArguments {
  static constexpr bool kFills = false;
  LANE_FN Point operator()(Spot spot) const {
    return {origin.x + step.x * spot.x, origin.y + step.y * spot.y};
  }
};

template <int kBorder>
struct Pad : PadArguments {
  static constexpr bool kFills = Border{kBorder} == Border::constant;
  LANE_FN Point operator()(Spot spot) const {
    return {border_index(origin.x + spot.x, source.width, Border{kBorder}),
            border_index(origin.y + spot.y, source.height, Border{kBorder})};
  }
};

struct Nearest : NearestArguments {
  static constexpr bool kFills = false;
  LANE_FN Point operator()(Spot spot) const { return {columns(spot.x), rows(spot.y)}; }
};

/// Takes both passes of a resize for one pixel, so it blends each column of its window itself.
/// kIsBilinear promises a linear filter that is not widened, which never has more than two taps.
template <class Before, bool kIsBilinear, int kOwn>
struct Resize : Before {
  using T = typename Before::T;
  using Real = RealFor<T>;
  static constexpr int kChannels = Before::kChannels;
  static constexpr bool kHasTables = true;
  static constexpr int kAtOnce = kIsBilinear && !of_resizes::kAnchored<T> ? 2 : 1;

  /// The windows of a tile's columns or rows.
  struct Table {
    resizing::Window<Real> windows[kTileSide];
    Real weights[kIsBilinear ? 2 : kMaxTaps][kTileSide];
  };
  static constexpr int kColumns = 0;
  static constexpr int kRows = 1;

  static LANE_FN Table& table(int side) {
    __shared__ Table tables[2];
    return tables[side];
  }

  static LANE_FN void prepare(const Arguments& arguments, Spot spot) {
    const auto& axes = arguments.own<ResizeArguments>(kOwn);
    const int side = threadIdx.y;
    resizing::Axis axis = side == kRows ? axes.rows : axes.columns;
    const int pixel = side == kRows ? spot.y : spot.x;
    Real* weights = &table(side).weights[0][spot.column];
    if constexpr (kIsBilinear) {
      axis.filter = resizing::Filter::linear;  // Lets the compiler drop the other filters.
      axis.edge = resizing::Edge::replicate;
      weights[kTileSide] = 0;  // A source of one sample has one tap.
    }
    const int first = first_tap(axis, pixel);
#pragma unroll 1
    for (int tap = 0; tap < axis.taps; ++tap) {
      weights[tap * kTileSide] = resizing::weight_of<Real>(axis, pixel, first + tap);
    }
    table(side).windows[spot.column] =
        close_window(axis, pixel, first, of_resizes::kAnchored<T>, weights, kTileSide);
  }

  /// The taps of one window. `samples_at(index, samples)` gives those of a row or a column.
  template <class Samples>
  struct Taps {
    const Samples& samples_at;
    int first;
    int step;  ///< 0 if the source has a single sample, which then stands for both taps.
    const Real* weights;

    LANE_FN void load(int tap, Real (&samples)[kChannels]) const {
      samples_at(first + tap * step, samples);
    }
    LANE_FN Real weight(int tap, int /*channel*/) const { return weights[tap * kTileSide]; }
  };

  template <int kSide, int kTaps, class Samples>
  static LANE_FN void blend(int place, int count, const Samples& samples_at,
                            Real (&results)[kChannels]) {
    using namespace of_resizes;
    const resizing::Window<Real> window = table(kSide).windows[place];
    const Taps<Samples> taps{samples_at, window.first, kIsBilinear ? count - 1 : 1,
                             &table(kSide).weights[0][place]};
    Real anchors[kChannels] = {};
    if constexpr (kAnchored<T>) taps.load(window.anchor, anchors);
    sum_taps<T, kTaps>(taps, count, anchors, results);
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) {
      if constexpr (kSide == kRows) {
        results[c] = finish_rows<T>(results[c], anchors[c], window.scale, window.gain);
        if constexpr (!kAnchored<T>) results[c] = results[c] - kByteRounder;
      } else {
        results[c] = finish_columns<T>(results[c], anchors[c], window.scale, window.gain);
      }
    }
  }

  template <int kTaps>
  static LANE_FN void blend_window(const Arguments& arguments, Spot spot,
                                   Real (&results)[kChannels]) {
    const auto& axes = arguments.own<ResizeArguments>(kOwn);
    const auto column_at = [&](int x, Real(&column)[kChannels]) {
      const auto pixel_at = [&](int y, Real(&samples)[kChannels]) {
        const PixelOf<Before> pixel = Before::at(arguments, spot.moved_to(x, y));
        LANE_UNROLL
        for (int c = 0; c < kChannels; ++c) samples[c] = pixel.template as<Real>(c);
      };
      blend<kRows, kTaps>(spot.row, axes.rows.taps, pixel_at, column);
    };
    blend<kColumns, kTaps>(spot.column, axes.columns.taps, column_at, results);
  }

  static LANE_FN PixelOf<Before> at(const Arguments& arguments, Spot spot) {
    const auto& axes = arguments.own<ResizeArguments>(kOwn);
    Real results[kChannels];
    if constexpr (kIsBilinear) {
      blend_window<2>(arguments, spot, results);
    } else if (axes.columns.taps == 2 && axes.rows.taps == 2) {
      blend_window<2>(arguments, spot, results);
    } else {
      blend_window<of_resizes::kFewTaps>(arguments, spot, results);
    }
    PixelOf<Before> pixel;
    LANE_UNROLL
    for (int c = 0; c < kChannels; ++c) pixel.words[c] = pixel.saturated(results[c]);
    return pixel;
  }
};

template <class Before, int kTaps, int kBorder, int kFill, int kFilter, int kOwn>
struct Warp : Before {
  using T = typename Before::T;
  using Real = warp::FractionFor<T, kTaps>;
  static constexpr int kChannels = Before::kChannels;
  static constexpr bool kHasPatches = sizeof(Real) == 4;
  static constexpr bool kHasTables = kHasPatches;
  static constexpr int kAtOnce = 1;

  /// The patch of the tile's first pixel. It holds them all, unless a later step moves the tile.
  struct KnownPatch {
    Point centre;
    warp::Patch patch;
  };

  static LANE_FN KnownPatch& known() {
    __shared__ Bytes<sizeof(KnownPatch)> bytes;
    return reinterpret_cast<KnownPatch&>(bytes);
  }

  static LANE_FN Point centre_of(const WarpArguments& map, Spot spot) {
    return {warp::patch_centre(spot.x + map.destination_origin.x),
            warp::patch_centre(spot.y + map.destination_origin.y)};
  }

  static LANE_FN void prepare(const Arguments& arguments, Spot spot) {
    if (threadIdx.x + threadIdx.y != 0) return;
    const auto& map = arguments.own<WarpArguments>(kOwn);
    const Point centre = centre_of(map, spot);
    known() = {centre, warp::make_patch(map.matrix, centre.x, centre.y)};
  }

  /// A pixel's first tap, in the source, and its fractions.
  struct Place {
    Point tap;
    Real fraction_x;
    Real fraction_y;
    bool is_sampled;
  };

  template <class V>
  static LANE_FN Place place_of(const WarpArguments& map, Point base,
                                of_warps::Coordinates<V> point) {
    using namespace of_warps;
    const bool is_sampled = both(clip(warp::reach_from<V>(map.reach_x, base.x), point.x),
                                 clip(warp::reach_from<V>(map.reach_y, base.y), point.y));
    const auto x = split<kTaps == 1>(point.x, round_down(point.x));
    const auto y = split<kTaps == 1>(point.y, round_down(point.y));
    constexpr int kBefore = warp::centre_tap(kTaps);
    return {{static_cast<int>(x.index) + (base.x - map.source_origin.x - kBefore),
             static_cast<int>(y.index) + (base.y - map.source_origin.y - kBefore)},
            static_cast<Real>(x.fraction),
            static_cast<Real>(y.fraction),
            is_sampled};
  }

  static LANE_FN Place locate(const WarpArguments& map, Spot spot) {
    const Point pixel{spot.x + map.destination_origin.x, spot.y + map.destination_origin.y};
    if constexpr (kHasPatches) {
      const Point centre = centre_of(map, spot);
      const warp::Patch patch = centre == known().centre
                                    ? known().patch
                                    : warp::make_patch(map.matrix, centre.x, centre.y);
      if (patch.tame) {
        return place_of(map, patch.base,
                        of_warps::project(patch, static_cast<float>(pixel.x - centre.x),
                                          static_cast<float>(pixel.y - centre.y)));
      }
    }
    return place_of(map, {}, of_warps::project<double>(map.matrix, pixel.x, pixel.y));
  }

  struct Row {
    static constexpr int kExponent = 0;
    PixelOf<Before> taps[kTaps];

    LANE_FN Real sample(int tap, int channel) const { return taps[tap].template as<Real>(channel); }
    LANE_FN BytePair pair(int channel) const {
      return {__byte_perm(taps[0].words[channel], taps[kTaps - 1].words[channel], 0x40), false};
    }
  };

  /// A tap that takes the fill value reads a pixel too, so that no load waits for a branch.
  struct Window {
    const Arguments& arguments;
    int columns[kTaps];
    int rows[kTaps];

    LANE_FN Row row(int r) const {
      Row result;
      LANE_UNROLL
      for (int k = 0; k < kTaps; ++k) {
        result.taps[k] = Before::at(arguments, {max(columns[k], 0), max(rows[r], 0)});
        if (Border{kBorder} == Border::constant && (columns[k] | rows[r]) < 0) {
          result.taps[k] = PixelOf<Before>::load(arguments.of_all + kFill);
        }
      }
      return result;
    }
  };

  static LANE_FN PixelOf<Before> at(const Arguments& arguments, Spot spot) {
    const auto& map = arguments.own<WarpArguments>(kOwn);
    const Place place = locate(map, spot);
    if (!place.is_sampled) return PixelOf<Before>::load(arguments.of_all + kFill);
    Window window{arguments};
    LANE_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      window.columns[k] = border_index(place.tap.x + k, map.source.width, Border{kBorder});
      window.rows[k] = border_index(place.tap.y + k, map.source.height, Border{kBorder});
    }
    if constexpr (kTaps == 1) {
      return window.row(0).taps[0];
    } else {
      Words<Real> words[kChannels];
      of_warps::interpolate<T, kTaps>(arguments.shared<warp::Filter<Real, kTaps>>(kFilter), window,
                                      place.fraction_x, place.fraction_y, words);
      PixelOf<Before> pixel;
      LANE_UNROLL
      for (int c = 0; c < kChannels; ++c) pixel.words[c] = words[c];
      return pixel;
    }
  }
};

}  // namespace pixact::gpu::chained
