// `pixact convert`, which also offers every option of the JPEG encoder.
#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/common_flags.h"

namespace pixact::cli {

void add_convert(CLI::App& app) {
  CLI::App* command = app.add_subcommand("convert", "Writes an image, upright, in another format.");
  const auto files = std::make_shared<FileFlags>();
  const auto device = std::make_shared<DeviceFlags>();
  files->declare(*command);
  device->declare(*command);
  files->declare_jpeg_options(*command);
  command->callback([files, device] {
    Picture picture = read_picture(files->input, files->read_options);
    picture.image = device->place(std::move(picture.image));
    files->write(files->output, std::move(picture));
  });
}

}  // namespace pixact::cli
