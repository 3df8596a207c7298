// What the derived commands are made of: an operation with its arguments, and how they are parsed.
#pragma once

#include <pixact/copy.h>
#include <pixact/cpu.h>
#include <pixact/error.h>
#include <pixact/gpu.h>
#include <pixact/image.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace pixact {

/// A value of an enum. `choices_of(Enum)` lists them.
struct Choice {
  std::string_view name;
  int value;
  std::string_view doc;
};

}  // namespace pixact

namespace pixact::cli {

/// Numbers between commas, semicolons or spaces; brackets, as Python prints them, are ignored.
std::vector<double> parse_numbers(const std::string& flag, const std::string& text);

/// Ties variables to a command's flags.
class Arguments {
 public:
  /// An image besides the input. Parsing gives its name; the caller must then set the view.
  struct ImageArgument {
    ConstView* view;
    std::string name;
  };
  struct EnumArgument {
    std::string flag;
    std::span<const Choice> choices;
  };

  explicit Arguments(CLI::App& command) : command_(command) {}

  template <class T>
  CLI::Option* optional(const std::string& flag, T& variable, const std::string& doc) {
    if constexpr (std::is_enum_v<T>) {
      return add_enum(flag, choices_of(variable), static_cast<int>(variable), doc,
                      [&variable](int value) { variable = static_cast<T>(value); });
    } else {
      return add(flag, variable, doc);
    }
  }

  template <class T>
  void required(const std::string& flag, T& variable, const std::string& doc) {
    make_required(optional(flag, variable, doc));
  }

  [[nodiscard]] const std::vector<ImageArgument>& images() const { return images_; }
  [[nodiscard]] const std::vector<EnumArgument>& enums() const { return enums_; }
  /// What --keep-channels names.
  [[nodiscard]] ChannelSet kept_channels() const { return kept_channels_; }

 private:
  static void make_required(CLI::Option* option);
  CLI::Option* add_enum(const std::string& flag, std::span<const Choice> choices, int initial,
                        const std::string& doc, const std::function<void(int)>& set);
  CLI::Option* add(const std::string& flag, std::span<double> numbers, const std::string& doc);
  CLI::Option* add(const std::string& flag, std::vector<double>& numbers, const std::string& doc);
  CLI::Option* add(const std::string& flag, double& number, const std::string& doc);
  CLI::Option* add(const std::string& flag, int& number, const std::string& doc);
  CLI::Option* add(const std::string& flag, std::int64_t& number, const std::string& doc);
  CLI::Option* add(const std::string& flag, bool& is_set, const std::string& doc);
  CLI::Option* add(const std::string& flag, Values& values, const std::string& doc);
  CLI::Option* add(const std::string& flag, Point& point, const std::string& doc);
  CLI::Option* add(const std::string& flag, Size& size, const std::string& doc);
  CLI::Option* add(const std::string& flag, ChannelSet& channels, const std::string& doc);
  CLI::Option* add(const std::string& flag, ConstView& view, const std::string& doc);
  CLI::Option* add_text(const std::string& flag, const std::string& form, const std::string& doc,
                        const std::function<void(const std::string&)>& parse);

  CLI::App& command_;
  std::vector<ImageArgument> images_;
  std::vector<EnumArgument> enums_;
  ChannelSet kept_channels_ = 0;
};

/// An operation on an input image, with the values of its other arguments.
class Operation {
 public:
  struct Facts {
    std::string name;
    std::string summary;
    std::string example;  ///< Flags that make a valid call. An image is named by its sample type.
    std::vector<SampleType> types;
    std::vector<int> channel_counts;
    bool has_source;   ///< If not, the operation changes a copy of the input.
    bool any_size;     ///< Whether the output's size is the user's to choose.
    bool is_command;   ///< Whether it is offered as `pixact NAME INPUT OUTPUT`.
    bool averages;     ///< Whether a result's pixel is a weighted mean of the input's.
    bool keeps_alpha;  ///< Whether it is meant for colours, and would make nonsense of alpha.
  };

  explicit Operation(Facts known) : facts(std::move(known)) {}
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  virtual void declare_parameters(Arguments& arguments) = 0;
  virtual void declare_options(Arguments& arguments) = 0;
  [[nodiscard]] virtual std::vector<Shape> result_shapes(const ConstView& source) const = 0;
  /// If the operation only shrinks its input to fit in a box, which a decoder can start on.
  [[nodiscard]] virtual std::optional<Size> thumbnail_box() const { return std::nullopt; }
  /// The value of output pixels that the operation leaves untouched.
  [[nodiscard]] virtual Values background() const = 0;
  virtual void run(const ConstView& source, std::span<const View> results, Stream stream) const = 0;

  Facts facts;
};

}  // namespace pixact::cli
