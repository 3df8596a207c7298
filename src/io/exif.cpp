#include "io/exif.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>

namespace pixact::io {
namespace {

using namespace std::string_view_literals;
using Bytes = std::vector<std::uint8_t>;

constexpr std::uint16_t kImageWidth = 0x100;
constexpr std::uint16_t kImageLength = 0x101;
constexpr std::uint16_t kStripOffset = 0x111;
constexpr std::uint16_t kOrientation = 0x112;
constexpr std::uint16_t kStripBytes = 0x117;
constexpr std::uint16_t kJpegOffset = 0x201;
constexpr std::uint16_t kJpegBytes = 0x202;
constexpr std::uint16_t kPixelsAcross = 0xa002;
constexpr std::uint16_t kPixelsDown = 0xa003;
constexpr std::uint16_t kInteropDirectory = 0xa005;

constexpr std::uint16_t kAscii = 2;
constexpr std::uint16_t kShort = 3;
constexpr std::uint16_t kLong = 4;
constexpr std::uint16_t kPointer = 13;
constexpr std::array kBytesOfType{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};

// A directory is a count of 2 bytes, the entries, and a link of 4 bytes to the next directory.
constexpr std::uint64_t kEntryBytes = 12;
constexpr std::uint64_t kFieldBytes = 4;  // The end of an entry: its value, or the offset of that.
constexpr std::uint64_t kMostGatheredBytes = 4 << 20;

struct Entry {
  std::uint64_t place;
  std::uint16_t tag;
  std::uint16_t type;
  std::uint32_t count;
  std::uint32_t value;  ///< If that is one number. Otherwise the field, as an offset.

  [[nodiscard]] std::uint64_t field() const { return place + kEntryBytes - kFieldBytes; }
  [[nodiscard]] bool is_number() const {
    return count == 1 && (type == kShort || type == kLong || type == kPointer);
  }
  [[nodiscard]] std::uint64_t value_bytes() const {
    return type < kBytesOfType.size() ? std::uint64_t{count} * kBytesOfType[type] : 0;
  }
};

void put(Bytes& bytes, std::uint64_t place, int size, std::uint64_t number) {
  const bool is_big_endian = bytes[0] == 'M';
  for (int i = 0; i < size; ++i) {
    bytes.at(place + (is_big_endian ? size - 1 - i : i)) = number >> 8 * i & 0xff;
  }
}

void set_number(Bytes& bytes, const Entry& entry, std::uint32_t number) {
  const bool is_short = entry.type == kShort && number <= UINT16_MAX;
  put(bytes, entry.place + 2, 2, is_short ? kShort : kLong);
  put(bytes, entry.field(), is_short ? 2 : 4, number);
}

/// Reads directories, from memory or from a file.
class Reader {
 public:
  /// Gives `count` bytes from an offset, or none unless they all exist.
  using Source = std::function<Bytes(std::uint64_t offset, std::uint64_t count)>;

  explicit Reader(Source source)
      : source_(std::move(source)), header_(source_(0, Exif::kHeaderBytes)) {}
  explicit Reader(const Bytes& bytes)
      : Reader([&bytes](std::uint64_t offset, std::uint64_t count) {
          if (offset + count > bytes.size()) return Bytes();
          return Bytes(bytes.data() + offset, bytes.data() + offset + count);
        }) {}

  [[nodiscard]] Bytes read(std::uint64_t offset, std::uint64_t count) const {
    return source_(offset, count);
  }

  [[nodiscard]] bool has_header() const {
    const std::string_view text(reinterpret_cast<const char*>(header_.data()), header_.size());
    return text.starts_with("II*\0"sv) || text.starts_with("MM\0*"sv);
  }

  [[nodiscard]] std::uint32_t first_directory() const { return number_at(4, 4); }

  /// 0 if it lies outside.
  [[nodiscard]] std::uint32_t number_at(std::uint64_t offset, int size) const {
    return number_of(read(offset, size));
  }

  [[nodiscard]] std::vector<Entry> entries(std::uint64_t directory) const {
    if (directory < Exif::kHeaderBytes) return {};
    const Bytes table = read(directory + 2, number_at(directory, 2) * kEntryBytes);
    std::vector<Entry> all;
    for (std::uint64_t at = 0; at < table.size(); at += kEntryBytes) {
      const auto part = [&](int first, int size) {
        return number_of(std::span(table).subspan(at + first, size));
      };
      const bool is_short = part(2, 2) == kShort && part(4, 4) == 1;
      all.emplace_back(directory + 2 + at, part(0, 2), part(2, 2), part(4, 4),
                       part(8, is_short ? 2 : 4));
    }
    return all;
  }

  [[nodiscard]] std::optional<Entry> find(std::uint64_t directory, std::uint16_t tag) const {
    const std::vector<Entry> all = entries(directory);
    const auto found = std::ranges::find(all, tag, &Entry::tag);
    return found == all.end() ? std::nullopt : std::optional(*found);
  }

  [[nodiscard]] std::optional<Entry> find_number(std::uint64_t directory, std::uint16_t tag) const {
    const std::optional<Entry> entry = find(directory, tag);
    return entry && entry->is_number() ? entry : std::nullopt;
  }

  [[nodiscard]] Bytes value_of(const Entry& entry) const {
    const std::uint64_t bytes = entry.value_bytes();
    return read(bytes <= kFieldBytes ? entry.field() : entry.value, bytes);
  }

 private:
  [[nodiscard]] std::uint32_t number_of(std::span<const std::uint8_t> bytes) const {
    std::uint32_t number = 0;
    for (std::size_t i = 0; i < bytes.size() && !header_.empty(); ++i) {
      number = number << 8 | bytes[header_[0] == 'M' ? i : bytes.size() - 1 - i];
    }
    return number;
  }

  Source source_;
  Bytes header_;
};

bool points_to_directory(std::uint16_t tag) {
  return tag == Exif::kExifDirectory || tag == Exif::kGpsDirectory || tag == kInteropDirectory;
}

/// Appends a directory of these entries, their values, and the directories that they point to.
void append_directory(Bytes& bytes, const Reader& from, std::vector<Entry> entries, int depth) {
  constexpr int kMaxDepth = 2;
  std::ranges::sort(entries, {}, &Entry::tag);
  entries.erase(std::ranges::unique(entries, {}, &Entry::tag).begin(), entries.end());
  const std::uint64_t directory = bytes.size();
  bytes.resize(directory + 2 + entries.size() * kEntryBytes + kFieldBytes);
  std::uint64_t count = 0;
  for (const Entry& entry : entries) {
    if (bytes.size() + entry.value_bytes() > kMostGatheredBytes) continue;
    const Bytes value = from.value_of(entry);
    const bool is_pointer = points_to_directory(entry.tag);
    if (value.empty() || (is_pointer && (depth == kMaxDepth || !entry.is_number()))) continue;

    Entry copy = entry;
    copy.place = directory + 2 + count++ * kEntryBytes;
    std::ranges::copy(from.read(entry.place, kEntryBytes), &bytes[copy.place]);
    if (is_pointer) {
      copy.type = kLong;
      set_number(bytes, copy, bytes.size());
      append_directory(bytes, from, from.entries(entry.value), depth + 1);
    } else if (value.size() > kFieldBytes) {
      put(bytes, copy.field(), kFieldBytes, bytes.size());
      bytes.insert(bytes.end(), value.begin(), value.end());
      bytes.resize(bytes.size() + bytes.size() % 2);  // Offsets are even.
    }
  }
  put(bytes, directory, 2, count);
}

}  // namespace

Exif::Exif(std::span<const std::uint8_t> bytes) : bytes_(bytes.begin(), bytes.end()) {
  const Reader reader(bytes_);
  if (!reader.has_header() || reader.entries(reader.first_directory()).empty()) bytes_.clear();
}

Exif Exif::of_tiff(File& file, std::uint64_t directory) {
  const Reader reader([&file, size = file.size()](std::uint64_t offset, std::uint64_t count) {
    if (std::cmp_greater(offset + count, size) || count == 0) return Bytes();
    Bytes bytes(count);
    file.seek(static_cast<std::int64_t>(offset));
    return file.read(bytes.data(), count) == count ? bytes : Bytes();
  });
  if (!reader.has_header()) return {};
  std::vector<Entry> entries = reader.entries(directory);
  std::erase_if(entries, [](const Entry& entry) {
    return entry.tag != kOrientation && !points_to_directory(entry.tag) &&
           std::ranges::count(kTextTags, entry.tag) == 0;
  });
  Bytes bytes = reader.read(0, kHeaderBytes);
  put(bytes, 4, 4, kHeaderBytes);
  append_directory(bytes, reader, std::move(entries), 0);
  return Exif(bytes);
}

Orientation Exif::orientation() const {
  const Reader reader(bytes_);
  const std::optional<Entry> entry = reader.find_number(reader.first_directory(), kOrientation);
  return orientation_from_tag(entry ? static_cast<int>(entry->value) : 0);
}

std::optional<std::string> Exif::text(std::uint16_t tag) const {
  const Reader reader(bytes_);
  const std::optional<Entry> entry = reader.find(reader.first_directory(), tag);
  if (!entry || entry->type != kAscii) return std::nullopt;
  const Bytes value = reader.value_of(*entry);
  return std::string(value.begin(), value.end());
}

std::optional<std::uint32_t> Exif::directory(std::uint16_t tag) const {
  const Reader reader(bytes_);
  const std::optional<Entry> entry = reader.find_number(reader.first_directory(), tag);
  if (!entry || reader.entries(entry->value).empty()) return std::nullopt;
  return entry->value;
}

void Exif::mark_upright() {
  const Reader reader(bytes_);
  if (const auto entry = reader.find_number(reader.first_directory(), kOrientation)) {
    set_number(bytes_, *entry, static_cast<int>(Orientation::top_left));
  }
}

void Exif::describe(Size size) {
  erase_thumbnail();
  const Reader reader(bytes_);
  const auto update = [&](std::uint32_t in, std::uint16_t tag, int length) {
    if (const auto entry = reader.find_number(in, tag)) set_number(bytes_, *entry, length);
  };
  update(reader.first_directory(), kImageWidth, size.width);
  update(reader.first_directory(), kImageLength, size.height);
  update(directory(kExifDirectory).value_or(0), kPixelsAcross, size.width);
  update(directory(kExifDirectory).value_or(0), kPixelsDown, size.height);
}

/// The second directory is the thumbnail's.
void Exif::erase_thumbnail() {
  const Reader reader(bytes_);
  const std::uint64_t first = reader.first_directory();
  const std::uint64_t link = first + 2 + reader.number_at(first, 2) * kEntryBytes;
  const std::uint32_t second = reader.number_at(link, kFieldBytes);
  if (second == 0) return;
  put(bytes_, link, kFieldBytes, 0);
  for (const auto& [offset_tag, bytes_tag] :
       {std::pair{kJpegOffset, kJpegBytes}, {kStripOffset, kStripBytes}}) {
    const std::optional<Entry> offset = reader.find_number(second, offset_tag);
    const std::optional<Entry> length = reader.find_number(second, bytes_tag);
    if (!offset || !length || offset->value <= link || offset->value >= bytes_.size()) continue;
    const std::span rest = std::span(bytes_).subspan(offset->value);
    std::ranges::fill(rest.first(std::min<std::size_t>(length->value, rest.size())), 0);
    if (std::ranges::max(rest) == 0) bytes_.resize(offset->value);
  }
}

}  // namespace pixact::io
