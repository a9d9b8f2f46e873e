#pragma once

#include <vector>

#include "runtime/buffer.h"

namespace tsgn {

template <class T>
struct HugePageAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard library's name

  T* allocate(size_t count) { return static_cast<T*>(allocateBytes(count * kElementBytes)); }
  void deallocate(T* data, size_t count) noexcept {
    freeBytes(static_cast<void*>(data), count * kElementBytes);
  }
  bool operator==(const HugePageAllocator&) const = default;

 private:
  static constexpr size_t kElementBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
};

// A vector for millions of elements that are read in random order. With 4 KiB pages, most of those
// reads would miss the TLB.
template <class T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace tsgn
