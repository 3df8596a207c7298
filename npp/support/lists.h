// Lists of structs, such as a batch's descriptors, which may lie on the host or on a GPU.
#pragma once

#include <pixact/copy.h>
#include <pixact/gpu.h>

#include <cstdint>
#include <vector>

#include "support/failure.h"

namespace pixact::npp {

/// The list as one row of bytes.
template <class Entry>
View bytes_of(const char* name, const Entry* list, std::size_t count) {
  require_pointer(list, name);
  require(reinterpret_cast<std::uintptr_t>(list) % alignof(Entry) == 0, NPP_ALIGNMENT_ERROR, name,
          "is not aligned for its entries");
  require(count <= kMaxSide / sizeof(Entry), NPP_SIZE_ERROR, name,
          "has a length that is negative or too large");
  const Location place = locate(list);
  const Memory memory = place.memory == Memory::host ? Memory::host : Memory::device;
  const int bytes = static_cast<int>(count * sizeof(Entry));
  return {const_cast<Entry*>(list), bytes, 1, bytes, SampleType::u8, 1, memory, place.gpu};
}

/// A list on a GPU is read once the stream's earlier work, which may write it, is done.
template <class Entry>
std::vector<Entry> fetch_list(const char* name, const Entry* list, std::size_t count,
                              Stream stream) {
  const View from = bytes_of(name, list, count);
  std::vector<Entry> entries(count);
  copy(from, View{entries.data(), from.width, 1, from.width}, {}, stream);
  return entries;
}

/// Fills `list`, which may be empty, from the first entries.
template <class Entry>
void store_list(const std::vector<Entry>& entries, const View& list, Stream stream) {
  if (!list.empty()) copy(ConstView{entries.data(), list.width, 1, list.width}, list, {}, stream);
}

}  // namespace pixact::npp
