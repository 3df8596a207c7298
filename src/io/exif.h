// EXIF data: a TIFF header and its directories, with no image.
//
// They are edited where they lie. A library would lay them out anew, which breaks the offsets that
// cameras keep inside their maker notes.
#pragma once

#include <pixact/view.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/file.h"
#include "io/orientation.h"

namespace pixact::io {

/// Whatever is malformed counts as absent.
class Exif {
 public:
  static constexpr std::size_t kHeaderBytes = 8;
  static constexpr std::uint16_t kExifDirectory = 0x8769;
  static constexpr std::uint16_t kGpsDirectory = 0x8825;
  /// Make, Model, DateTime, Artist and Copyright: what a TIFF file's own directory says of the
  /// photograph. Its other tags describe the samples, and would be wrong after an operation.
  static constexpr std::uint16_t kTextTags[] = {0x10f, 0x110, 0x132, 0x13b, 0x8298};

  Exif() = default;
  /// The bytes start at their TIFF header.
  explicit Exif(std::span<const std::uint8_t> bytes);

  /// Gathers them from a TIFF file's directory. A BigTIFF file gives none.
  static Exif of_tiff(File& file, std::uint64_t directory);

  [[nodiscard]] const std::vector<std::uint8_t>& bytes() const { return bytes_; }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  [[nodiscard]] bool is_big_endian() const { return !empty() && bytes_[0] == 'M'; }

  [[nodiscard]] Orientation orientation() const;
  [[nodiscard]] std::optional<std::string> text(std::uint16_t tag) const;
  /// The offset of the directory that a tag points to.
  [[nodiscard]] std::optional<std::uint32_t> directory(std::uint16_t tag) const;

  void mark_upright();
  /// Records a new image's size, and erases the thumbnail, which shows the old one.
  void describe(Size size);

 private:
  void erase_thumbnail();

  std::vector<std::uint8_t> bytes_;
};

}  // namespace pixact::io
