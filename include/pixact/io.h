// Image files: PNG, JPEG, TIFF and PNM. Link with pixact::io. docs/files.md has the details.
//
// Every call is thread-safe, and every `Error` it throws names the file and the cause.
#pragma once

#include <pixact/api.h>
#include <pixact/error.h>
#include <pixact/image.h>
#include <pixact/jpeg.h>
#include <pixact/view.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace pixact {

struct ReadOptions {
  /// Which image of the file to read, counting from 0. Without it a file that holds several is
  /// refused, so that no page is lost unnoticed.
  std::optional<int> page{};
  /// Whether to turn the image upright, as its EXIF or TIFF orientation asks.
  bool upright = true;
  /// An image whose samples would take more bytes than this is refused before it is allocated.
  std::int64_t max_bytes = std::int64_t{32} << 30;
};

/// Only JPEG has options. The other formats are lossless.
using WriteOptions = JpegOptions;

/// Reads an image into host memory. The file's content decides the format, not its name.
///
/// The channels are grey, grey and alpha, RGB or RGBA, or as many as a TIFF file has. Black is
/// zero and alpha is not premultiplied. Samples keep their type; a depth that no type has is
/// scaled to the whole range of u8 or u16.
[[nodiscard]] PIXACT_API Image read_image(const std::filesystem::path& path,
                                          const ReadOptions& options = {});

struct Picture {
  Image image;
  /// Whether the last channel is alpha: the file says so, and the samples are u8 or u16.
  bool has_alpha = false;
  /// The file's ICC colour profile, if it has one.
  std::vector<std::uint8_t> profile{};
  /// The file's EXIF data, from their TIFF header on. If the image was turned upright they say so.
  std::vector<std::uint8_t> exif{};
  /// Whether a TIFF file marks its extra channels as something other than alpha.
  bool has_measurements = false;
};

/// `read_image`, with what the file says of its channels and colours.
[[nodiscard]] PIXACT_API Picture read_picture(const std::filesystem::path& path,
                                              const ReadOptions& options = {});

/// Reads an image, and shrinks it with a Lanczos filter to its `fitted_size` in a box. Colours are
/// weighed by their alpha.
///
/// A large JPEG file is decoded at 1/2, 1/4 or 1/8 of its size, as long as that leaves the filter
/// a factor of 2. That is quicker than `read_image` and `resize`, and gives slightly other samples.
[[nodiscard]] PIXACT_API Picture read_thumbnail(const std::filesystem::path& path, Size box,
                                                const ReadOptions& options = {});

/// Writes an image in the format that the path's extension names, and replaces the file as
/// `write_file` does. Samples are never narrowed: a format that cannot hold them is refused.
///
/// An image in device memory is read after the stream's work. The GPU encodes it if the format is
/// JPEG; otherwise it is copied to the host.
PIXACT_API void write_image(const std::filesystem::path& path, ConstView image,
                            const WriteOptions& options = {}, Stream stream = {});

/// `write_image`, with the EXIF data and the colour profile if the format has a place for them and
/// the profile suits the channels. The EXIF data get the image's size, and lose their thumbnail.
PIXACT_API void write_picture(const std::filesystem::path& path, const Picture& picture,
                              const WriteOptions& options = {}, Stream stream = {});

/// Throws what `write_image` would if the path's format cannot hold such an image, so that a
/// program can fail before it does its work. It does not touch the file system.
PIXACT_API void check_writable(const std::filesystem::path& path, Size size, SampleType type,
                               int channels);

/// Makes `bytes` the content of a file, or throws and leaves the file as it was.
///
/// An existing file keeps its permissions, and one that is read-only is refused. Symbolic links
/// are followed. A device or a pipe is written to, not replaced.
PIXACT_API void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace pixact
