// The readers and writers of each format.
//
// A reader gets a file, at its start, that has the format's signature. A writer gets an empty file
// and an image that the format can hold. Their errors give the cause; io.cpp adds the file's name.
#pragma once

#include <pixact/io.h>

#include "io/exif.h"
#include "io/file.h"
#include "io/orientation.h"
#include "io/profile.h"

namespace pixact::io {

/// An image as the file stores it, and how to turn it upright.
struct Decoded {
  Picture picture;
  Orientation orientation = Orientation::top_left;
};

/// What a writer is told besides the image.
struct Writing {
  const JpegOptions& jpeg;
  Profile profile{};
  Exif exif{};
  bool has_measurements = false;
};

/// A decoded image whose pixels each stand for a square of the file's, `reduction` on a side.
struct Reduced {
  Decoded decoded;
  Size stored_size;
  int reduction = 1;
};

/// The size of the thumbnail of a stored image, which fits in the box once it is upright.
Size thumbnail_size(Size stored, Orientation orientation, Size box, const ReadOptions& options);

/// Decodes no more than a thumbnail in `box` needs, or all without one.
Reduced read_reduced_jpeg(File& file, const ReadOptions& options, std::optional<Size> box);

Decoded read_jpeg(File& file, const ReadOptions& options);
Decoded read_png(File& file, const ReadOptions& options);
Decoded read_pnm(File& file, const ReadOptions& options);
Decoded read_tiff(File& file, const ReadOptions& options);

void write_jpeg(File& file, const ConstView& image, const Writing& options);
void write_pbm(File& file, const ConstView& image, const Writing& options);
void write_png(File& file, const ConstView& image, const Writing& options);
/// Writes PGM or PPM, whichever fits the image.
void write_pnm(File& file, const ConstView& image, const Writing& options);
void write_ppm(File& file, const ConstView& image, const Writing& options);
void write_tiff(File& file, const ConstView& image, const Writing& options);

}  // namespace pixact::io
