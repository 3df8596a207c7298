#include <pixact/canny.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "harness/trial.h"

namespace pixact::test {
namespace {

using enum SampleType;
using enum CannyKernel;

/// The definition, in doubles. Test images keep the squares of gradients exact in f32.
struct Detection {
  Image source;
  double low;
  double high;
  CannyOptions options;
  Size size = source.size();

  [[nodiscard]] double sample(int x, int y, int c) const {
    const auto fold = [&](int index, int count) {
      while (index < 0 || index >= count) {
        const bool is_before = index < 0;
        switch (options.border) {
          case Border::constant:
            return -1;
          case Border::reflect:
            index = is_before ? -1 - index : 2 * count - 1 - index;
            break;
          case Border::mirror:
            index = count == 1 ? 0 : is_before ? -index : 2 * count - 2 - index;
            break;
          case Border::wrap:
            index += is_before ? count : -count;
            break;
          default:
            index = is_before ? 0 : count - 1;
        }
      }
      return index;
    };
    const Point offset = options.conventions.offset.value_or(Point{});
    x = fold(x + offset.x, source.width());
    y = fold(y + offset.y, source.height());
    return x < 0 || y < 0 ? options.fill[c] : sample_at(source, x, y, c);
  }

  struct Slope {
    double x = 0;
    double y = 0;

    [[nodiscard]] double size(NormKind norm) const {
      if (norm == NormKind::l2) return std::sqrt(x * x + y * y);
      return norm == NormKind::l1 ? std::abs(x) + std::abs(y) : std::max(std::abs(x), std::abs(y));
    }
  };

  [[nodiscard]] Slope slope(int x, int y) const {
    constexpr int kAlong[3][5]{{0, -1, 0, 1, 0}, {-1, -2, 0, 2, 1}, {0, -1, 0, 1, 0}};
    constexpr int kAcross[3][5]{{0, 1, 2, 1, 0}, {1, 4, 6, 4, 1}, {0, 3, 10, 3, 0}};
    const int kernel = static_cast<int>(options.kernel);
    const NormKind norm = options.conventions.npp_peaks ? NormKind::l2 : options.norm;
    Slope best;
    for (int c = 0; c < source.channels(); ++c) {
      Slope own;
      for (int i = 0; i < 25; ++i) {
        const int column = i % 5;
        const int row = i / 5;
        const double value = sample(x + column - 2, y + row - 2, c);
        own.x += kAlong[kernel][column] * kAcross[kernel][row] * value;
        own.y += kAlong[kernel][row] * kAcross[kernel][column] * value;
      }
      if (own.size(norm) > best.size(norm)) best = own;
    }
    return best;
  }

  /// The strength of each peak, and 0 elsewhere.
  [[nodiscard]] Image peaks() const {
    const bool is_npp = options.conventions.npp_peaks;
    std::vector<Slope> slopes(size.width * size.height);
    for (int i = 0; i < std::ssize(slopes); ++i) slopes[i] = slope(i % size.width, i / size.width);
    const auto strength = [&](int x, int y) {
      const Point inside{std::clamp(x, 0, size.width - 1), std::clamp(y, 0, size.height - 1)};
      const double norm = slopes[inside.y * size.width + inside.x].size(options.norm);
      return is_npp ? std::floor(norm) : inside == Point{x, y} ? norm : 0;
    };
    return paint(size, f64, 1, [&](int x, int y, int) {
      constexpr Point kSteps[]{{1, 0}, {1, 1}, {0, 1}, {-1, 1}};
      const Slope own = slopes[y * size.width + x];
      const long sector = (std::lround(std::atan2(own.y, own.x) * 4 / std::numbers::pi) + 4) % 4;
      const auto [dx, dy] = kSteps[sector];
      const double here = strength(x, y);
      const double before = strength(x - dx, y - dy);
      const double after = strength(x + dx, y + dy);
      const bool is_peak = is_npp
                               ? here >= before && here >= after
                               : here > before && (sector % 2 == 0 ? here >= after : here > after);
      return is_peak ? here : 0;
    });
  }

  [[nodiscard]] Image expected() const {
    const std::vector<double> strengths = samples_of(peaks());
    std::vector<double> edges(strengths.size());
    std::vector<Point> open;
    const auto visit = [&](int x, int y, double threshold) {
      if (x < 0 || y < 0 || x >= size.width || y >= size.height) return;
      const int index = y * size.width + x;
      if (strengths[index] > threshold && std::exchange(edges[index], 255) == 0) {
        open.push_back({x, y});
      }
    };
    for (int i = 0; i < size.width * size.height; ++i) visit(i % size.width, i / size.width, high);
    while (!open.empty()) {
      const Point from = open.back();
      open.pop_back();
      for (int i = 0; i < 9; ++i) visit(from.x + i % 3 - 1, from.y + i / 3 - 1, low);
    }
    return picture(size, u8, edges);
  }

  Image old_edges = flat(size, u8, 1, 7);

  [[nodiscard]] Trial trial() const {
    return {{source}, {old_edges}, [this](const Frame& f) {
              canny(f.in[0], f.out[0], low, high, options, f.stream);
            }};
  }

  void check() const {
    SCOPED_TRACE(testing::Message()
                 << size.width << "x" << size.height << "x" << source.channels() << ", kernel "
                 << static_cast<int>(options.kernel) << ", norm " << static_cast<int>(options.norm)
                 << ", border " << static_cast<int>(options.border));
    EXPECT_TRUE(same_bits(result_of(trial()), expected()));
  }
};

/// Blocks of few values, which make many ties, and a little noise.
Detection some_detection(Size size, SampleType type, CannyKernel kernel, bool as_npp,
                         Random& random) {
  const int channels = random.pick({1, 1, 2, 3, 4});
  const int side = random.pick({1, 3, 6});
  const int grain = random.pick({0, 2});
  const Image blocks = paint({size.width / side + 1, size.height / side + 1}, u8, channels,
                             [&](int, int, int) { return 6 * random.between(0, 5); });
  const int floor = type == i16 ? -20 : type == u16 ? 65'000 : 0;
  Image source = paint(size, type, channels, [&](int x, int y, int c) {
    return floor + sample_at(blocks, x / side, y / side, c) + random.between(0, grain);
  });
  const double gain = kernel == sobel ? 4 : kernel == scharr ? 16 : 40;
  const double low = gain * random.between(0, 10);
  CannyOptions options{kernel, NormKind{random.between(0, 2)}, Border{random.between(0, 5)},
                       floor + 9};
  if (as_npp) {
    const Point offset{random.between(0, size.width / 2), random.between(0, size.height / 2)};
    options.conventions = {offset, true};
    size = {random.between(1, size.width), random.between(1, size.height)};
  }
  return {std::move(source), low, low + gain * random.between(0, 22), options, size};
}

TEST(Canny, EveryKernelAndTypeEqualsTheDefinition) {
  Random random;
  for (const SampleType type : {u8, u16, i16, f32}) {
    for (const CannyKernel kernel : {sobel, sobel5, scharr}) {
      for (int index = 0; index < case_count(9); ++index) {
        const Size size{random.between(1, random.pick({4, 70, 200})),
                        random.between(1, random.pick({3, 20, 80}))};
        some_detection(size, type, kernel, index % 3 == 2, random).check();
      }
    }
  }
}

TEST(Canny, TilesAndStripsLeaveNoSeams) {
  Random random;
  for (const Size size : {Size{1024, 5}, Size{1025, 9}, Size{2100, 7}, Size{128, 128},
                          Size{200, 129}, Size{66, 400}}) {
    for (const bool as_npp : {false, true}) some_detection(size, u8, sobel, as_npp, random).check();
  }
}

TEST(Canny, OneStrongPixelLightsAWholeWindingEdge) {
  // A faint spiral crosses every seam between strips and tiles, in both directions.
  const auto spiral = [](int x, int y, int) {
    return std::round(
        50 + 40 * std::sin(std::hypot(x - 140, y - 140) / 2 - std::atan2(y - 140, x - 140)));
  };
  Detection detection{paint({280, 280}, u8, 1, spiral), 80, 400, {}};
  EXPECT_EQ(std::ranges::count(samples_of(result_of(detection.trial())), 255), 0);
  *detection.source.view().at(140 + 100, 140) = std::byte{255};
  detection.check();
  EXPECT_GT(std::ranges::count(samples_of(detection.expected()), 255), 3000);
}

TEST(Canny, EveryForkOfFaintChainsLeadsToItsRareStrongPeak) {
  Random random;
  for (int index = 0; index < case_count(6); ++index) {
    const auto grain = [&](int, int, int) {
      return random.one_in(700) ? 60 : random.between(0, 9);
    };
    const Size size{random.between(60, 150), random.between(60, 130)};
    const bool is_large = index % 2 == 1;
    const double gain = is_large ? 8 : 1;
    const CannyOptions options{.kernel = is_large ? sobel5 : sobel,
                               .norm = NormKind::inf,
                               .conventions = {.npp_peaks = index % 3 == 0}};
    Detection{paint(size, u8, 1, grain), gain * random.between(0, 12), gain * 70, options}.check();
  }
}

TEST(Canny, TheTallerTilesOfLargeImagesGiveTheSameEdges) {
  Random random;
  const auto grain = [&](int, int, int) { return random.one_in(3000) ? 60 : random.between(0, 9); };
  for (const Size size : {Size{1400, 701}, Size{2401, 1203}}) {
    Detection detection{paint(size, u8, 1, grain), 9, 70, {}};
    const auto count_edges = [&] {
      return std::ranges::count(samples_of(result_of(detection.trial())), 255);
    };
    const auto followed = count_edges();
    detection.low = detection.high;
    EXPECT_GT(followed, 2 * count_edges());
  }
}

TEST(Canny, ANanSpoilsOnlyItsSurroundings) {
  const auto step = [](int x, int y, int) { return x == 5 && y == 10 ? NAN : x < 5 ? 0 : 1; };
  for (const NormKind norm : {NormKind::l1, NormKind::l2, NormKind::inf}) {
    const Detection detection{paint({12, 20}, f32, 1, step), 1, 2, {.norm = norm}};
    const Image wanted = paint({12, 20}, u8, 1, [](int x, int y, int) {
      return x == 4 && std::abs(y - 10) > 1 ? 255 : 0;
    });
    EXPECT_TRUE(same_bits(result_of(detection.trial()), wanted));
  }
}

TEST(Canny, IsRobust) {
  Random random;
  expect_robust(Detection{noise({150, 140}, u8, 1, random), 300, 700, {}}.trial());
}

TEST(Canny, RefusesBadArguments) {
  Image image = flat({4, 3}, u8, 1, 0);
  Image floats = flat({4, 3}, f32, 1, 0);
  EXPECT_TRUE(fails([&] { canny(image, image, 2, 1); }, "at least low"));
  EXPECT_TRUE(fails([&] { canny(image, image, -1, 1); }, "low is -1"));
  EXPECT_TRUE(fails([&] { canny(image, image, 1, NAN); }, "high is nan"));
  EXPECT_TRUE(fails([&] { canny(image, floats, 1, 2); }, "1 of u8"));
  EXPECT_TRUE(fails([&] { canny(flat({3, 3}, u8, 1, 0), image, 1, 2); }, "source is 3x3"));
  EXPECT_TRUE(fails([&] { canny(flat({4, 3}, u8, 5, 0), image, 1, 2); }, "up to 4"));
  EXPECT_TRUE(fails([&] { canny(image, image, 1, 2, {.kernel = CannyKernel{3}}); }, "kernel"));
  EXPECT_TRUE(fails([&] { canny(flat({4, 3}, f64, 1, 0), image, 1, 2); }, "source is f64",
                    ErrorCode::unsupported));
}

}  // namespace
}  // namespace pixact::test
