// The extent of a CUDA allocation, for layers that are given bare pointers.
#pragma once

#include <pixact/api.h>

#include <cstdint>
#include <optional>

namespace pixact {

struct Allocation {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// The device, managed or pinned allocation that holds an address. Of memory that is mapped piece
/// by piece, it is the whole reserved range. Like `locate`, this never starts CUDA.
[[nodiscard]] PIXACT_API std::optional<Allocation> allocation_of(const void* address);

}  // namespace pixact
