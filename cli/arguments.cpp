#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <climits>
#include <cmath>
#include <format>

#include "cli/operation.h"

namespace pixact::cli {

std::vector<double> parse_numbers(const std::string& flag, const std::string& text) {
  constexpr std::string_view kSpace = " \t\r\n[]()";
  constexpr std::string_view kSeparators = " \t\r\n[](),;";
  std::vector<double> numbers;
  for (std::size_t end = 0; text.find_first_not_of(kSeparators, end) != std::string::npos;) {
    std::size_t start = text.find_first_not_of(kSpace, end);
    if (!numbers.empty() && (text[start] == ',' || text[start] == ';')) {
      start = text.find_first_not_of(kSpace, start + 1);
    }
    end = std::min(text.find_first_of(kSeparators, start), text.size());
    if (end == start) throw CLI::ValidationError(flag, "a number is missing in '" + text + "'");
    const char* last = text.data() + end;
    const auto [stop, error] =
        std::from_chars(&text[start] + (text[start] == '+' ? 1 : 0), last, numbers.emplace_back());
    if (error != std::errc{} || stop != last) {
      throw CLI::ValidationError(flag, "'" + text.substr(start, end - start) + "' is not a number");
    }
  }
  if (numbers.empty()) throw CLI::ValidationError(flag, "needs a number");
  return numbers;
}

namespace {

std::vector<double> parse_numbers(const std::string& flag, const std::string& text,
                                  std::size_t count) {
  std::vector<double> numbers = cli::parse_numbers(flag, text);
  if (numbers.size() != count) {
    throw CLI::ValidationError(flag,
                               std::format("needs {} number(s), not {}", count, numbers.size()));
  }
  return numbers;
}

/// The shape of numbers whose rows end in semicolons, brackets or new lines.
Size shape_of_rows(const std::string& flag, std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == ']' || c == '\n'; }, ';');
  Size shape;
  for (const std::string& row : CLI::detail::split(text, ';')) {
    const std::size_t first = row.find_first_not_of(" \t\r[(),");
    if (first == std::string::npos) continue;
    const auto width = static_cast<int>(cli::parse_numbers(flag, row.substr(first)).size());
    if (shape.height++ > 0 && width != shape.width) {
      throw CLI::ValidationError(flag, "its rows differ in length");
    }
    shape.width = width;
  }
  return shape;
}

void check_one_list(const std::string& flag, const std::string& text) {
  const Size shape = shape_of_rows(flag, text);
  if (shape.width == 1 || shape.height == 1) return;
  throw CLI::ValidationError(flag, "takes one row or column; convolve takes a kernel of several");
}

template <class Integer>
Integer whole_number(const std::string& flag, double number, Integer lowest, Integer highest) {
  if (!(number >= static_cast<double>(lowest) && number <= static_cast<double>(highest)) ||
      number != std::floor(number)) {
    throw CLI::ValidationError(
        flag, std::format("{} is not a whole number from {} to {}", number, lowest, highest));
  }
  return static_cast<Integer>(number);
}

}  // namespace

void Arguments::make_required(CLI::Option* option) { option->required()->default_str(""); }

CLI::Option* Arguments::add_text(const std::string& flag, const std::string& form,
                                 const std::string& doc,
                                 const std::function<void(const std::string&)>& parse) {
  return command_.add_option_function<std::string>(flag, parse, doc)->type_name(form);
}

CLI::Option* Arguments::add_enum(const std::string& flag, std::span<const Choice> choices,
                                 int initial, const std::string& doc,
                                 const std::function<void(int)>& set) {
  enums_.push_back({flag, choices});
  std::vector<std::string> names;
  std::string help = doc;
  for (const Choice& choice : choices) {
    names.emplace_back(choice.name);
    help += std::format("\n{}: {}", choice.name, choice.doc);
  }
  const auto parse = [choices, set](const std::string& name) {
    set(std::ranges::find(choices, name, &Choice::name)->value);
  };
  return add_text(flag, "NAME", help, parse)
      ->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
      ->default_str(std::string(std::ranges::find(choices, initial, &Choice::value)->name));
}

CLI::Option* Arguments::add(const std::string& flag, std::span<double> numbers,
                            const std::string& doc) {
  return add_text(flag, std::format("{} NUMBERS", numbers.size()), doc,
                  [=](const std::string& text) {
                    std::ranges::copy(parse_numbers(flag, text, numbers.size()), numbers.begin());
                  });
}

CLI::Option* Arguments::add(const std::string& flag, std::vector<double>& numbers,
                            const std::string& doc) {
  return add_text(flag, "NUMBERS", doc, [flag, &numbers](const std::string& text) {
    numbers = parse_numbers(flag, text);
  });
}

CLI::Option* Arguments::add(const std::string& flag, double& number, const std::string& doc) {
  return add(flag, std::span(&number, 1), doc)
      ->type_name("NUMBER")
      ->default_str(std::format("{}", number));
}

CLI::Option* Arguments::add(const std::string& flag, int& number, const std::string& doc) {
  const auto parse = [flag, &number](const std::string& text) {
    number = whole_number(flag, parse_numbers(flag, text, 1)[0], INT_MIN, INT_MAX);
  };
  return add_text(flag, "INTEGER", doc, parse)->default_str(std::to_string(number));
}

CLI::Option* Arguments::add(const std::string& flag, std::int64_t& number, const std::string& doc) {
  const auto parse = [flag, &number](const std::string& text) {
    constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
    number = whole_number(flag, parse_numbers(flag, text, 1)[0], -kLargestExact, kLargestExact);
  };
  return add_text(flag, "INTEGER", doc, parse)->default_str(std::to_string(number));
}

CLI::Option* Arguments::add(const std::string& flag, bool& is_set, const std::string& doc) {
  return command_.add_flag(flag, is_set, doc);
}

CLI::Option* Arguments::add(const std::string& flag, Values& values, const std::string& doc) {
  const auto parse = [&command = command_, flag, &values](const std::string& text) {
    values = Values(parse_numbers(flag, text));
    if (flag == "--across" || flag == "--down") check_one_list(flag, text);
    if (flag != "--kernel") return;
    const Size shape = shape_of_rows(flag, text);
    CLI::Option* window = command.get_option("--window");  // It is parsed after this.
    if (shape.height > 1 && window->empty()) {
      window->add_result(std::format("{}x{}", shape.width, shape.height));
    }
  };
  return add_text(flag, "NUMBERS", doc, parse)->default_str(std::format("{}", values[0]));
}

CLI::Option* Arguments::add(const std::string& flag, Point& point, const std::string& doc) {
  return add_text(flag, "X,Y", doc, [flag, &point](const std::string& text) {
    const std::vector<double> numbers = parse_numbers(flag, text, 2);
    point = {whole_number(flag, numbers[0], -kMaxSide, kMaxSide),
             whole_number(flag, numbers[1], -kMaxSide, kMaxSide)};
  });
}

CLI::Option* Arguments::add(const std::string& flag, Size& size, const std::string& doc) {
  // One number is a square, but for a result's size it could as well mean the longer side.
  const bool may_be_square = flag != "--size" || command_.get_name() == "thumbnail";
  return add_text(flag, "WIDTHxHEIGHT", doc, [may_be_square, flag, &size](std::string text) {
    std::ranges::replace_if(text, [](char c) { return c == 'x' || c == 'X'; }, ',');
    if (may_be_square && cli::parse_numbers(flag, text).size() == 1) text += "," + text;
    const std::vector<double> numbers = parse_numbers(flag, text, 2);
    size = {whole_number(flag, numbers[0], 1, kMaxSide),
            whole_number(flag, numbers[1], 1, kMaxSide)};
  });
}

CLI::Option* Arguments::add(const std::string& flag, ChannelSet& channels, const std::string& doc) {
  return add_text(flag, "0,1,...", doc, [this, flag, &channels](const std::string& text) {
    for (const double channel : parse_numbers(flag, text)) {
      channels |= ChannelSet{1} << whole_number(flag, channel, 0, 31);
    }
    if (flag == "--keep-channels") kept_channels_ = channels;
  });
}

CLI::Option* Arguments::add(const std::string& flag, ConstView& view, const std::string& doc) {
  return add_text(flag, "FILE", doc,
                  [this, &view](const std::string& name) { images_.push_back({&view, name}); });
}

}  // namespace pixact::cli
