// Damaged EXIF data cost at most themselves.
#include <array>
#include <cstdlib>

#include "file_test.h"

namespace pixact::test {
namespace {

using namespace std::string_literals;

class Exif : public FileTest {
 protected:
  /// Big-endian: a make, an orientation of 6, a directory with the width, and a thumbnail.
  static std::vector<std::uint8_t> sample() {
    const std::string bytes =
        "MM\0*\0\0\0\x08"
        "\0\x03"
        "\x01\x0f\0\x02\0\0\0\x06\0\0\0\x32"
        "\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"
        "\x87\x69\0\x04\0\0\0\x01\0\0\0\x38"
        "\0\0\0\x4a"
        "Maker\0"
        "\0\x01"
        "\xa0\x02\0\x03\0\0\0\x01\0\x09\0\0"
        "\0\0\0\0"
        "\0\x02"
        "\x02\x01\0\x04\0\0\0\x01\0\0\0\x68"
        "\x02\x02\0\x04\0\0\0\x01\0\0\0\x05"
        "\0\0\0\0"
        "small"s;
    return {bytes.begin(), bytes.end()};
  }

  template <class Bytes>
  void mutate(Bytes& bytes) {
    const int last = static_cast<int>(bytes.size()) - 1;
    for (int changes = random_int(1, 3); changes > 0; --changes) {
      // Small numbers are types and offsets that lie inside.
      bytes[random_int(0, last)] = random_int(0, std::array{13, 120, 255}[random_int(0, 2)]);
    }
    if (random_int(0, 9) == 0) bytes.resize(random_int(0, last));
  }

  static int trials() { return std::getenv("PIXACT_TEST_LONG") != nullptr ? 20'000 : 1000; }
};

TEST_F(Exif, TheOrientationStaysUnlessTheImageIsTurned) {
  for (const char* name : {"a.jpg", "a.png", "a.tif"}) {
    write_picture(path(name), {.image = noise({5, 3}), .exif = sample()});
    write_picture(path(name), read_picture(path(name), {.upright = false}));
    EXPECT_EQ(read_image(path(name)).size(), (Size{3, 5})) << name;
    write_picture(path(name), read_picture(path(name)));
    EXPECT_EQ(read_image(path(name)).size(), (Size{3, 5})) << name;
    EXPECT_NE(load(path(name)).find("Maker"), std::string::npos) << name;
    EXPECT_EQ(load(path(name)).find("small"), std::string::npos) << name;
  }
}

TEST_F(Exif, MutantsNeverHarmTheImage) {
  Picture picture{noise({5, 3})};
  for (int trial = 0; trial < trials(); ++trial) {
    picture.exif = sample();
    mutate(picture.exif);
    const fs::path file = path(std::array{"a.png", "a.tif", "a.jpg"}[trial % 3]);
    write_picture(file, picture);
    write_picture(path("b.tif"), read_picture(file, {.upright = false}));
    const Image last = read_image(path("b.tif"), {.upright = false});
    ASSERT_EQ(last.size(), picture.image.size());
    ASSERT_TRUE(file.extension() == ".jpg" || same_image(last, picture.image)) << trial;
  }
}

TEST_F(Exif, MutantsInATiffFileNeverCrash) {
  write_picture(path("a.tif"), {.image = noise({2, 1}), .exif = sample()});
  const std::string whole = load(path("a.tif"));
  int read = 0;
  for (int trial = 0; trial < trials(); ++trial) {
    std::string bytes = whole;
    mutate(bytes);
    save(path("a.tif"), bytes);
    try {
      write_picture(path("b.tif"), read_picture(path("a.tif"), {.max_bytes = 1 << 16}));
      ++read;
    } catch (const Error& error) {
      ASSERT_TRUE(error.code() == ErrorCode::bad_file || error.code() == ErrorCode::unsupported)
          << error.what();
    }
  }
  EXPECT_GT(read, trials() / 10);
}

}  // namespace
}  // namespace pixact::test
