// Files that are cut short, corrupt, absurd or not there.
#include <algorithm>
#include <cstdlib>
#include <set>

#include "file_test.h"

namespace pixact::test {
namespace {

class Damage : public FileTest {
 protected:
  std::vector<std::string> small_files() {
    const Image colour = noise({13, 9}, SampleType::u8, 3);
    return {encode(colour, ".png"), encode(colour, ".jpg"), encode(colour, ".ppm"),
            encode(colour, ".tif"), encode(noise({3, 2}, SampleType::f32, 6), ".tif")};
  }

  /// Some changes leave a valid file. The others must give an error that blames it.
  void corrupt(const std::string& whole, int trials) {
    const int last = static_cast<int>(whole.size()) - 1;
    for (int trial = 0; trial < trials; ++trial) {
      std::string bytes = whole;
      for (int changes = random_int(1, 3); changes > 0; --changes) {
        // Headers are at either end.
        const int depth = random_int(0, trial % 2 == 0 ? last : std::min(last, 250));
        bytes[random_int(0, 1) == 0 ? depth : last - depth] = static_cast<char>(random_int(0, 255));
      }
      try {
        save(path("damaged"), bytes);
        const Picture picture = trial % 3 == 0 ? read_thumbnail(path("damaged"), {2, 2})
                                               : read_picture(path("damaged"));
        EXPECT_FALSE(picture.image.view().empty());
      } catch (const Error& error) {
        EXPECT_TRUE(error.code() == ErrorCode::bad_file || error.code() == ErrorCode::unsupported)
            << error.what();
      }
    }
  }
};

TEST_F(Damage, EveryTruncationIsAnError) {
  constexpr std::size_t kSignatureBytes = 4;
  for (const std::string& whole : small_files()) {
    for (std::size_t length = 0; length < whole.size(); ++length) {
      ASSERT_TRUE(refuses(ErrorCode::bad_file, length < kSignatureBytes ? "" : "truncated",
                          [&] { decode(whole.substr(0, length)); }))
          << length << " of " << whole.size() << " bytes";
    }
  }
}

TEST_F(Damage, CorruptionNeverCrashes) {
  for (const std::string& whole : small_files()) corrupt(whole, 400);
}

TEST_F(Damage, CorruptionOfEveryLayoutNeverCrashes) {
  const char* data = std::getenv("PIXACT_TEST_DATA");
  const fs::path folder = fs::path(data != nullptr ? data : "../shared") / "images/formats";
  if (!fs::is_directory(folder)) GTEST_SKIP() << folder << " is absent; set PIXACT_TEST_DATA";
  std::set<fs::path> files;  // Sorted, so that each gets the same changes on every machine.
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  for (const fs::path& file : files) {
    SCOPED_TRACE(file);
    corrupt(load(file), 12);
  }
}

TEST_F(Damage, EveryChangedByteOfAPngIsNoticed) {
  const std::string whole = encode(noise({7, 5}), ".png");
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string bytes = whole;
    bytes[i] ^= 0x10;
    EXPECT_TRUE(refuses(ErrorCode::bad_file, "", [&] { decode(bytes); })) << "byte " << i;
  }
}

TEST_F(Damage, TheLimitOnSizeCanBeSet) {
  const Image image = noise({10, 10}, SampleType::u8, 3);
  for (const char* extension : {".png", ".jpg", ".tif", ".ppm"}) {
    const std::string bytes = encode(image, extension);
    EXPECT_EQ(decode(bytes, {.max_bytes = 300}).size(), image.size());
    EXPECT_TRUE(refuses(ErrorCode::unsupported, "limit of 299",
                        [&] { decode(bytes, {.max_bytes = 299}); }));
  }
}

TEST_F(Damage, ErrorsNameTheFileAndTheCause) {
  fs::create_directory(path("folder.png"));
  save(path("empty.png"), "");
  save(path("text.png"), "Not a picture");
  const auto refuses_file = [&](const char* name, ErrorCode code, const std::string& cause) {
    return refuses(code, path(name).string() + "': " + cause,
                   [&] { (void)read_image(path(name)); });
  };
  EXPECT_TRUE(refuses_file("absent.png", ErrorCode::io, "No such file"));
  EXPECT_TRUE(refuses_file("folder.png", ErrorCode::io, "Is a directory"));
  EXPECT_TRUE(refuses_file("empty.png", ErrorCode::bad_file, "the file is empty"));
  EXPECT_TRUE(refuses_file("text.png", ErrorCode::bad_file, "unknown format"));
}

}  // namespace
}  // namespace pixact::test
