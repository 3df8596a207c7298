// Calls of every operation, made from the headers' examples, for `pixact selftest` and the tests.
#pragma once

#include <functional>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "cli/operation.h"

namespace pixact::cli {

inline constexpr Size kExampleSize{451, 303};  // Odd, and several tiles each way.

/// Finite floats, since NaNs may differ in their bits. As coordinates they straddle the image.
Image noise(const Shape& shape, std::minstd_rand& random);

/// An operation with its example's arguments, and perhaps some more.
class Example {
 public:
  /// `index` is below `operation_count()`.
  Example(std::size_t index, std::string more_flags);
  ~Example();

  [[nodiscard]] const Operation::Facts& facts() const { return operation_->facts; }
  [[nodiscard]] const std::string& more_flags() const { return more_flags_; }

  /// No more flags, and then each value of each enum.
  [[nodiscard]] std::vector<std::string> variations() const;

  /// Takes the images besides the input from `image_of`, in order. They must outlast the runs.
  void set_arguments(const Shape& input, const std::function<ConstView(const Shape&)>& image_of);

  /// Any number of threads may run it at once.
  [[nodiscard]] const Operation& operation() const { return *operation_; }

 private:
  std::string more_flags_;
  std::unique_ptr<Operation> operation_;
  std::unique_ptr<CLI::App> parser_;
  Arguments arguments_;
};

std::size_t operation_count();

/// Gives `visit` each case of an operation, and returns their number.
int for_each_case(std::size_t index,
                  const std::function<void(std::unique_ptr<Example>, const Shape& input)>& visit);

}  // namespace pixact::cli
