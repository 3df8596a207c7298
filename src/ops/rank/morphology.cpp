// The entry points of morphology, each of which is one or two passes and perhaps a difference.
#include <pixact/arithmetic.h>
#include <pixact/morphology.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/call.h"
#include "core/check.h"
#include "ops/filter/apply.h"
#include "ops/rank/pass.h"
#include "ops/rank/plan.h"

namespace pixact {
namespace {

using namespace ranking;

constexpr Pick kErosion = Pick::lowest;
constexpr Pick kDilation = Pick::highest;
constexpr int kFarthestAnchor = 1 << 28;

bool is_given(const ConstView& view) { return view.data != nullptr || view.size() != Size{}; }

void check_element_size(std::string_view name, Size size) {
  require(std::min(size.width, size.height) >= 1 &&
              std::max(size.width, size.height) <= kMaxElementSide,
          "{} is {}x{}; unless the element is a flat rectangle, each side must be between 1 and {}",
          name, size.width, size.height, kMaxElementSide);
}

/// The window that the options describe, all of which must agree.
Size window_of(const MorphologyOptions& options) {
  Size window = options.window;
  for (const auto& [name, view] :
       {std::pair{"footprint", options.footprint}, {"heights", options.heights}}) {
    if (!is_given(view)) continue;
    check_view(name, view);
    check_element_size(name, view.size());
    require(view.channels == 1, "{} has {} channels; it must have 1", name, view.channels);
    require(window == Size{} || window == view.size(), "{} is {}x{}, but the window is {}x{}", name,
            view.width, view.height, window.width, window.height);
    window = view.size();
  }
  if (window == Size{}) return {3, 3};
  if (options.element != ElementShape::rectangle) check_element_size("window", window);
  filtering::check_window("window", window);
  return window;
}

void check_element(const MorphologyOptions& options, Size window, const ConstView& source) {
  const SampleType type = source.type;
  check_enum("element", options.element, ElementShape::cross);
  if (options.element != ElementShape::rectangle) {
    require(!is_given(options.footprint), "give either a footprint or an element, not both");
    require(window.width % 2 == 1 && window.height % 2 == 1,
            "window is {}x{}; only a rectangle may have an even side", window.width, window.height);
  }
  require(!is_given(options.footprint) || options.footprint.type == SampleType::u8,
          "footprint has {} samples; it must have u8", name_of(options.footprint.type));
  if (const auto anchor = options.conventions.anchor) {
    require(std::abs(std::int64_t{anchor->x}) * source.channels <= kFarthestAnchor &&
                std::abs(std::int64_t{anchor->y}) <= kFarthestAnchor,
            "anchor is more than 2^28 samples from the window");
  }
  if (!is_given(options.heights)) return;
  const SampleType height = options.heights.type;
  require(height == SampleType::i32 || height == SampleType::f32 || height == SampleType::f64,
          "heights has {} samples; it must have i32, f32 or f64", name_of(height));
  if (is_float(type) != (sample_bytes(type) > 2)) {
    fail(ErrorCode::unsupported,
         "source has {} samples; heights go with u8, i8, u16, i16, f32 or f64", name_of(type));
  }
}

std::vector<std::uint8_t> draw(ElementShape shape, Size window) {
  const std::int64_t across = window.width / 2;
  const std::int64_t down = window.height / 2;
  std::vector<std::uint8_t> marks;
  for (std::int64_t y = -down; y <= down; ++y) {
    for (std::int64_t x = -across; x <= across; ++x) {
      // In units in which both half axes have the length `radius`.
      const std::int64_t radius = across * down;
      const std::int64_t u = std::abs(x) * down;
      const std::int64_t v = std::abs(y) * across;
      marks.push_back(shape == ElementShape::ellipse   ? u * u + v * v <= radius * radius
                      : shape == ElementShape::diamond ? u + v <= radius
                                                       : x == 0 || y == 0);
    }
  }
  return marks;
}

/// Whether the host can see that a footprint is a rectangle.
bool is_full(const ConstView& footprint) {
  if (footprint.memory != Memory::host) return false;
  for (int y = 0; y < footprint.height; ++y) {
    if (std::count(footprint.at(0, y), footprint.at(footprint.width, y), std::byte{}) > 0)
      return false;
  }
  return true;
}

/// The steps of an operation whose arguments have been checked.
class Steps {
 public:
  Steps(const ConstView& source, const View& destination, const MorphologyOptions& options,
        Stream stream)
      : source_(source),
        destination_(destination),
        options_(options),
        window_(window_of(options)),
        edges_{options.border, options.fill, Size{}, options.keep_channels,
               options.conventions.region},
        footprint_(options.footprint),
        stream_(stream) {
    check_images(source, destination, window_, edges_);
    check_element(options, window_, source);
    if (options.element != ElementShape::rectangle) {
      drawn_ = draw(options.element, window_);
      footprint_ = {drawn_.data(), window_.width, window_.height, window_.width};
    }
    if (is_full(footprint_)) footprint_ = {};
  }

  void run(Pick pick) { run_pass(source_, destination_, pass_for(pick), edges_, stream_); }

  void run(Pick first, Pick second) {
    with_spare([&](const View& spare) { run_both(first, second, spare); });
  }

  void take_gradient() {
    check_subtractable();
    with_spare([&](const View& spare) {
      from_source(pass_for(kDilation), spare);
      run(kErosion);
      subtract(spare, destination_);
    });
  }

  /// The difference between the source and its opening, if erosion is first, or its closing.
  void take_hat(Pick first, Pick second) {
    check_subtractable();
    with_spare([&](const View& spare) {
      run_both(first, second, spare);
      ConstView own = source_;
      if (edges_.conventions.offset.value_or(Point{}) != Point{} ||
          source_.size() != destination_.size()) {
        from_source({kErosion, {1, 1}}, spare);  // The region may reach into the border.
        own = spare;
      }
      first == kErosion ? subtract(own, destination_) : subtract(destination_, own);
    });
  }

 private:
  [[nodiscard]] Pass pass_for(Pick pick) const {
    const bool is_shared = options_.conventions.shares_element;
    Pass pass{.pick = pick,
              .window = window_,
              .footprint = footprint_,
              .heights = options_.heights,
              .is_reflected = pick == kDilation && !is_shared,
              .subtracts_heights = pick == kErosion && !is_shared};
    pass.anchor = options_.conventions.anchor.value_or(pass.anchor);
    if (pass.is_reflected)
      pass.anchor = {window_.width - 1 - pass.anchor.x, window_.height - 1 - pass.anchor.y};
    return pass;
  }

  /// Fills every channel, since the next step reads whole pixels.
  void from_source(const Pass& pass, const View& spare) const {
    FilterOptions edges = edges_;
    edges.keep_channels = 0;
    run_pass(source_, spare, pass, edges, stream_);
  }

  void run_both(Pick first, Pick second, const View& spare) const {
    from_source(pass_for(first), spare);
    run_pass(spare, destination_, pass_for(second),
             {edges_.border, edges_.fill, Size{}, edges_.keep_channels}, stream_);
  }

  template <class Body>
  void with_spare(const Body& body) {
    require(!edges_.conventions.reads_around, "only erode and dilate can read around the source");
    ranking::with_spare(source_, destination_, stream_, body);
  }

  void check_subtractable() const {
    if (is_float(source_.type) || sample_bytes(source_.type) < 8) return;
    fail(ErrorCode::unsupported,
         "source has {} samples; differences take integers of up to 32 bits, and floats",
         name_of(source_.type));
  }

  void subtract(const ConstView& minuend, const ConstView& subtrahend) {
    const SampleType type = destination_.type;
    if (!options_.conventions.wraps || is_float(type) || sample_bytes(type) > 2) {
      return combine(minuend, subtrahend, destination_, Combination::subtract,
                     {.keep_channels = edges_.keep_channels}, stream_);
    }
    const WrappingDifference difference{plane_of(minuend),      plane_of(subtrahend),
                                        plane_of(destination_), type,
                                        destination_.channels,  edges_.keep_channels};
    Call({{"source", &source_}}, {{"destination", &destination_}}, stream_)
        .run([&] { subtract_on_cpu(difference); },
             [&](auto on) { subtract_on_gpu(difference, on); });
  }

  ConstView source_;
  View destination_;
  const MorphologyOptions& options_;
  Size window_;
  FilterOptions edges_;
  std::vector<std::uint8_t> drawn_;
  ConstView footprint_;
  Stream stream_;
};

}  // namespace

void erode(ConstView source, View destination, const MorphologyOptions& options, Stream stream) {
  Steps(source, destination, options, stream).run(kErosion);
}

void dilate(ConstView source, View destination, const MorphologyOptions& options, Stream stream) {
  Steps(source, destination, options, stream).run(kDilation);
}

void opening(ConstView source, View destination, const MorphologyOptions& options, Stream stream) {
  Steps(source, destination, options, stream).run(kErosion, kDilation);
}

void closing(ConstView source, View destination, const MorphologyOptions& options, Stream stream) {
  Steps(source, destination, options, stream).run(kDilation, kErosion);
}

void morphological_gradient(ConstView source, View destination, const MorphologyOptions& options,
                            Stream stream) {
  Steps(source, destination, options, stream).take_gradient();
}

void top_hat(ConstView source, View destination, const MorphologyOptions& options, Stream stream) {
  Steps(source, destination, options, stream).take_hat(kErosion, kDilation);
}

void black_hat(ConstView source, View destination, const MorphologyOptions& options,
               Stream stream) {
  Steps(source, destination, options, stream).take_hat(kDilation, kErosion);
}

}  // namespace pixact
