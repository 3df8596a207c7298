// An operation that makes one image of another: a whole command, or a stage of `pixact run`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/common_flags.h"
#include "cli/operation.h"

namespace pixact::cli {

/// Every operation that can be a stage.
std::vector<std::unique_ptr<Operation>> image_operations();

std::unique_ptr<Operation> make_warp();
std::unique_ptr<Operation> make_thumbnail();

/// A result would take more memory than it may.
struct TooLarge : Error {
  using Error::Error;
};

class Stage {
 public:
  /// Adds the operation's flags to `command`.
  Stage(CLI::App& command, std::unique_ptr<Operation> operation);

  /// Reads the images that the flags name. After this, any thread may use the stage.
  void prepare(const DeviceFlags& device);

  /// The files that the flags name.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

  /// Whether it only reads its input, and follows that to any device.
  [[nodiscard]] bool runs_anywhere() const;

  /// Whether the output has the size of this input.
  [[nodiscard]] bool keeps_size(const ConstView& input) const;

  /// Reads an input for this stage, onto its device.
  [[nodiscard]] Picture read(const std::filesystem::path& path, const ReadOptions& options) const;

  /// What `run` writes to; that is `input` itself if the operation has no source. Unless `file` is
  /// empty, its format must be able to hold the result.
  [[nodiscard]] Image make_output(Image& input, const std::filesystem::path& file,
                                  std::int64_t max_bytes) const;

  /// Returns whether the output, too, ends in an alpha by which its colours are not multiplied.
  bool run(const ConstView& source, const View& output, bool has_alpha) const;

 private:
  std::unique_ptr<Operation> operation_;
  Arguments arguments_;
  DeviceFlags device_;
  std::vector<Image> others_;
  Size size_;
  std::string onto_;
  bool separate_alpha_ = false;
};

}  // namespace pixact::cli
