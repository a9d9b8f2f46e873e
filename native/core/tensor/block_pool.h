#pragma once

#include <array>

#include "runtime/types.h"

namespace tsgn {

// The allocator of a CPU session's intermediate tensors. ONNX Runtime's arena takes one lock for
// all threads; a pool belongs to one thread at a time.
class BlockPool {
 public:
  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool();

  // During the lifetime of an Activation, `allocate` and `free` on its thread use `pool`. Without
  // one, they use the heap.
  class Activation {
   public:
    explicit Activation(BlockPool& pool);
    Activation(const Activation&) = delete;
    Activation& operator=(const Activation&) = delete;
    ~Activation();
  };

  static void* allocate(size_t bytes);
  static void free(void* data) noexcept;

  [[nodiscard]] size_t getIdleBytes() const { return idleBytes_; }

 private:
  struct Header;

  // Two size classes for each power of two.
  std::array<Header*, 128> freeLists_{};
  size_t idleBytes_ = 0;
};

}  // namespace tsgn
