// Telling damage from the habits of real cameras.
#include "file_test.h"

namespace pixact::test {
namespace {

using namespace std::string_literals;

class Jpeg : public FileTest {
 protected:
  void SetUp() override {
    FileTest::SetUp();
    bytes_ = encode(noise({48, 32}, SampleType::u8, 3), ".jpg");
    frame_ = bytes_.find("\xff\xc0");
    scan_ = bytes_.find("\xff\xda");
    end_ = bytes_.size() - 2;
  }

  /// The file with `count` bytes at `position` replaced.
  [[nodiscard]] std::string edit(std::size_t position, std::size_t count,
                                 const std::string& replacement) const {
    return std::string(bytes_).replace(position, count, replacement);
  }

  std::string bytes_;
  std::size_t frame_ = 0;  // The positions of the SOF0, SOS and EOI markers.
  std::size_t scan_ = 0;
  std::size_t end_ = 0;
};

TEST_F(Jpeg, HarmlessQuirksLoad) {
  const Image expected = decode(bytes_);
  EXPECT_TRUE(same_image(decode(edit(frame_, 0, "junk between segments")), expected));
  EXPECT_TRUE(same_image(decode(edit(end_, 0, std::string(40, '\0'))), expected));
  EXPECT_TRUE(same_image(decode(edit(end_, 0, std::string(40, '\xff'))), expected));
  EXPECT_TRUE(same_image(decode(bytes_ + "a video after the picture"), expected));
  EXPECT_TRUE(same_image(decode(edit(bytes_.find("JFIF") + 5, 1, "\x02")), expected));
  EXPECT_TRUE(same_image(decode(edit(scan_ + 11, 3, "\0\0\0"s)), expected));
  EXPECT_TRUE(same_image(decode(edit(2, 0, "\xff\xe1\0\x0c"s + "Exif\0\0junk"s)), expected));
}

TEST_F(Jpeg, AScanOfTheWrongLengthIsDamage) {
  EXPECT_TRUE(
      refuses(ErrorCode::bad_file, "premature end", [&] { decode(edit(end_ - 200, 200, "")); }));
  // With half the height, the decoder finishes in the middle of the scan.
  EXPECT_TRUE(refuses(ErrorCode::bad_file, "extraneous bytes",
                      [&] { decode(edit(frame_ + 6, 1, "\x10")); }));
}

TEST_F(Jpeg, OtherKindsAreUnsupported) {
  EXPECT_TRUE(
      refuses(ErrorCode::unsupported, "12-bit", [&] { decode(edit(frame_ + 4, 1, "\x0c")); }));
  EXPECT_TRUE(
      refuses(ErrorCode::unsupported, "DNL", [&] { decode(edit(frame_ + 5, 2, "\0\0"s)); }));
  EXPECT_TRUE(
      refuses(ErrorCode::unsupported, "0xc5", [&] { decode(edit(frame_ + 1, 1, "\xc5")); }));
}

/// A file of one grey, whose only Huffman code stands for no change.
std::string blank_file(char frame_marker, const std::string& scans) {
  const std::string steps = "\xff\xdb\0\x43\0"s + std::string(64, '\1');
  const std::string frame = "\xff"s + frame_marker + "\0\x0b\x08\0\x40\0\x40\x01\x01\x11\0"s;
  const std::string codes = "\xff\xc4\0\x14\0\x01"s + std::string(16, '\0');
  return "\xff\xd8" + steps + frame + codes + scans + "\xff\xd9";
}

TEST_F(Jpeg, ALosslessFileGivesAThumbnailThoughLibjpegCannotShrinkIt) {
  const std::string scan = "\xff\xda\0\x08\x01\x01\0\x01\0\0"s + std::string(64 * 64 / 8, '\0');
  save(path("a.jpg"), blank_file('\xc3', scan));
  EXPECT_EQ(samples_of(read_thumbnail(path("a.jpg"), {4, 4}).image), std::vector(16, 128));
}

TEST_F(Jpeg, TheNumberOfScansHasALimit) {
  const std::string scan = "\xff\xda\0\x08\x01\x01\0\0\0\0"s + std::string(8, '\0');
  std::string scans;
  for (int count = 0; count < 500; ++count) scans += scan;
  EXPECT_EQ(decode(blank_file('\xc2', scans)).size(), (Size{64, 64}));
  EXPECT_TRUE(refuses(ErrorCode::unsupported, "over 500 scans",
                      [&] { decode(blank_file('\xc2', scans + scan)); }));
}

TEST_F(Jpeg, OrientationCanBeIgnored) {
  // One big-endian directory with one entry: the orientation is 6, a quarter turn.
  const std::string exif =
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  const std::string xmp = "\xff\xe1\0\x0bhttp://ns"s;
  const std::string turned = edit(2, 0, xmp + "\xff\xe1\0\x22"s + exif);
  EXPECT_EQ(decode(turned).size(), (Size{32, 48}));
  EXPECT_TRUE(same_image(decode(turned, {.upright = false}), decode(bytes_)));
}

}  // namespace
}  // namespace pixact::test
