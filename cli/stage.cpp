#include "cli/stage.h"

#include <pixact/alpha.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <format>
#include <utility>

namespace pixact::cli {
namespace {

/// Whether a fill value is opaque or black. Any other is meant to tint what is near it.
bool is_its_own_premultiple(const Values& fill, const ConstView& image) {
  if (fill.size() != 1 && std::cmp_not_equal(fill.size(), image.channels)) return false;
  bool is_black = true;
  for (int channel = 0; channel + 1 < image.channels; ++channel) is_black &= fill[channel] == 0;
  const double opaque = image.type == SampleType::u8 ? UINT8_MAX : UINT16_MAX;
  return is_black || fill[image.channels - 1] >= opaque;
}

void copy_channels(ChannelSet channels, const ConstView& input, const View& output) {
  if (input.size() != output.size() || input.type != output.type ||
      input.channels != output.channels) {
    throw Error(ErrorCode::invalid_argument,
                std::format("--keep-channels cannot take the input's channels: it is {}, and the "
                            "output {}; give --onto an image to take them from",
                            describe_image(input), describe_image(output)));
  }
  const auto all = static_cast<ChannelSet>((std::uint64_t{1} << std::min(input.channels, 32)) - 1);
  copy(input, output, {.keep_channels = all & ~channels});
}

}  // namespace

Stage::Stage(CLI::App& command, std::unique_ptr<Operation> operation)
    : operation_(std::move(operation)), arguments_(command) {
  operation_->declare_parameters(arguments_);
  CLI::Option* size = nullptr;
  if (operation_->facts.any_size) {
    size = arguments_.optional("--size", size_, "The output's size; by default the input's.");
  }
  operation_->declare_options(arguments_);
  if (operation_->facts.has_source) {
    CLI::Option* onto = command.add_option(
        "--onto", onto_, "An image to draw on; it shows where nothing is written.");
    onto->type_name("FILE");
    if (size != nullptr) onto->excludes(size);
  }
  if (operation_->facts.averages || operation_->facts.keeps_alpha) {
    command.add_flag("--separate-alpha", separate_alpha_, "Treat alpha as one more channel.");
  }
}

void Stage::prepare(const DeviceFlags& device) {
  device_ = device;
  for (const Arguments::ImageArgument& argument : arguments_.images()) {
    *argument.view = others_.emplace_back(device_.place(read_image(argument.name)));
  }
}

std::vector<std::filesystem::path> Stage::files() const {
  std::vector<std::filesystem::path> files;
  for (const Arguments::ImageArgument& argument : arguments_.images()) {
    files.emplace_back(argument.name);
  }
  if (!onto_.empty()) files.emplace_back(onto_);
  return files;
}

bool Stage::runs_anywhere() const { return operation_->facts.has_source && files().empty(); }

bool Stage::keeps_size(const ConstView& input) const {
  return (size_ != Size{} ? size_ : operation_->result_shapes(input)[0].size) == input.size();
}

Picture Stage::read(const std::filesystem::path& path, const ReadOptions& options) const {
  const std::optional<Size> box = operation_->thumbnail_box();
  Picture picture =
      box && !separate_alpha_ ? read_thumbnail(path, *box, options) : read_picture(path, options);
  picture.image = device_.place(std::move(picture.image));
  return picture;
}

Image Stage::make_output(Image& input, const std::filesystem::path& file,
                         std::int64_t max_bytes) const {
  if (!operation_->facts.has_source) return std::move(input);
  if (!onto_.empty()) return device_.place(read_image(onto_));
  const ConstView source = input;
  auto [size, type, channels] = operation_->result_shapes(source)[0];
  if (size_ != Size{}) size = size_;
  if (!file.empty()) check_writable(file, size, type, channels);
  // Memory is granted before it exists, so a mistyped size would end in the kernel's killing us.
  const double bytes = 1.0 * size.width * size.height * channels * sample_bytes(type);
  if (bytes > static_cast<double>(max_bytes)) {
    throw TooLarge(ErrorCode::invalid_argument,
                   std::format("a {}x{} output would take {:.0f} GiB; the limit is {} GiB",
                               size.width, size.height, bytes / 0x1p30, max_bytes >> 30));
  }
  Image output(size, type, channels, source.memory, source.gpu);
  // A wrong count of numbers is left for the operation, whose message names the option.
  const Values background = operation_->background();
  fill(output, std::cmp_equal(background.size(), channels) ? background : background[0]);
  if (const ChannelSet kept = arguments_.kept_channels()) copy_channels(kept, source, output);
  return output;
}

bool Stage::run(const ConstView& source, const View& output, bool has_alpha) const {
  const auto operation = [&](ConstView from, View to) { operation_->run(from, {&to, 1}, {}); };
  const Operation::Facts& facts = operation_->facts;
  const bool minds_alpha = has_alpha && !separate_alpha_ && onto_.empty() &&
                           output.type == source.type && output.channels == source.channels;
  const bool weighs = minds_alpha && facts.averages && arguments_.kept_channels() == 0 &&
                      is_its_own_premultiple(operation_->background(), source);
  weighs ? weigh_by_alpha(source, output, operation) : operation(source, output);
  if (minds_alpha && facts.keeps_alpha) {
    const ChannelSet colours = (ChannelSet{1} << (source.channels - 1)) - 1;
    copy(source, output, {.keep_channels = colours});
  }
  return has_alpha && facts.name != "premultiply" &&
         (output.channels == 2 || output.channels == 4) &&
         (output.type == SampleType::u8 || output.type == SampleType::u16);
}

}  // namespace pixact::cli
