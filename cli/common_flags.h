// The flags that most commands have.
#pragma once

#include <pixact/copy.h>
#include <pixact/cpu.h>
#include <pixact/error.h>
#include <pixact/gpu.h>
#include <pixact/image.h>
#include <pixact/io.h>

#include <optional>
#include <string>

namespace CLI {
class App;
}

namespace pixact::cli {

/// --device and --threads.
struct DeviceFlags {
  bool automatic = true;
  std::optional<int> gpu;

  void declare(CLI::App& command);

  /// Where the work's images go. With `auto` that is the host; cli/race.h brings in a GPU.
  [[nodiscard]] Memory memory() const { return gpu ? Memory::device : Memory::host; }
  [[nodiscard]] Image place(Image image) const;
};

/// INPUT, OUTPUT and how they are read and written.
struct FileFlags {
  std::string input;
  std::string output;
  ReadOptions read_options;
  WriteOptions write_options;
  bool strips = false;

  void declare(CLI::App& command);
  /// The part of `declare` that does not name the files.
  void declare_options(CLI::App& command);
  /// The rest of the JPEG encoder's options. Flags that are added later join their group.
  void declare_jpeg_options(CLI::App& command);

  void write(const std::filesystem::path& path, Picture picture) const;
};

/// Such as "cpu (AVX2, 8 threads)".
std::string describe_cpu();
std::string describe_gpu(int gpu);
std::string describe_image(const ConstView& image);

}  // namespace pixact::cli
