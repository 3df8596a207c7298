// Runs an operation from an input file to an output file.
#include <CLI/CLI.hpp>
#include <chrono>
#include <cmath>
#include <format>
#include <iostream>
#include <utility>

#include "cli/commands.h"
#include "cli/common_flags.h"
#include "cli/race.h"
#include "cli/stage.h"

namespace pixact::cli {
namespace {

class OperationCommand {
 public:
  OperationCommand(CLI::App& command, std::unique_ptr<Operation> operation)
      : stage_(command, std::move(operation)) {
    files_.declare(command);
    device_.declare(command);
    command.add_flag("-v,--verbose", verbose_, "Print the back end and the operation's time.");
  }

  void run() {
    stage_.prepare(device_);
    Picture picture = stage_.read(files_.input, files_.read_options);
    input_ = std::move(picture.image);
    has_alpha_ = picture.has_alpha;
    const auto in_place = [this] { return work_on(input_); };
    const auto on_gpu = [this] {
      Image copy = clone(input_, Memory::device, 0);
      return work_on(copy);
    };
    const bool races = device_.automatic && stage_.runs_anywhere() && !gpu_architectures().empty();
    auto [output, time] = races ? race(in_place, on_gpu, expected_on_cpu()) : in_place();

    const ConstView made = picture.image = std::move(output);
    files_.write(files_.output, std::move(picture));
    if (verbose_) {
      std::cout << std::format(
          "{}: {}; made on {} in {:.2f} ms\n", files_.output, describe_image(made),
          made.memory == Memory::device ? describe_gpu(made.gpu) : describe_cpu(), time.count());
    }
  }

 private:
  [[nodiscard]] Timed work_on(Image& input) const {
    const ConstView source = input;
    const auto wait = [&] {
      if (source.memory == Memory::device) synchronize({}, source.gpu);
      return std::chrono::steady_clock::now();
    };
    Image output = stage_.make_output(input, files_.output, files_.read_options.max_bytes);
    const auto start = wait();
    stage_.run(source, output, has_alpha_);
    return {std::move(output), wait() - start};
  }

  /// The time on a copy of the input's middle, or 0 if that is not a small part of the same job.
  [[nodiscard]] Milliseconds time_of_middle(Size size) const try {
    const ConstView whole = input_;
    const ConstView middle =
        whole.region({(whole.width - size.width) / 2, (whole.height - size.height) / 2, size.width,
                      size.height});
    if (!stage_.keeps_size(whole) || !stage_.keeps_size(middle)) return {};
    Image sample = clone(middle, Memory::host);
    return work_on(sample).time;
  } catch (const Error&) {
    return {};  // If the whole input is refused too, that is reported.
  }

  /// Extrapolates from two samples, whose difference is free of fixed costs. They add about 2% to
  /// the work.
  [[nodiscard]] Milliseconds expected_on_cpu() const {
    const int threads = thread_count();
    const int divisor = static_cast<int>(std::sqrt(256.0 * threads));
    const Size small{input_.width() / divisor, input_.height() / divisor};
    if (small.width == 0 || small.height == 0) return {};
    set_thread_count(1);  // So small an image would leave threads idle.
    const Milliseconds once = time_of_middle(small);
    const Milliseconds four_times = time_of_middle({2 * small.width, 2 * small.height});
    set_thread_count(threads);
    return (four_times - once) / 3 * divisor * divisor / threads;
  }

  Stage stage_;
  FileFlags files_;
  DeviceFlags device_;
  bool verbose_ = false;
  Image input_;  // Here, since the loser of a race goes on reading it.
  bool has_alpha_ = false;
};

}  // namespace

CLI::App* add_operation(CLI::App& app, std::unique_ptr<Operation> operation) {
  CLI::App* command = app.add_subcommand(operation->facts.name, operation->facts.summary);
  const auto state = std::make_shared<OperationCommand>(*command, std::move(operation));
  return command->callback([state] { state->run(); });
}

}  // namespace pixact::cli
