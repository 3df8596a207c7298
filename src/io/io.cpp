#include <pixact/alpha.h>
#include <pixact/copy.h>
#include <pixact/io.h>
#include <pixact/resize.h>

#include <cerrno>
#include <new>
#include <system_error>

#include "core/fail.h"
#include "io/file.h"
#include "io/formats.h"
#include "io/orientation.h"
#include "jpeg/plan.h"

namespace pixact {
namespace {

/// Runs `work`, and turns whatever stops it into an `Error` that names the file.
template <class Work>
auto naming_file(std::string_view verb, const std::filesystem::path& path, const Work& work) {
  const auto named = [&](ErrorCode code, std::string_view cause) {
    return Error(code, std::format("cannot {} '{}': {}", verb, path.string(), cause));
  };
  try {
    require(!path.empty(), "the name is empty");
    return work();
  } catch (const Error& error) {
    throw named(error.code(), error.what());
  } catch (const std::system_error& error) {
    throw named(ErrorCode::io, error.code().message());
  } catch (const std::bad_alloc&) {
    throw named(ErrorCode::out_of_memory, "out of memory");
  }
}

/// Runs a codec. It sees a failed read or write only as missing data, so the file's own error is
/// the better one. libpng and libtiff report a lack of memory as they do damage.
template <class Codec>
auto run_codec(const io::File& file, const Codec& codec) {
  try {
    errno = 0;
    return codec();
  } catch (const Error& error) {
    if (errno == ENOMEM && error.code() != ErrorCode::out_of_memory) throw std::bad_alloc();
    file.check();
    throw;
  }
}

void check_pixels(const ConstView& image) {
  require(image.data != nullptr, "the image has a null data pointer");
  require(
      image.height == 1 || image.stride >= image.row_bytes() || image.stride <= -image.row_bytes(),
      "the image has a stride of {} bytes, too small for its rows of {} bytes", image.stride,
      image.row_bytes());
}

io::Reduced decode(const std::filesystem::path& path, const ReadOptions& options,
                   std::optional<Size> box) {
  const int page = options.page.value_or(0);
  require(page >= 0, "the page is {}, but pages count from 0", page);
  io::File file = io::open_input(path);
  io::Reduced result = run_codec(file, [&]() -> io::Reduced {
    const io::Reader read = io::find_reader(file);
    if (read == io::read_jpeg) return io::read_reduced_jpeg(file, options, box);
    io::Decoded decoded = read(file, options);
    const Size size = decoded.picture.image.size();
    return {std::move(decoded), size};
  });
  file.check();
  return result;
}

Picture picture_of(io::Reduced file, const ReadOptions& options) {
  Picture picture = std::move(file.decoded.picture);
  if (!options.upright) return picture;
  picture.image = io::turn_upright(std::move(picture.image), file.decoded.orientation);
  io::Exif exif(picture.exif);
  exif.mark_upright();
  picture.exif = exif.bytes();
  return picture;
}

/// Aligns the edges of the result with those of the stored image. The last reduced pixel may reach
/// past them.
ResizeConventions::Grid grid_over(int stored, int reduction, int wanted) {
  return {2.0 * stored, stored - 1.0 * wanted * reduction, 2.0 * wanted * reduction};
}

/// `about` gives all but the image.
void encode(const std::filesystem::path& path, ConstView image, const Picture& about,
            const WriteOptions& options, Stream stream) {
  naming_file("write", path, [&] {
    const io::Writer write = io::find_writer(path, image.size(), image.type, image.channels);
    check_pixels(image);
    jpeg::make_settings(options);  // A wrong option is an error in every format.
    Image on_host;
    if (image.memory != Memory::host && image.memory != Memory::pinned) {
      if (write == io::write_jpeg) {
        synchronize(stream, image.gpu);
      } else {
        image = on_host = clone(image, Memory::host, kCurrentGpu, stream);
      }
    }
    io::Writing writing{options, io::profile_to_write(about.profile, image.channels),
                        io::Exif(about.exif), about.has_measurements};
    writing.exif.describe(image.size());
    io::replace_file(
        path, [&](io::File& file) { run_codec(file, [&] { write(file, image, writing); }); });
  });
}

}  // namespace

Size io::thumbnail_size(Size stored, Orientation orientation, Size box,
                        const ReadOptions& options) {
  const bool turns = options.upright && orientation >= Orientation::left_top;
  return fitted_size(stored, turns ? Size{box.height, box.width} : box);
}

Image read_image(const std::filesystem::path& path, const ReadOptions& options) {
  return read_picture(path, options).image;
}

Picture read_picture(const std::filesystem::path& path, const ReadOptions& options) {
  return naming_file("read", path, [&] { return picture_of(decode(path, options, {}), options); });
}

Picture read_thumbnail(const std::filesystem::path& path, Size box, const ReadOptions& options) {
  return naming_file("read", path, [&] {
    io::Reduced file = decode(path, options, box);
    const Size stored = file.stored_size;
    const Size size = io::thumbnail_size(stored, file.decoded.orientation, box, options);
    const auto shrink = [&](ConstView source, View destination) {
      resize(source, destination,
             {.interpolation = Resampling::lanczos,
              .conventions = {.columns = grid_over(stored.width, file.reduction, size.width),
                              .rows = grid_over(stored.height, file.reduction, size.height)}});
    };
    if (Image& image = file.decoded.picture.image; size != stored) {
      Image small(size, image.type(), image.channels());
      fill(small, 0);
      file.decoded.picture.has_alpha ? weigh_by_alpha(image, small, shrink) : shrink(image, small);
      image = std::move(small);
    }
    return picture_of(std::move(file), options);
  });
}

void write_image(const std::filesystem::path& path, ConstView image, const WriteOptions& options,
                 Stream stream) {
  encode(path, image, {}, options, stream);
}

void write_picture(const std::filesystem::path& path, const Picture& picture,
                   const WriteOptions& options, Stream stream) {
  encode(path, picture.image, picture, options, stream);
}

void check_writable(const std::filesystem::path& path, Size size, SampleType type, int channels) {
  naming_file("write", path, [&] { io::find_writer(path, size, type, channels); });
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  naming_file("write", path, [&] {
    io::replace_file(path, [&](io::File& file) { file.write(bytes.data(), bytes.size()); });
  });
}

}  // namespace pixact
