#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "runtime/arena.h"
#include "runtime/task.h"
#include "tensor/cuda_stream.h"

namespace tsgn {

// The contiguous arrays of one or more packed graphs, which may have a copy on one GPU.
class PackedChunk {
 public:
  span<const u32> elements;

  // Tries to copy `elements` to a GPU. Must be called at most once.
  void upload(const SessionOptions& device);

  // Returns the address on GPU `deviceIndex` of one of `elements`, or null without a copy there.
  [[nodiscard]] const u32* findOnDevice(const u32* element, int deviceIndex) const {
    if (deviceIndex_.load(std::memory_order_acquire) != deviceIndex) return nullptr;
    return static_cast<const u32*>(copy_.get()) + (element - elements.data());
  }

 private:
  CudaResource copy_;
  std::atomic<int> deviceIndex_{-1};
};

// The memory of a set of packed graphs, which the threads of a task fill concurrently.
class PackedStorage {
 public:
  // With a `device`, each full chunk is uploaded at once, while it is in its thread's cache.
  PackedStorage(unsigned threadCount, const std::optional<SessionOptions>& device)
      : slots_(threadCount), device_(device) {}

  struct Allocation {
    span<u32> elements;
    const PackedChunk* chunk;
  };

  // The caller must fill an allocation before its next one in the same `slot`.
  Allocation allocate(unsigned slot, size_t length);
  // Uploads the chunks that were not full. Must follow the last allocation.
  void finish(Task& task);
  // Uploads all chunks, unless the storage already has a device. Thread-safe.
  void upload(Task& task, const SessionOptions& device);

 private:
  struct alignas(64) Slot {
    Arena arena;
    std::deque<PackedChunk> chunks;
  };

  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::optional<SessionOptions> device_;
};

}  // namespace tsgn
