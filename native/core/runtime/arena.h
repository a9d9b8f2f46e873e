#pragma once

#include <algorithm>
#include <vector>

#include "runtime/buffer.h"

namespace tsgn {

// A bump allocator for arrays that are freed together. A typical graph has a dozen nodes and needs
// thirty arrays, so malloc would cost more than the algorithms. Not thread-safe.
class Arena {
 public:
  // Returns `count` uninitialised elements, valid until `reset` or the arena's destruction.
  template <class T>
  span<T> allocate(size_t count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= kAlignment);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes > freeSpace_.size()) startNextBlock(bytes);
    T* data = reinterpret_cast<T*>(freeSpace_.data());
    freeSpace_ = freeSpace_.subspan(bytes);
    return {data, count};
  }

  template <class T>
  span<T> allocateFilled(size_t count, T value = {}) {
    const span<T> array = allocate<T>(count);
    std::ranges::fill(array, value);
    return array;
  }

  // Invalidates every array, and retains the blocks for reuse.
  void reset() {
    usedBlockCount_ = 0;
    freeSpace_ = {};
  }

 private:
  static constexpr size_t kAlignment = 8;
  static constexpr size_t kFirstBlockBytes = size_t{32} << 10;
  static constexpr size_t kMaxDoublings = 8;

  void startNextBlock(size_t bytes) {
    if (usedBlockCount_ == blocks_.size()) blocks_.emplace_back();
    if (blocks_[usedBlockCount_].size() < bytes) {
      blocks_[usedBlockCount_] = Buffer<std::byte>(
          std::max(bytes, kFirstBlockBytes << std::min(usedBlockCount_, kMaxDoublings)));
    }
    freeSpace_ = blocks_[usedBlockCount_++].view();
  }

  std::vector<Buffer<std::byte>> blocks_;
  size_t usedBlockCount_ = 0;
  span<std::byte> freeSpace_;
};

}  // namespace tsgn
