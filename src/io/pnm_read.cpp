// Netpbm's formats: P1 to P3 are bitmap, grey and colour as text, and P4 to P6 the same in binary.
#include <algorithm>
#include <span>
#include <vector>

#include "core/fail.h"
#include "io/codecs.h"
#include "io/refusals.h"
#include "io/samples.h"

namespace pixact::io {
namespace {

constexpr std::int64_t kLargestMaxval = 65535;

// <cctype> would depend on the locale.
bool is_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
bool is_digit(int byte) { return byte >= '0' && byte <= '9'; }

struct Header {
  bool is_text = false;
  bool is_bitmap = false;
  unsigned maxval = 1;
  Claim claim;
};

class PnmReader {
 public:
  explicit PnmReader(File& file) : file_(file), file_bytes_(file.size()) {}

  /// Whether anything but blanks and comments is left.
  bool has_more() { return skip_blanks() != EOF; }

  Image read_next(const ReadOptions& options) {
    const Header header = read_header();
    Image image(check_claim(header.claim, file_bytes_, options), header.claim.type,
                header.claim.channels);
    if (header.claim.type == SampleType::u8) {
      read_raster<std::uint8_t>(header, image);
    } else {
      read_raster<std::uint16_t>(header, image);
    }
    stretch(image, header.maxval);
    if (header.is_bitmap) invert(image, 1);
    return image;
  }

 private:
  /// Stops before the end of the line.
  void skip_comment() {
    for (int next = file_.peek(); next != '\n' && next != '\r' && next != EOF;) {
      file_.get();
      next = file_.peek();
    }
  }

  /// Returns the next byte that is neither blank nor in a comment, and leaves it unread.
  int skip_blanks() {
    for (;;) {
      const int next = file_.peek();
      if (next == '#') {
        skip_comment();
      } else if (is_space(next)) {
        file_.get();
        has_bare_returns_ |= next == '\r' && file_.peek() != '\n';
      } else {
        return next;
      }
    }
  }

  int read_digit(const char* what) {
    const int next = skip_blanks();
    if (next == EOF) throw Error(ErrorCode::bad_file, kTruncated);
    if (!is_digit(next)) {
      fail(ErrorCode::bad_file, "damaged PNM file: expected {} at byte {}", what, file_.position());
    }
    return file_.get() - '0';
  }

  std::int64_t read_number(const char* what) {
    constexpr std::int64_t kTooLong = 100'000'000'000'000'000;
    std::int64_t number = read_digit(what);
    while (is_digit(file_.peek())) {
      if (number >= kTooLong) fail(ErrorCode::bad_file, "damaged PNM file: {} is too large", what);
      number = 10 * number + (file_.get() - '0');
    }
    return number;
  }

  Header read_header() {
    const std::int64_t start = file_.position();
    const int kind = file_.get() == 'P' ? file_.get() - '0' : 0;
    if (kind < 1 || kind > 6) {
      fail(ErrorCode::bad_file, "damaged PNM file: the image ends at byte {}, but more data follow",
           start);
    }
    const bool is_bitmap = kind % 3 == 1;
    const int channels = kind % 3 == 0 ? 3 : 1;
    const std::int64_t width = read_number("the width");
    const std::int64_t height = read_number("the height");
    const std::int64_t maxval = is_bitmap ? 1 : read_number("the maxval");
    if (maxval < 1 || maxval > kLargestMaxval) {
      fail(ErrorCode::bad_file, "damaged PNM file: the maxval is {}; it must be from 1 to {}",
           maxval, kLargestMaxval);
    }
    const SampleType type = maxval > 255 ? SampleType::u16 : SampleType::u8;
    const double least_bytes = (kind == 4 ? 0.125 : 1.0) * width * height * channels;
    const bool is_text = kind <= 3;
    if (!is_text) skip_end_of_header();
    return {is_text, is_bitmap, static_cast<unsigned>(maxval),
            Claim{width, height, type, channels, least_bytes}};
  }

  /// One blank ends a binary file's header, and the next byte is a sample even if it looks blank.
  /// Programs on Windows write CR LF, which counts as one unless earlier lines ended in CR alone.
  void skip_end_of_header() {
    if (file_.peek() == '#') skip_comment();
    const int blank = file_.get();
    if (blank == EOF) throw Error(ErrorCode::bad_file, kTruncated);
    if (!is_space(blank)) fail(ErrorCode::bad_file, "damaged PNM file: no blank ends the header");
    if (blank == '\r' && !has_bare_returns_ && file_.peek() == '\n') file_.get();
  }

  static void check_sample(std::int64_t sample, const Header& header) {
    if (sample <= header.maxval) return;
    fail(ErrorCode::bad_file, "damaged PNM file: the sample {} is above the maxval of {}", sample,
         header.maxval);
  }

  template <class T>
  void read_text_row(const Header& header, std::span<T> row) {
    for (T& sample : row) {
      // The digits of a bitmap need no blanks between them.
      const std::int64_t value = header.is_bitmap ? read_digit("0 or 1") : read_number("a sample");
      check_sample(value, header);
      sample = static_cast<T>(value);
    }
  }

  template <class T>
  void read_binary_row(const Header& header, std::span<T> row) {
    stored_.resize(header.is_bitmap ? (row.size() + 7) / 8 : row.size_bytes());
    if (file_.read(stored_.data(), stored_.size()) < stored_.size()) {
      throw Error(ErrorCode::bad_file, kTruncated);
    }
    const std::uint8_t* stored = stored_.data();
    if (header.is_bitmap) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = packed_sample(stored, i, 1);
    } else if constexpr (sizeof(T) == 2) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = stored[2 * i] << 8 | stored[2 * i + 1];
    } else {
      std::ranges::copy(stored_, row.begin());
    }
    check_sample(std::ranges::max(row), header);
  }

  template <class T>
  void read_raster(const Header& header, const View& image) {
    for (int y = 0; y < image.height; ++y) {
      const std::span row(image.row<T>(y), image.row_bytes() / sizeof(T));
      header.is_text ? read_text_row(header, row) : read_binary_row(header, row);
    }
  }

  File& file_;
  std::int64_t file_bytes_;
  bool has_bare_returns_ = false;
  std::vector<std::uint8_t> stored_;
};

}  // namespace

Decoded read_pnm(File& file, const ReadOptions& options) {
  // A file may hold several images, one after another, with no index.
  PnmReader reader(file);
  Image image;
  std::int64_t pages = 0;
  do {
    image = reader.read_next(options);
  } while (pages++ != options.page && reader.has_more());
  check_page(pages, options);
  return {{std::move(image)}};
}

}  // namespace pixact::io
