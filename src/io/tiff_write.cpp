// Uncompressed strips: the fastest form to write, and one that every reader accepts.
#include <algorithm>
#include <cstring>
#include <vector>

#include "core/portable.h"
#include "io/codecs.h"
#include "io/tiff_file.h"

namespace pixact::io {
namespace {

constexpr std::int64_t kStripBytes = 256 << 10;

// Classic TIFF has 32-bit offsets. The margin is for the directory and its table of strips.
constexpr double kMaxClassicBytes = (std::int64_t{4} << 30) - (1 << 20);

int sample_format(SampleType type) {
  if (is_float(type)) return SAMPLEFORMAT_IEEEFP;
  const bool is_signed = type == SampleType::i8 || type == SampleType::i16 ||
                         type == SampleType::i32 || type == SampleType::i64;
  return is_signed ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

void write_tags(TiffFile& tiff, const ConstView& image, int strip_rows, const Writing& writing) {
  const auto set = [&](ttag_t tag, auto... values) {
    tiff.check(TIFFSetField(tiff.get(), tag, values...) == 1);
  };
  const bool is_rgb = image.channels == 3 || image.channels == 4;
  set(TIFFTAG_IMAGEWIDTH, image.width);
  set(TIFFTAG_IMAGELENGTH, image.height);
  set(TIFFTAG_SAMPLESPERPIXEL, image.channels);
  set(TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(image.type));
  set(TIFFTAG_SAMPLEFORMAT, sample_format(image.type));
  set(TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  set(TIFFTAG_ROWSPERSTRIP, strip_rows);
  if (const Profile profile = writing.profile; !profile.empty()) {
    set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
  }

  const bool has_alpha = (image.channels == 2 || image.channels == 4) && !writing.has_measurements;
  const std::vector<std::uint16_t> extras(
      image.channels - (is_rgb ? 3 : 1),
      has_alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  if (!extras.empty()) set(TIFFTAG_EXTRASAMPLES, static_cast<int>(extras.size()), extras.data());
}

/// EXIF data count their offsets from a TIFF header, so right after the file's own they stay valid.
void write_exif(File& file, TiffFile& tiff, const Exif& exif) {
  std::vector<std::uint8_t> bytes = exif.bytes();
  bytes.resize(round_up(bytes.size(), sizeof(double)));  // Programs map the samples that follow.
  file.seek(Exif::kHeaderBytes);
  file.write(bytes.data() + Exif::kHeaderBytes, bytes.size() - Exif::kHeaderBytes);
  const auto set = [&](ttag_t tag, auto value) {
    tiff.check(TIFFSetField(tiff.get(), tag, value) == 1);
  };
  set(TIFFTAG_ORIENTATION, static_cast<int>(exif.orientation()));
  for (const std::uint16_t tag : Exif::kTextTags) {
    if (const auto text = exif.text(tag)) set(tag, text->c_str());
  }
  for (const std::uint16_t tag : {Exif::kExifDirectory, Exif::kGpsDirectory}) {
    if (const auto offset = exif.directory(tag)) set(tag, std::uint64_t{*offset});
  }
}

}  // namespace

void write_tiff(File& file, const ConstView& image, const Writing& writing) {
  const std::int64_t row_bytes = image.row_bytes();
  const double bytes = 1.0 * row_bytes * image.height + writing.exif.bytes().size();
  const bool is_big = bytes > kMaxClassicBytes;
  const auto strip_rows =
      static_cast<int>(std::clamp<std::int64_t>(kStripBytes / row_bytes, 1, image.height));
  TiffFile tiff(file, is_big ? "w8" : writing.exif.is_big_endian() ? "wb" : "wl");
  write_tags(tiff, image, strip_rows, writing);
  if (!is_big && !writing.exif.empty()) write_exif(file, tiff, writing.exif);

  std::vector<std::byte> strip(strip_rows * row_bytes);
  for (int top = 0; top < image.height; top += strip_rows) {
    const int rows = std::min(strip_rows, image.height - top);
    for (int y = 0; y < rows; ++y) {
      std::memcpy(&strip[y * row_bytes], image.at(0, top + y), row_bytes);
    }
    tiff.check(TIFFWriteEncodedStrip(tiff.get(), top / strip_rows, strip.data(), rows * row_bytes) >
               0);
  }
  tiff.check(TIFFFlush(tiff.get()) == 1);  // Closing would not report a failure.
}

}  // namespace pixact::io
