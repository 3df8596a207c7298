// `pixact label`: from a mask or a picture to labels, a table of regions and a preview.
#include <pixact/label.h>
#include <pixact/regions.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <format>
#include <iostream>

#include "cli/commands.h"
#include "cli/common_flags.h"
#include "cli/label_files.h"
#include "cli/otsu.h"

namespace pixact::cli {
namespace {

class LabelCommand {
 public:
  explicit LabelCommand(CLI::App& command) {
    files_.declare(command);
    command.get_option("output")->description("The labels: a .tif, or a 16-bit .png or .pgm.");
    command.remove_option(command.get_option("--strip"));
    command.get_option("--quality")->description("The quality of a JPEG preview.");
    const auto read_threshold = [this](const std::string& text) {
      by_otsu_ = CLI::detail::to_lower(text) == "otsu";
      if (CLI::detail::lexical_cast(text, threshold_.emplace()) && !std::isnan(*threshold_)) return;
      if (!by_otsu_) throw CLI::ValidationError("--threshold", "must be a number or otsu");
    };
    CLI::Option* threshold =
        command
            .add_option_function<std::string>("--threshold", read_threshold,
                                              "Label the pixels above this grey value.")
            ->type_name("NUMBER|otsu");
    command.add_flag("--invert", mask_.invert, "Label the pixels up to the threshold instead.")
        ->needs(threshold);
    command.add_option("--channel", channel_, "Read only this channel, from 0.");
    command
        .add_option("--connectivity", options_.connectivity, "8 also joins diagonal neighbours.")
        ->check(CLI::IsMember({4, 8}))
        ->capture_default_str();
    command.add_flag("--binary", options_.binary, "Treat all values but 0 as one.");
    command.add_flag("--label-background", options_.label_background, "Label regions of 0 too.");
    command.add_option("--min-area", sieve_.min_area, "Remove regions of fewer pixels.");
    command.add_option("--max-area", sieve_.max_area, "Remove regions of more pixels.");
    CLI::Option* stats = command.add_option("--stats", stats_file_,
                                            "A CSV of each region's area, box and centroid.");
    command
        .add_option("--intensity", intensity_file_, "An image whose values the CSV measures too.")
        ->needs(stats);
    command.add_option("--preview", preview_file_, "A picture with a colour for each region.");
    for (const char* name : {"--stats", "--intensity", "--preview"}) {
      command.get_option(name)->type_name("FILE");
    }
    device_.declare(command);
  }

  /// Everything that can be refused comes before the first file is written.
  void run() {
    check_outputs();
    const Image source = read_source();
    const SampleType stored = label_type_of(files_.output, source.size());
    if (!preview_file_.empty()) check_writable(preview_file_, source.size(), SampleType::u8, 3);

    Image labels = new_image({source.size(), label_type(source.size())});
    const std::uint32_t count = find_regions(source, labels);
    if (stored == SampleType::u16 && count > UINT16_MAX) {
      throw Error(ErrorCode::invalid_argument,
                  std::format("{}: this format holds at most 65535 labels, and there are {}; write "
                              "a .tif, or raise --min-area",
                              files_.output, count));
    }
    if (!stats_file_.empty()) write_file(stats_file_, csv_of(measure(labels, count)));
    if (!preview_file_.empty()) {
      Image preview = new_image({source.size(), SampleType::u8, 3});
      paint_labels(labels, preview);
      write_image(preview_file_, on_host(std::move(preview)), files_.write_options);
    }
    labels = on_host(std::move(labels));
    write_image(files_.output, stored == SampleType::u16 ? narrowed(labels) : std::move(labels));
    std::cout << std::format(
        "{} region{}{}\n", count, count == 1 ? "" : "s",
        by_otsu_ ? std::format(" at threshold {}", threshold_.value_or(0)) : "");
  }

 private:
  [[nodiscard]] Image new_image(const Shape& shape) const {
    return Image(shape, device_.memory(), device_.gpu.value_or(kCurrentGpu));
  }

  static Image on_host(Image image) {
    return image.memory() == Memory::host ? std::move(image) : clone(image, Memory::host);
  }

  void check_outputs() const {
    namespace fs = std::filesystem;
    std::vector<fs::path> taken;
    for (const std::string& name : {files_.output, stats_file_, preview_file_}) {
      if (name.empty() || fs::is_other(name)) continue;
      const fs::path path = fs::weakly_canonical(fs::absolute(name));
      if (std::ranges::count(taken, path) > 0) {
        throw CLI::ValidationError(name, "is named for two of the outputs");
      }
      if (!fs::is_directory(path.parent_path())) {
        throw Error(ErrorCode::io, std::format("{}: its folder does not exist", name));
      }
      taken.push_back(path);
    }
    if (sieve_.min_area < 0 || sieve_.min_area > sieve_.max_area) {
      throw CLI::ValidationError("--min-area", "must be from 0 to --max-area");
    }
  }

  Image read_source() {
    Image image = device_.place(
        one_channel_of(read_image(files_.input, files_.read_options), channel_, !threshold_));
    if (!threshold_ && is_float(image.type())) {
      throw Error(ErrorCode::invalid_argument,
                  std::format("{} has float samples, which need a --threshold", files_.input));
    }
    if (!threshold_) return image;
    if (by_otsu_) threshold_ = otsu_threshold(image);
    Image mask = new_image({image.size()});
    binarize(image, mask, *threshold_, mask_);
    return mask;
  }

  [[nodiscard]] std::uint32_t find_regions(const ConstView& source, const View& labels) const {
    Image count = new_image({{1, 1}, SampleType::u32});
    const auto read_count = [&] {
      return *clone(count, Memory::host).view().row<std::uint32_t>(0);
    };
    label(source, labels, count, options_);
    if (sieve_.min_area > 1 || sieve_.max_area < UINT32_MAX) {
      remove_regions(labels, as_int(read_count()), labels, count, sieve_);
    }
    return read_count();
  }

  [[nodiscard]] Image measure(const ConstView& labels, std::uint32_t count) const {
    Image intensity;
    if (!intensity_file_.empty()) {
      const bool is_input = intensity_file_ == files_.input;
      intensity = device_.place(
          read_image(intensity_file_, is_input ? files_.read_options : ReadOptions{}));
    }
    Image table = new_image(region_table_shape(as_int(count), {intensity}));
    region_stats(labels, as_int(count), table, {intensity});
    return on_host(std::move(table));
  }

  /// A count this large is refused by whatever takes it.
  static int as_int(std::uint32_t count) { return std::min<std::uint32_t>(count, INT32_MAX); }

  FileFlags files_;
  DeviceFlags device_;
  std::optional<int> channel_;
  std::optional<double> threshold_;
  bool by_otsu_ = false;
  MaskOptions mask_;
  LabelOptions options_;
  RemoveRegionsOptions sieve_;
  std::string stats_file_;
  std::string intensity_file_;
  std::string preview_file_;
};

}  // namespace

void add_label(CLI::App& app) {
  CLI::App* command = app.add_subcommand("label", "Numbers and measures connected regions.");
  command->callback([state = std::make_shared<LabelCommand>(*command)] { state->run(); });
}

}  // namespace pixact::cli
