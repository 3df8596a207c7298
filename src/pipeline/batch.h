// A pipeline bound to its inputs, and how its stages are shared out between passes.
#pragma once

#include <algorithm>
#include <deque>
#include <memory_resource>
#include <span>
#include <string>
#include <vector>

#include "pipeline/step.h"

namespace pixact::pipeline {

/// What runs the passes.
enum class Fuser {
  none,  ///< Each stage is a call of its own.
  cpu,
  gpu,
};

// How a stage stands to the one before it.
inline constexpr char kAlone = 'a';   ///< It is a call of its own.
inline constexpr char kStarts = 's';  ///< It starts a pass.
inline constexpr char kJoins = 'j';   ///< It is part of the same pass.

inline std::size_t end_of_pass(const std::string& marks, std::size_t begin) {
  return std::min(marks.find_first_not_of(kJoins, begin + 1), marks.size());
}

class Batch {
 public:
  /// Checks all that can be known without running. With `stores`, each chain ends with a copy.
  Batch(std::span<const Stage> stages, std::span<const PipelineInput> inputs, bool stores);

  [[nodiscard]] std::size_t size() const { return inputs_.size(); }
  [[nodiscard]] std::span<const Bound* const> chain(std::size_t image) const {
    return std::span(chains_).subspan(image * length_, length_);
  }
  /// The leading stages, whose result is the same for inputs that share their planes.
  [[nodiscard]] std::size_t common_stages() const { return common_stages_; }

  /// For each image, a mark for each stage.
  [[nodiscard]] std::vector<std::string> marks(Fuser fuser) const;

  /// Rethrows the error that is being handled, and says where it arose.
  [[noreturn]] void blame(std::size_t image, const Stage* stage) const;

 private:
  Bound& add_bound();
  void bind_chain(std::size_t image, bool stores);
  [[nodiscard]] bool is_worth_sharing(std::size_t begin, std::size_t end, Fuser fuser) const;

  std::span<const Stage> stages_;
  std::span<const PipelineInput> inputs_;
  std::size_t length_;
  std::size_t common_stages_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::deque<Bound> bound_{&memory_};  // Neighbouring images share those that are equal.
  std::vector<const Bound*> chains_;
};

bool is_same_image(const ConstView& a, const ConstView& b);
bool share_planes(const PipelineInput& a, const PipelineInput& b);

/// Runs a batch, from inputs that are aligned and lie apart from the targets. `memory` is where
/// the results between passes go.
void run_passes(const Batch& batch, std::span<const PipelineInput> inputs,
                std::span<const Target> targets, Fuser fuser, Memory memory, Stream stream);

}  // namespace pixact::pipeline
