// The pixact command. It exits with 0 on success, 2 for a wrong command line and 1 otherwise.
#include <pixact/compiler.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>
#include <format>
#include <iostream>

#include "cli/commands.h"
#include "cli/common_flags.h"
#include "cli/race.h"
#include "cli/stage.h"
#include "derived/operations.h"

namespace pixact::cli {

std::vector<std::unique_ptr<Operation>> image_operations() {
  std::vector<std::unique_ptr<Operation>> operations = all_operations();
  std::erase_if(operations, [](const auto& operation) { return !operation->facts.is_command; });
  operations.push_back(make_warp());
  operations.push_back(make_thumbnail());
  return operations;
}

void add_info(CLI::App& app) {
  CLI::App* command = app.add_subcommand("info", "Describes the back ends, or image files.");
  const auto files = std::make_shared<std::vector<std::string>>();
  command->add_option("files", *files, "Images to describe.")->type_name("");
  command->callback([files] {
    for (const std::string& file : *files) {
      std::cout << std::format("{}: {}\n", file, describe_image(read_image(file)));
    }
    if (!files->empty()) return;
    const std::string architectures = gpu_architectures();
    std::cout << std::format("pixact {}\nSIMD targets: {}\nGPU code: {}\n{}\n", version(),
                             CLI::detail::join(simd_targets(), ", "),
                             architectures.empty() ? "none in this build" : architectures,
                             describe_cpu());
    if (gpu_count() == 0) std::cout << "no GPU\n";
    if (gpu_count() > 0) {
      std::cout << (kernel_compiler().empty() ? "no NVRTC" : kernel_compiler()) << '\n';
    }
    for (int gpu = 0; gpu < gpu_count(); ++gpu) std::cout << describe_gpu(gpu) << '\n';
  });
}

namespace {

/// Declaring every operation's flags would take a third of a short command's time. So given the
/// name of a command, this leaves out the other operations.
void add_commands(CLI::App& app, std::string_view wanted) {
  add_operation(app, make_warp());
  add_operation(app, make_thumbnail());
  add_run(app);
  add_histogram(app);
  add_surface(app);
  add_view(app);
  add_compare(app);
  add_label(app);
  add_convert(app);
  add_yuv(app);
  add_info(app);
  add_selftest(app);
  const bool wants_all = wanted.empty() || wanted.starts_with('-');
  for (auto& operation : all_operations()) {
    if (!operation->facts.is_command || !(wants_all || operation->facts.name == wanted)) continue;
    add_operation(app, std::move(operation))->group("OPERATIONS OF THE LIBRARY");
  }
}

int run(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", std::string("pixact ") + version());
  app.require_subcommand(0, 1);
  add_commands(app, argc > 1 ? argv[1] : "");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ExtrasError&) {
    if (app.remaining().empty()) throw;  // They are a command's, which the message names.
    throw CLI::ValidationError(
        std::format("there is no command or flag '{}'", app.remaining().front()));
  }
  if (!app.get_subcommands().empty()) return 0;
  std::cerr << app.help();
  return 2;
}

int run_and_report(CLI::App& app, int argc, char** argv) {
  try {
    const int status = run(app, argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("could not write to standard output");
    return status;
  } catch (const CLI::ParseError& error) {
    std::cerr << "pixact: " << error.what() << " (see --help)\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "pixact: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace
}  // namespace pixact::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if memory runs out.
  std::signal(SIGXFSZ, SIG_IGN);   // Past a file size limit, fail the write instead of dying in it.
  CLI::App app("Exact image operations, with the same bits on CPU and GPU.", "pixact");
  const int status = pixact::cli::run_and_report(app, argc, argv);
  if (pixact::cli::race_left_threads()) std::_Exit(status);
  return status;
}
