// `pixact selftest`: runs every operation's example on each back end, and compares the bytes.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstring>
#include <format>
#include <iostream>
#include <random>

#include "cli/commands.h"
#include "cli/common_flags.h"
#include "cli/examples.h"
#include "derived/operations.h"

namespace pixact::cli {
namespace {

/// A line that says what the image is, and then its bytes.
void write_record(std::ostream& out, std::string_view role, const ConstView& image) {
  out << std::format("{} {} {} {} {}\n", role, image.width, image.height, name_of(image.type),
                     image.channels);
  out.write(static_cast<const char*>(image.data), image.row_bytes() * image.height);
}

/// A SIMD target, or else a GPU.
struct BackEnd {
  std::string simd_target;
  DeviceFlags device;

  [[nodiscard]] std::string name() const {
    return device.gpu ? describe_gpu(*device.gpu) : simd_target;
  }
};

/// With a `record`, which is for the CPU, every image of the call is written to it.
std::vector<Image> results_of(Example& example, const Shape& input, const BackEnd& back_end,
                              std::ostream* record = nullptr) {
  set_simd_target(back_end.simd_target);
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the same input each time.
  const auto make = [&](const Shape& shape) { return back_end.device.place(noise(shape, random)); };
  std::vector<Image> arguments;
  example.set_arguments(
      input, [&](const Shape& shape) -> ConstView { return arguments.emplace_back(make(shape)); });
  const Image source = make(input);
  std::vector<Image> results;
  for (const Shape& shape : example.operation().result_shapes(source))
    results.push_back(make(shape));
  if (record != nullptr) {
    write_record(*record, "source", source);
    for (const Image& image : arguments) write_record(*record, "argument", image);
    for (const Image& result : results) write_record(*record, "before", result);
  }
  example.operation().run(source, std::vector<View>(results.begin(), results.end()), {});
  for (Image& result : results) result = clone(result, Memory::host);
  return results;
}

bool same_bytes(const ConstView& a, const ConstView& b) {
  return std::memcmp(a.data, b.data, a.row_bytes() * a.height) == 0;
}

int report(std::string_view name, int cases, int failures) {
  std::cout << std::format("{:<20}{:>4} cases  {}\n", name, cases,
                           failures == 0 ? "same bytes" : "DIFFERENT")
            << std::flush;
  return failures;
}

/// Returns the number of cases that differ from the best SIMD target's.
int check_operation(std::size_t index, const std::vector<BackEnd>& others) {
  int failures = 0;
  std::string name;
  const int cases = for_each_case(index, [&](std::unique_ptr<Example> example, const Shape& input) {
    name = example->facts().name;
    const std::vector<Image> expected = results_of(*example, input, {});
    for (const BackEnd& other : others) {
      if (std::ranges::equal(expected, results_of(*example, input, other), same_bytes)) continue;
      ++failures;
      std::cout << std::format("{}{} on {} channel(s) of {} differs on {}\n", name,
                               example->more_flags(), input.channels, name_of(input.type),
                               other.name());
    }
  });
  return report(name, cases, failures);
}

/// Writes every case, with the CPU's results, for the tests of a binding to repeat.
void record_cases(std::ostream& out) {
  for (std::size_t index = 0; index < operation_count(); ++index) {
    for_each_case(index, [&](std::unique_ptr<Example> example, const Shape& input) {
      const Operation::Facts& facts = example->facts();
      out << std::format("case {} {}{}\n", facts.name, facts.example, example->more_flags());
      for (const Image& result : results_of(*example, input, {}, &out)) {
        write_record(out, "after", result);
      }
      out << "end\n";
    });
  }
  if (!out.flush()) throw Error(ErrorCode::io, "could not write the cases");
}

/// JPEG encoding is not a derived operation, and has no SIMD targets of ours to compare.
int check_jpeg(const std::vector<BackEnd>& others) {
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the same input each time.
  int cases = 0;
  int failures = 0;
  for (const int channels : {1, 3}) {
    const Image image = noise({kExampleSize, SampleType::u8, channels}, random);
    for (const Choice& choice : choices_of(JpegSubsampling{})) {
      for (const bool optimize : {true, false}) {
        const JpegOptions options{.subsampling = JpegSubsampling{choice.value},
                                  .optimize = optimize};
        const JpegFile expected = encode_jpeg(image, options);
        ++cases;
        for (const BackEnd& other : others) {
          failures +=
              expected != encode_jpeg(other.device.place(clone(image, Memory::host)), options);
        }
      }
    }
  }
  return report("encode-jpeg", cases, failures);
}

/// The GPUs that were asked for, or else the other SIMD targets.
std::vector<BackEnd> back_ends_to_check(const DeviceFlags& device) {
  if (device.gpu) return {{"", device}};
  std::vector<BackEnd> others;
  for (int gpu = 0; device.automatic && gpu < gpu_count(); ++gpu) {
    others.push_back({"", {false, gpu}});
  }
  if (!others.empty()) return others;
  if (device.automatic) std::cout << "There is no GPU to test.\n";
  const std::vector<std::string> targets = simd_targets();
  for (std::size_t i = targets.size() > 1 ? 1 : 0; i < targets.size(); ++i) {
    others.push_back({targets[i], {}});
  }
  return others;
}

}  // namespace

void add_selftest(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("selftest", "Checks every operation on this GPU against the CPU.");
  const auto device = std::make_shared<DeviceFlags>();
  device->declare(*command);
  const CLI::Option* record = command->add_flag(
      "--record",
      "Checks nothing, and writes each case's images to standard output for a binding.");
  command->callback([device, record] {
    if (*record) return record_cases(std::cout);
    const std::vector<BackEnd> others = back_ends_to_check(*device);
    for (const BackEnd& other : others) {
      std::cout << std::format("Comparing {} with {}\n", other.name(), describe_cpu());
    }
    int failures = 0;
    const std::size_t count = operation_count();
    for (std::size_t index = 0; index < count; ++index) failures += check_operation(index, others);
    if (others.front().device.gpu) failures += check_jpeg(others);
    if (failures > 0) throw Error(ErrorCode::internal, std::format("{} cases differ", failures));
  });
}

}  // namespace pixact::cli
