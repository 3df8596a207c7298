#include <png.h>

#include <bit>
#include <new>
#include <span>
#include <string_view>

#include "core/fail.h"
#include "io/codecs.h"
#include "io/refusals.h"
#include "io/trap.h"

namespace pixact::io {
namespace {

constexpr double kMaxDeflateRatio = 1032;  // At best, two bits stand for 258 bytes.

class PngReader {
 public:
  explicit PngReader(File& file) : file_(file) {}
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Decoded read(const ReadOptions& options) {
    trap_.run([&] {
      png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
      info_ = png_create_info_struct(png_);
    });
    if (info_ == nullptr) throw std::bad_alloc();
    trap_.run([&] { read_header(); });
    check_frames(options);
    const Claim header = claim();
    Image image(check_claim(header, file_.size(), options), header.type, header.channels);
    trap_.run([&] { read_pixels(image); });
    const Exif exif(chunk("eXIf"));
    return {{std::move(image), header.channels % 2 == 0, profile(), exif.bytes()},
            exif.orientation()};
  }

 private:
  static void on_error(png_structp png, const char* message) {
    auto* self = static_cast<PngReader*>(png_get_error_ptr(png));
    self->trap_.spring(ErrorCode::bad_file, "damaged PNG file: ", message);
  }

  // Checksums find damage. What libpng only warns of is an encoder's slip, such as surplus data.
  static void on_warning(png_structp /*png*/, const char* /*message*/) {}

  static void on_read(png_structp png, png_bytep data, std::size_t bytes) {
    auto* self = static_cast<PngReader*>(png_get_io_ptr(png));
    if (self->file_.read(data, bytes) < bytes) self->trap_.spring(ErrorCode::bad_file, kTruncated);
  }

  void read_header() {
    png_set_read_fn(png_, this, on_read);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // `check_claim` has the limits.
    // By default a damaged tRNS or eXIf chunk is dropped, which would change the picture.
    png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    // Skip the chunks that do not affect the samples, and keep two of them unparsed.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS,
                                reinterpret_cast<png_const_bytep>("acTL\0eXIf"), 2);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                reinterpret_cast<png_const_bytep>("iCCP"), 1);
    png_read_info(png_, info_);
  }

  /// The data of a chunk that was kept. Empty if the file has had none so far.
  [[nodiscard]] std::span<const std::uint8_t> chunk(std::string_view name) const {
    png_unknown_chunkp chunks = nullptr;
    const int count = png_get_unknown_chunks(png_, info_, &chunks);
    for (const png_unknown_chunk& kept : std::span(chunks, count)) {
      if (reinterpret_cast<const char*>(kept.name) == name) return {kept.data, kept.size};
    }
    return {};
  }

  [[nodiscard]] std::vector<std::uint8_t> profile() const {
    png_charp name = nullptr;
    int compression = 0;
    png_bytep bytes = nullptr;
    png_uint_32 size = 0;
    png_get_iCCP(png_, info_, &name, &compression, &bytes, &size);
    return {bytes, bytes + size};
  }

  void check_frames(const ReadOptions& options) const {
    const auto animation = chunk("acTL");
    if (animation.size() >= 4 && png_get_uint_32(animation.data()) > 1 && options.page != 0) {
      fail(ErrorCode::unsupported, "the file is an animation, of which only page 0 can be read");
    }
    check_page(1, options);
  }

  /// Asking libpng for the decoded layout would make it allocate rows of the claimed width.
  [[nodiscard]] Claim claim() const {
    const int colour_type = png_get_color_type(png_, info_);
    const int bits = png_get_bit_depth(png_, info_);
    const bool has_alpha =
        (colour_type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    const std::int64_t height = png_get_image_height(png_, info_);
    return {.width = png_get_image_width(png_, info_),
            .height = height,
            .type = bits == 16 ? SampleType::u16 : SampleType::u8,
            .channels = ((colour_type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (has_alpha ? 1 : 0),
            .least_file_bytes = png_get_rowbytes(png_, info_) / kMaxDeflateRatio * height};
  }

  void read_pixels(const View& image) {
    png_set_expand(png_);  // Palettes to RGB, low depths to 8 bits, and tRNS to alpha.
    if (std::endian::native == std::endian::little) png_set_swap(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < image.height; ++y) png_read_row(png_, image.row<png_byte>(y), nullptr);
    }
    // Checks the last checksum, and finds an eXIf chunk that comes late.
    png_read_end(png_, info_);
  }

  File& file_;
  Trap trap_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

}  // namespace

Decoded read_png(File& file, const ReadOptions& options) { return PngReader(file).read(options); }

}  // namespace pixact::io
