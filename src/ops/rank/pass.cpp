#include "ops/rank/pass.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "core/check.h"
#include "ops/filter/apply.h"
#include "ops/rank/plan.h"

namespace pixact::ranking {
namespace {

/// A centred rectangle that reaches the image's size each way has every sample that a longer one
/// has.
void shorten(Pass& pass, Size image) {
  const auto shorten_side = [](int& side, int& anchor, int size) {
    if (std::min(anchor, side - 1 - anchor) <= size) return;
    side = 2 * size + 1;
    anchor = size;
  };
  shorten_side(pass.window.width, pass.anchor.x, image.width);
  shorten_side(pass.window.height, pass.anchor.y, image.height);
}

/// An image of an element, which may be in host memory when the others are on a GPU.
class ElementImage {
 public:
  /// Packs it, and takes it out of a Call's sight, if it is in host memory.
  explicit ElementImage(ConstView& view) : view_(view) {
    if (view.empty() || view.memory != Memory::host) return;
    packed_ = {nullptr, view.row_bytes(), view.width, view.height};
    storage_.assign(divide_up<std::size_t>(packed_.stride * view.height, sizeof(double)), 0);
    auto* bytes = reinterpret_cast<std::byte*>(storage_.data());
    for (int y = 0; y < view.height; ++y)
      std::memcpy(bytes + y * packed_.stride, view.at(0, y), packed_.stride);
    view = {};
  }

  [[nodiscard]] bool is_on_host() const { return !storage_.empty(); }
  [[nodiscard]] ConstPlane on_cpu() const { return at(storage_.data()); }

  /// The plane may lie in `copy`.
  [[nodiscard]] ConstPlane on_gpu(std::optional<Scratch>& copy, auto stream) const {
    return at(storage_.empty() ? nullptr : copy.emplace(gpu::upload(storage_, stream)).data());
  }

 private:
  [[nodiscard]] ConstPlane at(const void* copy) const {
    if (storage_.empty()) return view_.empty() ? ConstPlane{} : plane_of(view_);
    return {static_cast<const std::byte*>(copy), packed_.stride, packed_.width, packed_.height};
  }

  const ConstView& view_;
  ConstPlane packed_;
  std::vector<double> storage_;
};

Order order_for(Pick pick, SampleType type) {
  if (pick == Pick::median) return Order::sorted(type);
  if (pick == Pick::lower_median) {
    const Order order = Order::sorted(type);
    return {~order.flip, order.negative_flip, -order.turn};  // Each key's complement.
  }
  return pick == Pick::lowest ? Order::rising(type) : Order::falling(type);
}

}  // namespace

void check_images(const ConstView& source, const ConstView& destination, Size window,
                  const FilterOptions& options) {
  check_view("source", source);
  check_view("destination", destination);
  check_same_pixels("source", source, destination);
  filtering::check_stencil(source, destination, window, options);
}

void run_pass(ConstView source, View destination, Pass pass, FilterOptions options, Stream stream) {
  if (destination.empty()) return;
  FilterConventions& region = options.conventions;
  const bool is_median = pass.pick == Pick::median || pass.pick == Pick::lower_median;
  if (!is_median && pass.footprint.empty() && pass.heights.empty() && !region.offset &&
      !region.reads_around) {
    shorten(pass, source.size());
  }
  const Point offset = region.offset.value_or(Point{});
  region.offset = {offset.x + pass.window.width / 2 - pass.anchor.x,
                   offset.y + pass.window.height / 2 - pass.anchor.y};
  const Point corner = filtering::fit_source(source, destination.size(), pass.window, options);

  Element usage{{}, {}, pass.heights.type, pass.is_reflected, pass.subtracts_heights};
  const ElementImage footprint(pass.footprint);
  const ElementImage heights(pass.heights);
  usage.has_known_gaps = footprint.is_on_host();
  Call call({{"source", &source}, {"footprint", &pass.footprint}, {"heights", &pass.heights}},
            {{"destination", &destination}}, stream);
  Plan plan{filtering::stencil_of(source, destination, pass.window, corner, options),
            order_for(pass.pick, source.type), usage};
  filtering::run_with_fill(
      call, plan.stencil, options.fill,
      [&] {
        plan.element.footprint = footprint.on_cpu();
        plan.element.heights = heights.on_cpu();
        is_median ? median_on_cpu(plan) : lowest_on_cpu(plan);
      },
      [&](auto on) {
        if (is_median) return median_on_gpu(plan, on);
        std::optional<Scratch> copies[2];
        plan.element.heights = heights.on_gpu(copies[0], on);
        plan.element.footprint = footprint.on_cpu();
        const bool has_heights = plan.element.has_heights();
        if (!has_heights && try_short_element_on_gpu(plan, on)) return;
        plan.element.footprint = footprint.on_gpu(copies[1], on);
        has_heights ? heights_on_gpu(plan, on) : lowest_on_gpu(plan, on);
      });
}

void with_spare(ConstView& source, View& destination, Stream stream,
                const std::function<void(const View&)>& body) {
  constexpr int kRowAlignment = 64;
  if (destination.empty()) return;
  Call call({{"source", &source}}, {{"destination", &destination}}, stream);
  const auto run_in = [&](Memory memory) {
    View spare{nullptr,
               destination.width,
               destination.height,
               round_up(destination.row_bytes(), kRowAlignment),
               destination.type,
               destination.channels,
               memory};
    const Scratch room(spare.stride * spare.height, memory, stream);
    spare.data = room.data();
    body(spare);
  };
  call.run([&] { run_in(Memory::host); }, [&](auto /*on*/) { run_in(Memory::device); });
}

}  // namespace pixact::ranking
