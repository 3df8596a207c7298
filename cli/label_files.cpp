#include "cli/label_files.h"

#include <pixact/error.h>
#include <pixact/io.h>
#include <pixact/label.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <format>
#include <span>

#include "derived/operations.h"
#include "src/core/sample.h"

namespace pixact::cli {
namespace {

/// An image of one `To` for each pixel of `From`s.
template <class From, class To, class Convert>
Image converted(const ConstView& image, SampleType type, const Convert& convert) {
  Image result(image.size(), type);
  for (int y = 0; y < image.height; ++y) {
    const From* pixel = image.row<From>(y);
    for (To& sample : std::span(result.view().row<To>(y), image.width)) {
      sample = convert(pixel);
      pixel += image.channels;
    }
  }
  return result;
}

template <class T>
bool is_hidden(const T* pixel, int channels) {
  return channels % 2 == 0 && pixel[channels - 1] == 0;
}

/// A number for each colour.
template <class T>
Image classes_of(const ConstView& image) {
  if constexpr (std::is_integral_v<T> && sizeof(T) <= 2) {
    return converted<T, std::uint64_t>(image, SampleType::u64, [&](const T* pixel) {
      std::uint64_t colour = 0;
      if (!is_hidden(pixel, image.channels)) std::memcpy(&colour, pixel, 3 * sizeof(T));
      return colour;
    });
  } else {
    return converted<T, T>(image, image.type, [&](const T* pixel) -> T {
      if (is_hidden(pixel, image.channels)) return 0;
      if (pixel[0] == pixel[1] && pixel[1] == pixel[2]) return pixel[0];
      throw Error(ErrorCode::unsupported,
                  std::format("the input has colours of {}; give --threshold or --channel",
                              name_of(image.type)));
    });
  }
}

Image luma_of(const ConstView& image) {
  if (sample_bytes(image.type) > 2 && image.type != SampleType::f32) {  // `to_grey` has no wider.
    Image floats(image.size(), SampleType::f32, image.channels);
    cast(image, floats, SampleType::f32);
    return luma_of(floats);
  }
  Image luma(image.size(), image.type);
  to_grey(image, luma);
  if (image.channels == 4) {
    const Image hidden = visit_bits(image.type, [&]<class T>() {
      return converted<T, std::uint8_t>(image, SampleType::u8,
                                        [](const T* pixel) { return is_hidden(pixel, 4); });
    });
    fill(luma, 0, {.mask = hidden});
  }
  return luma;
}

}  // namespace

Image one_channel_of(Image image, std::optional<int> channel, bool keeps_colours_apart) {
  const int channels = image.channels();
  if (channel ? *channel < 0 || *channel >= channels : channels > 4) {
    throw Error(ErrorCode::invalid_argument,
                std::format("the input has {} channel(s); give a --channel from 0 to {}", channels,
                            channels - 1));
  }
  if (channels == 1) return image;
  return visit_type(image.type(), [&]<class T>() -> Image {
    if constexpr (std::is_arithmetic_v<T>) {
      if (!channel && channels >= 3)
        return keeps_colours_apart ? classes_of<T>(image) : luma_of(image);
      return converted<T, T>(image, image.type(), [&](const T* pixel) -> T {
        return channel || !is_hidden(pixel, channels) ? pixel[channel.value_or(0)] : 0;
      });
    } else {
      throw Error(ErrorCode::unsupported, "an input of f16 cannot be labelled");
    }
  });
}

SampleType label_type_of(const std::filesystem::path& file, Size size) {
  for (const SampleType type : {label_type(size), SampleType::u16}) {
    try {
      check_writable(file, size, type, 1);
      return type;
    } catch (const Error&) {
      if (type == SampleType::u16) break;
    }
  }
  throw Error(ErrorCode::invalid_argument,
              std::format("{}: labels need a .tif, or a .png or .pgm if there are at most 65535; "
                          "--preview writes a picture to look at",
                          file.string()));
}

Image narrowed(const ConstView& labels) {
  return converted<std::uint32_t, std::uint16_t>(labels, SampleType::u16,
                                                 [](const std::uint32_t* label) { return *label; });
}

std::string csv_of(const ConstView& table) {
  constexpr int kFirst = static_cast<int>(RegionColumn::sum);
  const std::span<const Choice> columns = choices_of(RegionColumn{});
  const int per_channel = static_cast<int>(columns.size()) - kFirst;
  std::string text = "label";
  for (int column = 0; column < table.width; ++column) {
    text += ',';
    text += columns[column < kFirst ? column : kFirst + (column - kFirst) % per_channel].name;
    if (column >= kFirst && std::cmp_greater(table.width, columns.size())) {
      text += std::format("_{}", (column - kFirst) / per_channel);
    }
  }
  for (int y = 0; y < table.height; ++y) {
    text += '\n' + std::to_string(y + 1);
    for (const double value : std::span(table.row<double>(y), table.width)) {
      // The shortest text that reads back exactly; a whole number such as 100000 has no exponent.
      std::array<char, 32> digits{','};
      char* const first = digits.data() + 1;
      char* const last = digits.data() + digits.size();
      const bool is_whole = std::abs(value) < 1e18 && value == std::trunc(value);
      const auto result = is_whole ? std::to_chars(first, last, static_cast<std::int64_t>(value))
                                   : std::to_chars(first, last, value);
      text.append(digits.data(), result.ptr);
    }
  }
  return text + '\n';
}

}  // namespace pixact::cli
