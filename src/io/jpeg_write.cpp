// <pixact/jpeg.h>, and its CPU back end: libjpeg-turbo. src/jpeg has the checks and the GPU's.

// clang-format off: each of these needs the one before it.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "io/codecs.h"
#include "io/trap.h"
#include "jpeg/encoder.h"

namespace pixact {
namespace {

using jpeg::Input;
using jpeg::kBlockSide;

/// One unit's height of a YCbCr plane, with its right and bottom edges repeated to whole units.
class PlaneStrip {
 public:
  PlaneStrip(const jpeg::Picture& picture, int component)
      : plane_(picture.planes[component]),
        channels_(picture.input == Input::semi_planar && component > 0 ? 2 : 1),
        channel_(channels_ == 2 ? component - 1 : 0),
        width_(picture.units_across * kBlockSide * (component == 0 ? picture.across : 1)),
        rows_(kBlockSide * (component == 0 ? picture.down : 1)),
        samples_(width_ * rows_.size()) {}

  JSAMPARRAY load(int strip) {
    const int height = static_cast<int>(rows_.size());
    for (int y = 0; y < height; ++y) {
      const auto* from = reinterpret_cast<const JSAMPLE*>(
          plane_.row(std::min(strip * height + y, plane_.height - 1)));
      JSAMPLE* to = rows_[y] = &samples_[y * width_];
      const int count = plane_.width;
      if (channels_ == 1) {
        std::copy_n(from, count, to);
      } else {
        from += channel_;
        for (int x = 0; x < count; ++x) to[x] = from[2 * x];
      }
      std::fill(to + count, to + width_, to[count - 1]);
    }
    return rows_.data();
  }

 private:
  ConstPlane plane_;
  int channels_;
  int channel_;
  int width_;
  std::vector<JSAMPROW> rows_;
  std::vector<JSAMPLE> samples_;
};

class JpegWriter {
 public:
  explicit JpegWriter(const jpeg::Picture& picture) : picture_(picture) {
    if (picture.input == Input::planar || picture.input == Input::semi_planar) {
      for (int component = 0; component < 3; ++component) strips_.emplace_back(picture, component);
    }
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = [](j_common_ptr /*jpeg*/, int /*level*/) {};
    destination_.init_destination = [](j_compress_ptr jpeg) { self(jpeg).grow(); };
    destination_.empty_output_buffer = [](j_compress_ptr jpeg) -> boolean {
      self(jpeg).grow();
      return TRUE;
    };
    destination_.term_destination = [](j_compress_ptr /*jpeg*/) {};
  }
  JpegWriter(const JpegWriter&) = delete;
  JpegWriter& operator=(const JpegWriter&) = delete;
  ~JpegWriter() { jpeg_destroy_compress(&jpeg_); }

  JpegFile write(const jpeg::Settings& settings) {
    trap_.run([&] {
      jpeg_create_compress(&jpeg_);
      configure(settings);
      jpeg_start_compress(&jpeg_, /*write_all_tables=*/TRUE);
      strips_.empty() ? write_pixels() : write_planes();
      jpeg_finish_compress(&jpeg_);
    });
    file_.resize(file_.size() - destination_.free_in_buffer);
    return std::move(file_);
  }

 private:
  static JpegWriter& self(j_compress_ptr jpeg) {
    return *static_cast<JpegWriter*>(jpeg->client_data);
  }

  static void on_error(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    const bool no_memory = jpeg->err->msg_code == JERR_OUT_OF_MEMORY;
    static_cast<JpegWriter*>(jpeg->client_data)
        ->trap_.spring(no_memory ? ErrorCode::out_of_memory : ErrorCode::internal,
                       "libjpeg: ", message.data());
  }

  void configure(const jpeg::Settings& settings) {
    jpeg_.dest = &destination_;
    jpeg_.image_width = picture_.width();
    jpeg_.image_height = picture_.height();
    jpeg_.input_components = picture_.components();
    jpeg_.in_color_space = picture_.input == Input::grey  ? JCS_GRAYSCALE
                           : picture_.input == Input::rgb ? JCS_RGB
                           : picture_.input == Input::bgr ? JCS_EXT_BGR
                                                          : JCS_YCbCr;
    jpeg_set_defaults(&jpeg_);
    jpeg_.raw_data_in = !strips_.empty();
    jpeg_.comp_info[0].h_samp_factor = picture_.across;
    jpeg_.comp_info[0].v_samp_factor = picture_.down;
    jpeg_.dct_method = JDCT_ISLOW;
    jpeg_.optimize_coding = settings.optimize;
    jpeg_.restart_interval = settings.restart_interval;
    for (int set = 0; set < jpeg::kTableSets; ++set) {
      std::ranges::copy(settings.steps[set], jpeg_.quant_tbl_ptrs[set]->quantval);
    }
  }

  void write_pixels() {
    for (int y = 0; y < picture_.height(); ++y) {
      // libjpeg only reads it.
      auto* row = reinterpret_cast<JSAMPLE*>(const_cast<std::byte*>(picture_.planes[0].row(y)));
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
  }

  void write_planes() {
    for (int strip = 0; jpeg_.next_scanline < jpeg_.image_height; ++strip) {
      std::array planes{strips_[0].load(strip), strips_[1].load(strip), strips_[2].load(strip)};
      jpeg_write_raw_data(&jpeg_, planes.data(), kBlockSide * picture_.down);
    }
  }

  /// Hands libjpeg more room, when it has filled all that it had.
  void grow() {
    const std::size_t filled = file_.size();
    try {
      file_.resize(filled + std::max<std::size_t>(filled / 2, 16 << 10));
    } catch (const std::bad_alloc&) {
      file_.clear();  // The jump must not start inside a handler.
    }
    if (file_.empty()) trap_.spring(ErrorCode::out_of_memory, "out of memory for a JPEG file");
    destination_.next_output_byte = file_.data() + filled;
    destination_.free_in_buffer = file_.size() - filled;
  }

  const jpeg::Picture& picture_;
  std::vector<PlaneStrip> strips_;  ///< Empty unless the input is YCbCr.
  JpegFile file_;
  io::Trap trap_;
  jpeg_error_mgr errors_{};
  jpeg_destination_mgr destination_{};
  jpeg_compress_struct jpeg_{};
};

JpegFile encode_on_cpu(const jpeg::Picture& picture, const jpeg::Settings& settings) {
  return JpegWriter(picture).write(settings);
}

constexpr std::size_t kSegmentBytes = 65'533;  // After the marker and the length.

void write_segment(io::File& file, int marker, std::string_view name,
                   std::span<const std::uint8_t> data) {
  const std::size_t length = 2 + name.size() + data.size();
  const std::array<std::uint8_t, 4> header{0xff, static_cast<std::uint8_t>(marker),
                                           static_cast<std::uint8_t>(length >> 8),
                                           static_cast<std::uint8_t>(length)};
  file.write(header.data(), header.size());
  file.write(name.data(), name.size());
  file.write(data.data(), data.size());
}

/// They cannot be split, so more than a segment holds are left out.
void write_exif(io::File& file, const io::Exif& exif) {
  constexpr std::string_view kName("Exif\0\0", 6);
  if (exif.empty() || kName.size() + exif.bytes().size() > kSegmentBytes) return;
  write_segment(file, JPEG_APP0 + 1, kName, exif.bytes());
}

void write_profile(io::File& file, io::Profile rest) {
  std::string name("ICC_PROFILE\0..", 14);  // It ends in the part's number, and their count.
  const std::size_t part_bytes = kSegmentBytes - name.size();
  name[13] = static_cast<char>((rest.size() + part_bytes - 1) / part_bytes);
  for (int number = 1; !rest.empty(); ++number) {
    const io::Profile part = rest.first(std::min(rest.size(), part_bytes));
    name[12] = static_cast<char>(number);
    write_segment(file, JPEG_APP0 + 2, name, part);
    rest = rest.subspan(part.size());
  }
}

}  // namespace

void encode_jpeg_with(std::span<const JpegSource> sources, const JpegAllocator& allocate,
                      const JpegOptions& options, Stream stream) {
  jpeg::Encoder(sources, options, stream, encode_on_cpu).encode_with(allocate);
}

void encode_jpeg_into(std::span<const JpegSource> sources, const JpegBuffer& buffer,
                      std::span<std::int64_t> ends, const JpegOptions& options, Stream stream) {
  jpeg::Encoder(sources, options, stream, encode_on_cpu).encode_into(buffer, ends);
}

void encode_jpeg_async(std::span<const JpegSource> sources, const JpegBuffer& buffer,
                       std::span<std::int64_t> ends, const JpegOptions& options, Stream stream) {
  jpeg::Encoder(sources, options, stream, encode_on_cpu).encode_async(buffer, ends);
}

std::vector<JpegFile> encode_jpeg_batch(std::span<const JpegSource> sources,
                                        const JpegOptions& options, Stream stream) {
  std::vector<JpegFile> files;
  files.reserve(sources.size());
  encode_jpeg_with(
      sources, [&](std::size_t bytes) { return files.emplace_back(bytes).data(); }, options,
      stream);
  return files;
}

JpegFile encode_jpeg(const JpegSource& source, const JpegOptions& options, Stream stream) {
  return std::move(encode_jpeg_batch({&source, 1}, options, stream).front());
}

JpegFile encode_jpeg(ConstView image, const JpegOptions& options, Stream stream) {
  return encode_jpeg(JpegSource{image}, options, stream);
}

void io::write_jpeg(File& file, const ConstView& image, const Writing& writing) {
  constexpr std::size_t kJfifBytes = 20;  // Nothing may come before these.
  const JpegFile bytes = encode_jpeg(image, writing.jpeg);
  file.write(bytes.data(), kJfifBytes);
  write_exif(file, writing.exif);
  write_profile(file, writing.profile);
  file.write(bytes.data() + kJfifBytes, bytes.size() - kJfifBytes);
}

}  // namespace pixact
