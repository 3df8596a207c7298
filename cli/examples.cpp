#include "cli/examples.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "derived/operations.h"

namespace pixact::cli {
namespace {

/// An example's image: `same` as the source, its chroma `half` or `half2`, or one channel such as
/// `u8` or `f32:256x1`.
Shape shape_named(const std::string& name, const Shape& source) {
  if (name == "same") return source;
  if (name.starts_with("half")) {
    return {chroma_size(source.size, Subsampling::yuv420), source.type, name == "half2" ? 2 : 1};
  }
  const std::vector<std::string> parts = CLI::detail::split(name, ':');
  const auto types = choices_of(SampleType{});
  Shape shape{kExampleSize, SampleType{std::ranges::find(types, parts[0], &Choice::name)->value}};
  if (parts.size() > 1) {
    const std::vector<std::string> sides = CLI::detail::split(parts[1], 'x');
    shape.size = {std::stoi(sides.at(0)), std::stoi(sides.at(1))};
  }
  return shape;
}

}  // namespace

Image noise(const Shape& shape, std::minstd_rand& random) {
  const SampleType type = shape.type;
  Image image(shape);
  const View view = image;
  const auto generate = [&]<class T>(const auto& next) {
    std::generate_n(view.row<T>(0), view.row_bytes() * view.height / sizeof(T), next);
  };
  std::uniform_real_distribution<double> real(-20, kExampleSize.width + 20);
  if (type == SampleType::f64) {
    generate.operator()<double>([&] { return real(random); });
  } else if (type == SampleType::f32) {
    generate.operator()<float>([&] { return real(random); });
  } else if (type == SampleType::f16) {
    generate.operator()<std::uint16_t>([&] { return random() % 0x6000; });
  } else {
    generate.operator()<std::uint8_t>([&] { return random() >> 8; });
  }
  return image;
}

Example::Example(std::size_t index, std::string more_flags)
    : more_flags_(std::move(more_flags)),
      operation_(std::move(all_operations()[index])),
      parser_(std::make_unique<CLI::App>()),
      arguments_(*parser_) {
  parser_->option_defaults()->take_last();  // A variation may repeat a flag of the example.
  operation_->declare_parameters(arguments_);
  operation_->declare_options(arguments_);
  parser_->parse(operation_->facts.example + more_flags_);
}

Example::~Example() = default;

std::vector<std::string> Example::variations() const {
  std::vector<std::string> all{""};
  for (const Arguments::EnumArgument& argument : arguments_.enums()) {
    for (const Choice& choice : argument.choices) {
      all.push_back(" " + argument.flag + " " + std::string(choice.name));
    }
  }
  return all;
}

void Example::set_arguments(const Shape& input,
                            const std::function<ConstView(const Shape&)>& image_of) {
  for (const Arguments::ImageArgument& argument : arguments_.images()) {
    *argument.view = image_of(shape_named(argument.name, input));
  }
}

std::size_t operation_count() {
  static const std::size_t count = all_operations().size();
  return count;
}

int for_each_case(std::size_t index,
                  const std::function<void(std::unique_ptr<Example>, const Shape& input)>& visit) {
  int cases = 0;
  const Example plain(index, "");
  const std::vector<int>& counts = plain.facts().channel_counts;
  for (const std::string& flags : plain.variations()) {
    // The plain example takes every type, and the variations take turns.
    std::span<const SampleType> types = plain.facts().types;
    if (!flags.empty()) types = types.subspan(cases % types.size(), 1);
    for (const SampleType type : types) {
      visit(std::make_unique<Example>(index, flags),
            {kExampleSize, type, counts[cases++ % counts.size()]});
    }
  }
  return cases;
}

}  // namespace pixact::cli
