// clang-format off: each of these needs the one before it.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "core/fail.h"
#include "io/codecs.h"
#include "io/refusals.h"
#include "io/samples.h"
#include "io/trap.h"

namespace pixact::io {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;

// Huffman coding spends at least a bit on each 8x8 block of the component with most samples, and
// that component's blocks cover at most 32x8 pixels. Arithmetic coding has no such floor, but only
// a blank picture gets below it.
constexpr double kMaxPixelsPerByte = 8 * 32 * 8;

// Each scan of a progressive file is a pass over the whole image, and may take only a few bytes.
// Encoders write about ten.
constexpr int kMaxScans = 500;

/// libjpeg's own shrinking aliases, so it leaves a factor of 2 or more to a better filter.
int reduction_for(Size stored, Size wanted) {
  const int shrink = std::min(stored.width / wanted.width, stored.height / wanted.height);
  return shrink >= 16 ? 8 : shrink >= 8 ? 4 : shrink >= 4 ? 2 : 1;
}

class JpegReader {
 public:
  explicit JpegReader(File& file) : bytes_(file.size()) {
    bytes_.resize(file.read(bytes_.data(), bytes_.size()));
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    progress_.progress_monitor = on_progress;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Reduced read(const ReadOptions& options, std::optional<Size> box) {
    check_page(1, options);
    trap_.run([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, bytes_.data(), bytes_.size());
      jpeg_save_markers(&jpeg_, kExifMarker, 0xffff);
      jpeg_save_markers(&jpeg_, kProfileMarker, 0xffff);
      jpeg_read_header(&jpeg_, TRUE);
    });
    check_supported();
    // Finishing frees the saved markers.
    const Exif exif = find_exif();
    const Orientation orientation = exif.orientation();
    std::vector<std::uint8_t> profile = find_profile();
    const Claim claim{jpeg_.image_width, jpeg_.image_height, SampleType::u8, jpeg_.num_components,
                      jpeg_.image_width / kMaxPixelsPerByte * jpeg_.image_height};
    const Size size = check_claim(claim, std::ssize(bytes_), options);
    if (box)
      jpeg_.scale_denom = reduction_for(size, thumbnail_size(size, orientation, *box, options));
    trap_.run([&] { jpeg_calc_output_dimensions(&jpeg_); });
    const Size decoded{static_cast<int>(jpeg_.output_width), static_cast<int>(jpeg_.output_height)};
    // A lossless file is decoded whole, whatever is asked for.
    const int reduction = decoded == size ? 1 : static_cast<int>(jpeg_.scale_denom);
    Image image(decoded, claim.type, claim.channels);
    trap_.run([&] { read_pixels(image); });

    if (jpeg_.out_color_space == JCS_CMYK) {
      if (jpeg_.saw_Adobe_marker) invert(image, 4);  // Adobe stores 0 for full ink.
      image = cmyk_to_rgb(image);
    }
    return {{{std::move(image), false, std::move(profile), exif.bytes()}, orientation},
            size,
            reduction};
  }

 private:
  [[noreturn]] static void on_error(j_common_ptr jpeg) {
    Trap& trap = static_cast<JpegReader*>(jpeg->client_data)->trap_;
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    switch (jpeg->err->msg_code) {
      case JWRN_JPEG_EOF:
        trap.spring(ErrorCode::bad_file, kTruncated);
      case JERR_OUT_OF_MEMORY:
        trap.spring(ErrorCode::out_of_memory, message.data());
      case JERR_BAD_PRECISION:
      case JERR_EMPTY_IMAGE:  // The height comes after the pixels, in a DNL marker.
      case JERR_FRACT_SAMPLE_NOTIMPL:
      case JERR_IMAGE_TOO_BIG:
      case JERR_SOF_UNSUPPORTED:
        trap.spring(ErrorCode::unsupported, "unsupported JPEG file: ", message.data());
      default:
        trap.spring(ErrorCode::bad_file, "damaged JPEG file: ", message.data());
    }
  }

  /// After a warning, which has level -1, libjpeg would go on and make up the pixels it lacks.
  static void on_message(j_common_ptr jpeg, int level) {
    if (level < 0 && !static_cast<JpegReader*>(jpeg->client_data)->is_harmless()) on_error(jpeg);
  }

  static void on_progress(j_common_ptr jpeg) {
    auto* self = static_cast<JpegReader*>(jpeg->client_data);
    if (self->jpeg_.input_scan_number <= kMaxScans) return;
    self->trap_.spring(ErrorCode::unsupported, "unsupported JPEG file: it has over 500 scans");
  }

  /// Whether the current warning is about a habit of some cameras that leaves the pixels right.
  [[nodiscard]] bool is_harmless() const {
    switch (errors_.msg_code) {
      case JWRN_ADOBE_XFORM:
      case JWRN_BOGUS_ICC:
      case JWRN_JFIF_MAJOR:
      case JWRN_NOT_SEQUENTIAL:  // Junk in fields that only progressive files use.
        return true;
      case JWRN_EXTRANEOUS_DATA: {
        if (jpeg_.input_scan_number == 0) return true;
        // Bytes left after a scan are padding, or the scan's real end if damage made the decoder
        // finish early. Padding is zeros, while coded data are filled up with one bits.
        const JOCTET* marker = jpeg_.src->next_input_byte;
        return marker[-1] == 0 && marker[-2] != 0xff;
      }
      default:
        return false;
    }
  }

  void check_supported() const {
    if (jpeg_.data_precision != 8) {
      fail(ErrorCode::unsupported, "unsupported JPEG file: it has {}-bit samples, not 8-bit ones",
           jpeg_.data_precision);
    }
    if (jpeg_.jpeg_color_space == JCS_UNKNOWN) {
      fail(ErrorCode::unsupported, "unsupported JPEG file: it has {} components, not 1, 3 or 4",
           jpeg_.num_components);
    }
  }

  [[nodiscard]] Exif find_exif() const {
    constexpr unsigned kPrefixBytes = 6;
    // XMP data use the same marker.
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker; marker = marker->next) {
      if (marker->data_length > kPrefixBytes && std::memcmp(marker->data, "Exif", 5) == 0) {
        return Exif(std::span(marker->data, marker->data_length).subspan(kPrefixBytes));
      }
    }
    return {};
  }

  [[nodiscard]] std::vector<std::uint8_t> find_profile() {
    JOCTET* bytes = nullptr;
    unsigned size = 0;
    trap_.run([&] { jpeg_read_icc_profile(&jpeg_, &bytes, &size); });
    const std::unique_ptr<JOCTET, void (*)(void*)> owner(bytes, std::free);
    return {bytes, bytes + size};
  }

  void read_pixels(const View& image) {
    jpeg_start_decompress(&jpeg_);
    for (int y = 0; y < image.height; ++y) {
      JSAMPROW row = image.row<JSAMPLE>(y);
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_decompress(&jpeg_);
  }

  std::vector<JOCTET> bytes_;
  Trap trap_;
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  jpeg_decompress_struct jpeg_{};
};

}  // namespace

Reduced read_reduced_jpeg(File& file, const ReadOptions& options, std::optional<Size> box) {
  return JpegReader(file).read(options, box);
}

Decoded read_jpeg(File& file, const ReadOptions& options) {
  return read_reduced_jpeg(file, options, {}).decoded;
}

}  // namespace pixact::io
