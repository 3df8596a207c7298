// How calls fail. A call does its whole job or throws; bad arguments leave its outputs untouched.
#pragma once

#include <pixact/api.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace pixact {

/// The kind of a failure.
enum class ErrorCode : std::int32_t {
  invalid_argument = 1,  ///< An argument is wrong. The message names it.
  unsupported = 2,       ///< The request is well formed, but pixact does not implement it.
  out_of_memory = 3,     ///< Host or GPU memory ran out. Later calls can succeed.
  no_gpu = 4,            ///< A GPU is needed and none can be used.
  no_gpu_code = 5,       ///< This build holds no code that the GPU can run.
  cuda = 6,              ///< CUDA reported another failure.
  io = 7,                ///< A file could not be opened, read or written.
  bad_file = 8,          ///< A file is damaged or is not an image.
  internal = 9,          ///< A fault in pixact.
};

/// What calls throw, besides std::bad_alloc. `what()` names the argument and the cause.
class PIXACT_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace pixact
