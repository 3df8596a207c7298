#include <png.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <new>

#include "io/codecs.h"
#include "io/trap.h"

namespace pixact::io {
namespace {

class PngWriter {
 public:
  explicit PngWriter(File& file) : file_(file) {}
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }

  void write(const ConstView& image, const Writing& writing) {
    trap_.run([&] {
      png_ = png_create_write_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
      info_ = png_create_info_struct(png_);
    });
    if (info_ == nullptr) throw std::bad_alloc();
    trap_.run([&] { encode(image, writing); });
  }

 private:
  static void on_error(png_structp png, const char* message) {
    auto* self = static_cast<PngWriter*>(png_get_error_ptr(png));
    self->trap_.spring(ErrorCode::io, "libpng: ", message);
  }

  static void on_warning(png_structp /*png*/, const char* /*message*/) {}

  static void on_write(png_structp png, png_bytep data, std::size_t bytes) {
    auto* self = static_cast<PngWriter*>(png_get_io_ptr(png));
    if (!self->file_.write(data, bytes)) png_error(png, "write error");
  }

  static void on_flush(png_structp /*png*/) {}

  void encode(const ConstView& image, const Writing& writing) {
    constexpr std::array kColourTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                      PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_write_fn(png_, this, on_write, on_flush);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // The default is a million.
    // Filtered photographs hold few repeats but runs, so searching for others, and trying every
    // filter on every row, would take many times as long for a file of about the same size.
    png_set_filter(png_, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(png_, Z_RLE);
    png_set_IHDR(png_, info_, image.width, image.height, 8 * sample_bytes(image.type),
                 kColourTypes[image.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    if (const Profile profile = writing.profile; !profile.empty()) {
      png_set_benign_errors(png_, 1);  // A profile that libpng dislikes is left out.
      png_set_iCCP(png_, info_, "ICC", PNG_COMPRESSION_TYPE_BASE, profile.data(), profile.size());
    }
    png_write_info(png_, info_);
    if (const auto& exif = writing.exif.bytes(); !exif.empty()) {
      png_write_chunk(png_, reinterpret_cast<png_const_bytep>("eXIf"), exif.data(), exif.size());
    }
    if (std::endian::native == std::endian::little) png_set_swap(png_);
    for (int y = 0; y < image.height; ++y) png_write_row(png_, image.row<png_byte>(y));
    png_write_end(png_, nullptr);
  }

  File& file_;
  Trap trap_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

}  // namespace

void write_png(File& file, const ConstView& image, const Writing& writing) {
  PngWriter(file).write(image, writing);
}

}  // namespace pixact::io
