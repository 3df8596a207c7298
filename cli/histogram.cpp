// `pixact histogram`: counts as CSV or JSON, or a plot of them.
#include <CLI/CLI.hpp>
#include <cmath>
#include <format>
#include <iostream>

#include "cli/commands.h"
#include "cli/common_flags.h"
#include "cli/plot.h"
#include "derived/operations.h"

namespace pixact::cli {
namespace {

std::string channel_name(int channel, int channels) {
  constexpr std::array kColours{"red", "green", "blue", "alpha"};
  if (channels <= 2) return channel == 0 ? "count" : "alpha";
  return channels <= 4 ? kColours[channel] : std::format("channel_{}", channel);
}

/// The shortest text that reads back as the number, with no exponent on a whole one.
std::string text_of(double number) {
  const bool is_whole = std::abs(number) < 0x1p53 && number == std::floor(number);
  return is_whole ? std::format("{:.0f}", number) : std::format("{}", number);
}

void print_csv(const ConstView& counts, std::span<const double> edges) {
  std::cout << "low,high";
  for (int c = 0; c < counts.channels; ++c) std::cout << ',' << channel_name(c, counts.channels);
  const std::int64_t* count = counts.row<std::int64_t>(0);
  for (int bin = 0; bin < counts.width; ++bin) {
    std::cout << '\n' << text_of(edges[bin]) << ',' << text_of(edges[bin + 1]);
    for (int c = 0; c < counts.channels; ++c) std::cout << ',' << *count++;
  }
  std::cout << '\n';
}

void print_json(const ConstView& counts, std::span<const double> edges) {
  std::cout << R"({"edges": [)";
  for (const double& edge : edges) {
    std::cout << (&edge == edges.data() ? "" : ", ") << (std::isinf(edge) ? "null" : text_of(edge));
  }
  std::cout << R"(], "counts": [)";
  for (int c = 0; c < counts.channels; ++c) {
    std::cout << (c == 0 ? "[" : ", [");
    for (std::int64_t bin = 0; bin < counts.width; ++bin) {
      std::cout << (bin == 0 ? "" : ", ") << counts.row<std::int64_t>(0)[bin * counts.channels + c];
    }
    std::cout << ']';
  }
  std::cout << "]}\n";
}

class HistogramCommand {
 public:
  explicit HistogramCommand(CLI::App& command) : arguments_(command) {
    command.add_option("input", input_, "A PNG, JPEG, TIFF or PNM file.")
        ->required()
        ->type_name("");
    operation_.declare_options(arguments_);
    for (const char* flag : {"--bins", "--range", "--edges"})
      command.get_option(flag)->default_str("");
    CLI::Option* plot = command.add_option("--plot", plot_, "Draw the counts in this image file.");
    plot->type_name("FILE");
    command.add_flag("--log", logarithmic_, "Plot on a logarithmic scale.")->needs(plot);
    command.add_flag("--json", json_, "Print JSON in place of CSV.");
    command.add_option("--page", read_options_.page, "Which image of the input to read, from 0.");
    device_.declare(command);
  }

  void run() {
    const Image source = device_.place(read_image(input_, read_options_));
    std::vector<Image> others;
    for (const Arguments::ImageArgument& argument : arguments_.images()) {
      *argument.view = others.emplace_back(device_.place(read_image(argument.name)));
    }
    const HistogramOptions& options = operation_.options;
    if (is_float(source.type()) && options.range.size() < 2 && options.edges.size() < 2) {
      check_default_range(source);
    }
    Image counts(histogram_shape(source, options), device_.memory(), source.view().gpu);
    histogram(source, counts, options);
    counts = clone(counts, Memory::host);
    const std::vector<double> edges = histogram_edges(source, options);
    if (!plot_.empty()) {
      write_image(plot_, plot_histogram(counts, edges.front(), edges.back(), logarithmic_));
    }
    if (json_) return print_json(counts, edges);
    if (plot_.empty()) print_csv(counts, edges);
  }

 private:
  void check_default_range(const ConstView& source) const {
    const HistogramOptions three{.edges = {-HUGE_VAL, 0, std::nextafter(1.0, 2.0), HUGE_VAL},
                                 .mask = operation_.options.mask};
    Image counts(histogram_shape(source, three), device_.memory(), source.gpu);
    histogram(source, counts, three);
    counts = clone(counts, Memory::host);
    const std::int64_t* below = counts.view().row<std::int64_t>(0);
    for (int c = 0; c < source.channels; ++c) {
      if (below[c] == 0 && below[2 * source.channels + c] == 0) continue;
      throw Error(ErrorCode::invalid_argument,
                  input_ + " has samples outside 0 to 1, the default bins; give --range");
    }
  }

  HistogramOperation operation_;
  Arguments arguments_;
  std::string input_;
  std::string plot_;
  ReadOptions read_options_;
  DeviceFlags device_;
  bool logarithmic_ = false;
  bool json_ = false;
};

}  // namespace

void add_histogram(CLI::App& app) {
  CLI::App* command = app.add_subcommand("histogram", "Prints or plots each channel's histogram.");
  const auto state = std::make_shared<HistogramCommand>(*command);
  command->callback([state] { state->run(); });
}

}  // namespace pixact::cli
