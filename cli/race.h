// `--device auto` for one image. Most operations are over on the CPU before CUDA could have
// started, and no table of costs would hold for every processor. But both back ends give the same
// bits, so a GPU can join a slow run, and the first result serves.
#pragma once

#include <pixact/image.h>

#include <functional>

namespace pixact::cli {

struct Timed {
  Image image;
  double milliseconds = 0;
};

/// Runs `on_cpu`, and after a head start `on_gpu` too, if there is a GPU. Returns the first result,
/// or throws what the CPU does; a GPU that fails only drops out.
///
/// The loser cannot be stopped, so what the functions use must last until the process ends.
Timed race(std::function<Timed()> on_cpu, std::function<Timed()> on_gpu);

/// Whether a loser may still be running. The process must then end without running destructors.
bool race_left_threads();

}  // namespace pixact::cli
