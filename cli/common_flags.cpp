#include "cli/common_flags.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <format>

namespace pixact::cli {

void DeviceFlags::declare(CLI::App& command) {
  const auto parse = [this](const std::string& text) {
    const std::string name = CLI::detail::to_lower(text);
    automatic = name == "auto";
    if (automatic || name == "cpu") return;
    gpu = 0;
    if (name == "cuda") return;
    constexpr std::string_view kPrefix = "cuda:";
    if (name.starts_with(kPrefix)) {
      const char* end = name.data() + name.size();
      const auto [stop, error] = std::from_chars(name.data() + kPrefix.size(), end, *gpu);
      if (error == std::errc{} && stop == end && *gpu >= 0) return;
    }
    throw CLI::ValidationError("--device", "'" + text + "' is not auto, cpu, cuda or cuda:N");
  };
  command.add_option_function<std::string>("--device", parse, "Where the work is done.")
      ->type_name("auto|cpu|cuda[:N]")
      ->default_str("auto");
  command.add_option_function<int>("--threads", set_thread_count, "CPU threads; 0 for all cores.")
      ->default_str("0");
}

Image DeviceFlags::place(Image image) const {
  return gpu ? clone(image, Memory::device, *gpu) : std::move(image);
}

void FileFlags::declare(CLI::App& command) {
  command.add_option("input", input, "A PNG, JPEG, TIFF or PNM file.")->required()->type_name("");
  command.add_option("output", output, "The file to write; its extension chooses the format.")
      ->required()
      ->type_name("");
  declare_options(command);
}

void FileFlags::declare_options(CLI::App& command) {
  command.add_option("--page", read_options.page, "Which image of the input to read, from 0.");
  command.add_option("--quality", write_options.quality, "The quality of JPEG output.")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  command.add_flag("--strip", strips,
                   "Leave out the EXIF data, which may tell a place and a time.");
}

void FileFlags::write(const std::filesystem::path& path, Picture picture) const {
  if (strips) picture.exif.clear();
  write_picture(path, picture, write_options);
}

void FileFlags::declare_jpeg_options(CLI::App& command) {
  JpegOptions& options = write_options;
  const auto set_subsampling = [&options](std::string text) {
    std::erase(text, ':');
    if (text != "444" && text != "422" && text != "420") {
      throw CLI::ValidationError("--subsampling", "must be 444, 422 or 420");
    }
    options.subsampling = text == "444"   ? JpegSubsampling::yuv444
                          : text == "422" ? JpegSubsampling::yuv422
                                          : JpegSubsampling::yuv420;
  };
  command.option_defaults()->group("JPEG OUTPUT");
  command.add_option_function<std::string>("--subsampling", set_subsampling, "Of the chroma.")
      ->type_name("444|422|420")
      ->default_str("420");
  command.add_flag("--optimize,!--no-optimize", options.optimize,
                   "Huffman tables made for the image, as by default, or the standard's.");
  command
      .add_option("--restart-interval", options.restart_interval,
                  "Minimum coded units between restart markers; 0 for none.")
      ->check(CLI::Range(0, 0xffff))
      ->capture_default_str();
  const auto add_table = [&](const std::string& flag, std::vector<int>& table) {
    command.add_option(flag, table, "64 quantisation steps, row by row, in place of --quality's.")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("N,N,...");
  };
  add_table("--luma-table", options.luma_table);
  add_table("--chroma-table", options.chroma_table);
}

std::string describe_cpu() {
  return std::format("cpu ({}, {} thread{})", simd_target(), thread_count(),
                     thread_count() == 1 ? "" : "s");
}

std::string describe_gpu(int gpu) {
  const GpuInfo card = gpu_info(gpu);
  return std::format("cuda:{} ({}, sm_{}{})", card.index, card.name, card.compute_major,
                     card.compute_minor);
}

std::string describe_image(const ConstView& image) {
  return std::format("{}x{}, {} channel{} of {}", image.width, image.height, image.channels,
                     image.channels == 1 ? "" : "s", name_of(image.type));
}

}  // namespace pixact::cli
