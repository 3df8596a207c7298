// `pixact run`: a chain of operations over many files. Each thread takes a file from its decoder to
// its encoder, so all steps overlap and no image waits in a queue.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <format>
#include <future>
#include <iostream>

#include "cli/chain.h"
#include "cli/commands.h"
#include "cli/jobs.h"
#include "cli/progress.h"

namespace pixact::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMebibytesPerThread = 256;
constexpr int kImagesPerJob = 2;
/// Images that exceed their share of the memory are tried again with this many times the share.
constexpr int kShareGrowth = 4;

/// Set by SIGINT or SIGTERM. The files in hand are finished, so that no temporary one is left.
std::atomic<int> interruption = 0;

void note_interruption(int signal) {
  interruption = signal;
  std::signal(signal, SIG_DFL);
}

class RunCommand {
 public:
  explicit RunCommand(CLI::App& command) {
    command.add_option("stages", stages_, "Commands without their files, between | signs.")
        ->required()
        ->type_name("");
    command.add_option("inputs", jobs_.inputs, "Image files, and folders of them.")
        ->required()
        ->type_name("");
    command.add_option("-o,--output", jobs_.folder, "The folder for the results; it is made.")
        ->required()
        ->type_name("DIR");
    command.add_option("--format", jobs_.format, "The results' extension; by default the inputs'.")
        ->type_name("png|jpg|tif|...");
    command.add_flag("-r,--recursive", jobs_.recursive, "Take subfolders too, and mirror them.");
    CLI::Option* in_place =
        command.add_flag("--in-place", jobs_.in_place, "Let a result replace its own input.");
    command.add_flag("--skip-existing", jobs_.skip_existing, "Keep results that already exist.")
        ->excludes(in_place);
    command.add_option("--memory", mebibytes_, "For the images in hand; by default 256 a thread.")
        ->check(CLI::Range(1, 1 << 30))
        ->type_name("MIB");
    command.add_flag("-q,--quiet", quiet_, "Print only failures.");
    files_.declare_options(command);
    in_place->excludes("--page");  // The other pages would be lost.
    device_.declare(command);
    files_.declare_jpeg_options(command);
    command.footer(
        "Example: pixact run 'thumbnail --size 256x256 | equalize' photos/ --output small/");
  }

  void run() {
    const auto start = std::chrono::steady_clock::now();
    Chain chain(stages_);
    check_flags();
    chain.prepare(device_);
    const Jobs jobs = plan_jobs(jobs_, chain.files());
    const std::size_t total = jobs.to_do.size() + jobs.failures.size();
    if (total + jobs.existing == 0) {
      throw std::runtime_error(std::string("the folders hold no PNG, JPEG, TIFF or PNM files") +
                               (jobs_.recursive ? "" : "; --recursive looks in subfolders"));
    }
    fs::create_directories(jobs_.folder);

    const auto [written, failed] = run_jobs(chain, jobs, total);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    if (!quiet_) print_summary(jobs, written, time.count());
    if (interruption != 0) std::raise(interruption);
    if (failed > 0) throw std::runtime_error(std::format("{} of {} inputs failed", failed, total));
  }

 private:
  /// Finds, once, what would make every file fail.
  void check_flags() {
    if (jobs_.folder.empty()) throw CLI::ValidationError("--output", "the name is empty");
    if (jobs_.format.starts_with('.')) jobs_.format.erase(0, 1);
    const bool is_plain = jobs_.format.find_first_of("./") == std::string::npos;
    if (!jobs_.format.empty() && !(is_plain && is_named_like_image("image." + jobs_.format))) {
      throw CLI::ValidationError("--format", "'" + jobs_.format + "' is not a format of images");
    }
    if (device_.gpu) describe_gpu(*device_.gpu);
  }

  /// Returns how many succeeded and how many failed.
  [[nodiscard]] std::pair<std::size_t, std::size_t> run_jobs(const Chain& chain, const Jobs& jobs,
                                                             std::size_t total) const {
    Progress progress(total, quiet_);
    for (const std::string& failure : jobs.failures) progress.fail(failure);
    for (const int signal : {SIGINT, SIGTERM}) {
      if (std::signal(signal, note_interruption) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
    const int threads = thread_count();
    const std::int64_t memory = (mebibytes_ > 0 ? mebibytes_ : kMebibytesPerThread * threads) << 20;
    std::vector<Job> waiting = jobs.to_do;
    for (int workers = threads; !waiting.empty(); workers = std::max(workers / kShareGrowth, 1)) {
      workers = static_cast<int>(std::min<std::size_t>(workers, waiting.size()));
      // With a file for every core, sharing out an operation would only add work.
      set_thread_count(workers == threads ? 1 : threads);
      const std::int64_t limit = files_.read_options.max_bytes;
      const std::int64_t share = workers == 1 ? limit : memory / workers / kImagesPerJob;
      waiting =
          run_round({chain, progress, std::min(share, limit), workers == 1}, waiting, workers);
    }
    return {progress.succeeded(), progress.failed()};
  }

  struct Round {
    const Chain& chain;
    Progress& progress;
    std::int64_t max_bytes;  ///< Of one image.
    bool is_last;
  };

  /// Returns the jobs that need more memory.
  [[nodiscard]] std::vector<Job> run_round(const Round& round, const std::vector<Job>& jobs,
                                           int workers) const {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      std::vector<Job> postponed;
      for (std::size_t i = next++; i < jobs.size() && interruption == 0; i = next++) {
        if (!try_job(round, jobs[i])) postponed.push_back(jobs[i]);
      }
      return postponed;
    };
    std::vector<std::future<std::vector<Job>>> results(workers);
    for (auto& result : results) result = std::async(std::launch::async, work);
    std::vector<Job> postponed;
    for (auto& result : results) std::ranges::move(result.get(), std::back_inserter(postponed));
    return postponed;
  }

  /// Returns false if the job should have another try with more memory.
  [[nodiscard]] bool try_job(const Round& round, const Job& job) const {
    std::string context;  // Errors of files name them; those of stages do not.
    try {
      std::optional<Picture> input = read(round, job.input);
      if (!input) return false;
      context = std::format("'{}': ", job.input.string());
      Picture result = round.chain.apply(std::move(*input), round.max_bytes);
      context.clear();
      fs::create_directories(job.output.parent_path());
      files_.write(job.output, std::move(result));
      round.progress.succeed();
    } catch (const CLI::ParseError&) {
      throw;
    } catch (const TooLarge& error) {
      if (!round.is_last) return false;
      round.progress.fail(context + error.what());
    } catch (const std::exception& error) {
      round.progress.fail(context + error.what());
    }
    return true;
  }

  /// Gives nothing if the image may be too large for this round.
  [[nodiscard]] std::optional<Picture> read(const Round& round, const fs::path& path) const {
    // A pipe could not be read a second time.
    if (std::error_code absent; fs::is_other(path, absent)) {
      throw std::runtime_error(std::format("'{}' is not a regular file", path.string()));
    }
    ReadOptions options = files_.read_options;
    options.max_bytes = round.max_bytes;
    try {
      return round.chain.read(path, options);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::unsupported && !round.is_last) return std::nullopt;
      throw;
    }
  }

  void print_summary(const Jobs& jobs, std::size_t written, double seconds) const {
    std::cout << std::format("{} written to {} in {:.1f} s", written, jobs_.folder, seconds);
    if (jobs.existing > 0) std::cout << std::format("; {} existed", jobs.existing);
    if (jobs.other_files > 0) {
      std::cout << std::format("; {} not named like images passed over", jobs.other_files);
    }
    std::cout << '\n' << std::flush;
  }

  std::string stages_;
  JobFlags jobs_;
  FileFlags files_;
  DeviceFlags device_;
  std::int64_t mebibytes_ = 0;
  bool quiet_ = false;
};

}  // namespace

void add_run(CLI::App& app) {
  CLI::App* command = app.add_subcommand("run", "Applies a chain of commands to many files.");
  const auto state = std::make_shared<RunCommand>(*command);
  command->callback([state] { state->run(); });
}

}  // namespace pixact::cli
