// Times pixact, its peer and a copy side by side, and prints a Markdown table.
#include <CLI/CLI.hpp>
#include <cmath>
#include <format>
#include <iostream>
#include <opencv2/core/utility.hpp>
#include <opencv2/imgproc.hpp>
#include <regex>

#include <pixact/io.h>

#include "measure.h"
#include "peers.h"

namespace pixact::bench {

std::vector<Benchmark>& all_benchmarks() {
  static std::vector<Benchmark> benchmarks;
  return benchmarks;
}

namespace {

struct Settings {
  std::string device;
  std::string only;
  std::string content = "blurred";
  std::vector<std::string> sizes{"640x480", "1920x1080", "1917x1079", "3840x2160"};
  std::string simd;
  int threads = 1;
};

/// One plane of u8 that pictures are tiled from.
cv::Mat make_tile(const std::string& content) {
  cv::Mat tile(509, 521, CV_8U, cv::Scalar(128));
  if (content == "noise" || content == "blurred") cv::randu(tile, 0, 256);
  if (content == "blurred") {
    cv::GaussianBlur(tile, tile, {}, 3);
    cv::normalize(tile, tile, 0, 255, cv::NORM_MINMAX);
  } else if (content != "noise" && content != "flat") {
    const Image photograph = read_image(content);
    cv::extractChannel(as_mat(photograph), tile, 0);
    tile.convertTo(tile, CV_8U, photograph.type() == SampleType::u16 ? 1 / 257.0 : 1);
  }
  return tile;
}

Image make_picture(const cv::Mat& tile, Size size, SampleType type, int channels) {
  std::vector<cv::Mat> planes(channels);
  const cv::Mat tiled =
      cv::repeat(tile, size.height / tile.rows + 1, (size.width + 7 * channels) / tile.cols + 1);
  for (int c = 0; c < channels; ++c) planes[c] = tiled({7 * c, 0, size.width, size.height});
  cv::Mat merged;
  cv::merge(planes, merged);
  Image image(size, type, channels);
  cv::Mat target = as_mat(image);
  merged.convertTo(target, target.depth(), type == SampleType::u16 ? 257 : 1);
  return image;
}

void print_heading(const Settings& settings, Memory memory) {
  const bool on_gpu = memory == Memory::device;
  std::cout << std::format(
      "\n{}; {} content; microseconds.\n\n"
      "| Operation | Size | pixact | {} | Copy | Speed-up | Times a copy |\n"
      "| --- | --- | ---: | ---: | ---: | ---: | ---: |\n",
      on_gpu ? gpu_info().name : std::format("{}, {} thread(s)", simd_target(), thread_count()),
      settings.content, on_gpu ? "NPP" : "OpenCV " CV_VERSION);
}

void run(const Settings& settings, Memory memory) {
  print_heading(settings, memory);
  const cv::Mat tile = make_tile(settings.content);
  const Pictures pictures = [&](Size size, SampleType type, int channels) {
    return make_picture(tile, size, type, channels);
  };
  const std::regex wanted(settings.only);
  double sum_of_logs = 0;
  int contests = 0;
  for (const Benchmark& benchmark : all_benchmarks()) {
    if (!std::regex_search(benchmark.name, wanted)) continue;
    for (const std::string& text : settings.sizes) {
      const Size size{std::stoi(text), std::stoi(text.substr(text.find('x') + 1))};
      const Times times = measure(benchmark.make(size, pictures), memory);
      std::cout << std::format("| {} | {} | {:.1f} | {} | {:.1f} | {} | {:.2f} |\n", benchmark.name,
                               text, times.ours,
                               times.peer ? std::format("{:.1f}", *times.peer) : "", times.copy,
                               times.peer ? std::format("{:.2f}", *times.peer / times.ours) : "",
                               times.ours / times.copy)
                << std::flush;
      if (times.peer) sum_of_logs += std::log(*times.peer / times.ours), ++contests;
    }
  }
  if (contests > 1) {
    std::cout << std::format("\nThe geometric mean of {} speed-ups is {:.2f}.\n", contests,
                             std::exp(sum_of_logs / contests));
  }
}

}  // namespace
}  // namespace pixact::bench

int main(int argc, char** argv) try {
  using namespace pixact;
  bench::Settings settings;
  CLI::App app("Times pixact beside NPP or OpenCV, and a copy.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", settings.device, "Only this back end.")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--only", settings.only, "A regular expression for the operations' names.");
  app.add_option("--sizes", settings.sizes, "WIDTHxHEIGHT, ...")->delimiter(',');
  app.add_option("--content", settings.content, "blurred (noise), noise, flat, or an image file.");
  app.add_option("--threads", settings.threads, "For pixact and OpenCV on the CPU; 0 for all.");
  app.add_option("--simd", settings.simd, "pixact's SIMD target.");
  CLI11_PARSE(app, argc, argv);

  set_simd_target(settings.simd);
  if (settings.device == "cuda" || (settings.device.empty() && gpu_count() > 0)) {
    bench::run(settings, Memory::device);
  }
  if (settings.device != "cuda") {
    set_thread_count(settings.threads);
    cv::setNumThreads(thread_count());
    bench::run(settings, Memory::host);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "pixact_bench: " << error.what() << '\n';
  return 1;
}
