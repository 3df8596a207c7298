// `--device auto` for one image. Most operations are over on the CPU before CUDA could have
// started, and no table of costs would hold for every processor. But both back ends give the same
// bits, so the likelier one starts, the other joins if that is slow, and the first result serves.
#pragma once

#include <pixact/image.h>

#include <chrono>
#include <functional>

namespace pixact::cli {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct Timed {
  Image image;
  Milliseconds time{};
};

/// Returns the first result, or throws what the CPU does; a GPU that fails only drops out.
/// `expected_on_cpu` is at most 0 if it is not known.
///
/// The loser cannot be stopped, so what the functions use must last until the process ends.
Timed race(std::function<Timed()> on_cpu, std::function<Timed()> on_gpu,
           Milliseconds expected_on_cpu);

/// Whether a loser may still be running. The process must then end without running destructors.
bool race_left_threads();

}  // namespace pixact::cli
