// Choosing a TIFF file's page, and giving its samples their meaning.
#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "core/fail.h"
#include "core/sample.h"
#include "io/codecs.h"
#include "io/refusals.h"
#include "io/samples.h"
#include "io/tiff_file.h"
#include "io/tiff_samples.h"

namespace pixact::io {
namespace {

/// Thumbnails, the smaller levels of a pyramid, and masks belong to another image.
bool is_page(const TiffFile& tiff) {
  const auto kind = tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
  return (kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
}

void select_page(TiffFile& tiff, const ReadOptions& options) {
  std::int64_t pages = 0;
  tdir_t last_page = 0;
  for (;;) {
    if (is_page(tiff)) {
      if (pages++ == options.page) return;
      last_page = TIFFCurrentDirectory(tiff.get());
    }
    if (TIFFLastDirectory(tiff.get())) break;
    tiff.check(TIFFReadDirectory(tiff.get()) == 1);
  }
  if (pages == 0) {
    fail(ErrorCode::unsupported, "unsupported TIFF file: its pages are only thumbnails or masks");
  }
  check_page(pages, options);
  if (TIFFCurrentDirectory(tiff.get()) != last_page) {
    tiff.check(TIFFSetDirectory(tiff.get(), last_page) == 1);
  }
}

/// ImageJ gives a stack past 4 GiB one directory, and counts the images only in its description.
/// A page split from a stack has that description too, but no room for a second image.
bool hides_stack(const TiffFile& tiff, std::int64_t file_bytes) {
  const std::string_view text = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  return text.starts_with("ImageJ=") && text.find("\nimages=") != std::string_view::npos &&
         file_bytes >=
             2.0 * TIFFScanlineSize64(tiff.get()) * tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
}

/// Refuses a page that cannot be decoded, and returns what its decoded samples will mean.
int prepare_decoding(TiffFile& tiff) {
  const auto compression = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (!TIFFIsCODECConfigured(compression)) {
    fail(ErrorCode::unsupported, "unsupported TIFF file: libtiff lacks compression scheme {}",
         compression);
  }
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    fail(ErrorCode::unsupported, "unsupported TIFF file: it holds a volume");
  }
  const int photometric = tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
      tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) {
    tiff.check(TIFFSetField(tiff.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) == 1);
    return PHOTOMETRIC_RGB;
  }
  return photometric;
}

/// How many of the channels carry colour. Refuses what `read_image` cannot make grey or RGB.
int count_colours(const TiffFile& tiff, int photometric, const Claim& claim) {
  const int channels = claim.channels;
  switch (photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE:
      return 1;
    case PHOTOMETRIC_PALETTE:
      if (channels == 1 && (claim.type == SampleType::u8 || claim.type == SampleType::u16))
        return 1;
      break;
    case PHOTOMETRIC_RGB:
      if (channels >= 3) return 3;
      break;
    case PHOTOMETRIC_YCBCR:
      if (channels == 3 && tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) == 8) return 3;
      break;
    case PHOTOMETRIC_SEPARATED:
      if (channels >= 4 && tiff.field<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK) {
        return 4;
      }
      break;
    default:
      break;
  }
  fail(ErrorCode::unsupported,
       "unsupported TIFF file: it has photometric interpretation {} with {} channel(s) of {}",
       photometric, channels, name_of(claim.type));
}

/// libtiff's RGBA interface knows YCbCr's subsampling, coefficients and ranges. It is no use for
/// other pages, which it would cut to 8 bits.
Image read_ycbcr(TiffFile& tiff, Size size) {
  Image packed(size, SampleType::u32);
  // Asking for the file's own orientation keeps the pixels in their stored order.
  const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION);
  tiff.check_decoded(TIFFReadRGBAImageOriented(tiff.get(), size.width, size.height,
                                               packed.view().row<std::uint32_t>(0), orientation,
                                               /*stop_on_error=*/1) == 1);
  Image rgb(size, SampleType::u8, 3);
  for (int y = 0; y < size.height; ++y) {
    std::uint8_t* sample = rgb.view().row<std::uint8_t>(y);
    for (const std::uint32_t pixel : std::span(packed.view().row<std::uint32_t>(y), size.width)) {
      *sample++ = TIFFGetR(pixel);
      *sample++ = TIFFGetG(pixel);
      *sample++ = TIFFGetB(pixel);
    }
  }
  return rgb;
}

Image apply_palette(TiffFile& tiff, const ConstView& indices) {
  std::array<const std::uint16_t*, 3> maps{};
  tiff.check(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 1);
  // Entries have 16 bits, but nearly always stand for 8-bit colours. Some old programs put those
  // in the low byte.
  const std::size_t entries = std::size_t{1} << tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const bool uses_high_byte = std::ranges::any_of(
      maps, [&](const auto* map) { return std::ranges::max(std::span(map, entries)) > 255; });
  const int shift = uses_high_byte ? 8 : 0;

  Image rgb(indices.size(), SampleType::u8, 3);
  visit_bits(indices.type, [&]<class T>() {
    for (int y = 0; y < indices.height; ++y) {
      std::uint8_t* sample = rgb.view().row<std::uint8_t>(y);
      for (const T index : std::span(indices.row<T>(y), indices.width)) {
        for (const std::uint16_t* map : maps) *sample++ = map[index] >> shift;
      }
    }
  });
  return rgb;
}

/// What the file says of its channels after the colours.
std::span<const std::uint16_t> extra_samples(const TiffFile& tiff) {
  std::uint16_t count = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return {kinds, count};
}

/// Whether the channel after the colours is an alpha by which they have been multiplied.
bool is_premultiplied(const TiffFile& tiff, int extra_channels) {
  const auto kinds = extra_samples(tiff);
  return !kinds.empty() && std::ssize(kinds) == extra_channels &&
         kinds[0] == EXTRASAMPLE_ASSOCALPHA;
}

Image read_page(TiffFile& tiff, std::int64_t file_bytes, const ReadOptions& options) {
  const int photometric = prepare_decoding(tiff);
  const Claim stored = claim_samples(tiff, file_bytes);
  const int colours = count_colours(tiff, photometric, stored);
  Claim largest = stored;
  if (photometric == PHOTOMETRIC_PALETTE) {
    largest.type = SampleType::u8;
    largest.channels = 3;
  }
  const Size size = check_claim(largest, file_bytes, options);
  if (photometric == PHOTOMETRIC_YCBCR) return read_ycbcr(tiff, size);

  Image image(size, stored.type, stored.channels);
  read_samples(tiff, image);
  if (photometric == PHOTOMETRIC_PALETTE) return apply_palette(tiff, image);

  const int bits = tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  if (bits < 8 * sample_bytes(stored.type)) stretch(image, (1U << bits) - 1);
  if (is_premultiplied(tiff, stored.channels - colours)) unpremultiply(image, colours);
  if (photometric == PHOTOMETRIC_MINISWHITE) invert(image, colours);
  if (photometric == PHOTOMETRIC_SEPARATED) return cmyk_to_rgb(image);
  return image;
}

}  // namespace

Decoded read_tiff(File& file, const ReadOptions& options) {
  TiffFile tiff(file, "r");
  select_page(tiff, options);
  if (!options.page && hides_stack(tiff, file.size())) {
    fail(ErrorCode::unsupported, "the file is an ImageJ stack, of which only page 0 can be read");
  }
  Image image = read_page(tiff, file.size(), options);
  std::uint32_t profile_size = 0;
  const std::uint8_t* profile = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_ICCPROFILE, &profile_size, &profile);

  const auto kinds = extra_samples(tiff);
  const bool marks_alpha = kinds.size() == 1 && kinds[0] != EXTRASAMPLE_UNSPECIFIED &&
                           (image.channels() == 2 || image.channels() == 4);
  // Writers mark a fourth channel so by habit, and only these types have a value for opaque.
  const bool has_alpha =
      marks_alpha && (image.type() == SampleType::u8 || image.type() == SampleType::u16);
  return {{.image = std::move(image),
           .has_alpha = has_alpha,
           .profile = {profile, profile + profile_size},
           .exif = Exif::of_tiff(file, TIFFCurrentDirOffset(tiff.get())).bytes(),
           .has_measurements = !kinds.empty() && !marks_alpha},
          orientation_from_tag(tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION))};
}

}  // namespace pixact::io
