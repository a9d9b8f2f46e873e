#include "neural/packed_storage.h"

#include "runtime/thread_pool.h"
#include "tensor/cuda_uploader.h"

namespace tsgn {

void PackedChunk::upload(const SessionOptions& device) {
  copy_ = tryUpload(elements, device);
  if (copy_) deviceIndex_.store(device.deviceIndex, std::memory_order_release);
}

PackedStorage::Allocation PackedStorage::allocate(unsigned slot, size_t length) {
  // Copying this many elements takes longer than the fixed cost of an upload.
  constexpr size_t kFullChunkLength = size_t{1} << 17;
  auto& [arena, chunks] = slots_[slot];
  // An even length leaves no alignment gap in the arena.
  const span<u32> elements = arena.allocate<u32>(length + (length % 2));
  if (!chunks.empty()) {
    span<const u32>& last = chunks.back().elements;
    if (last.size() < kFullChunkLength && std::to_address(last.end()) == elements.data()) {
      last = {last.data(), last.size() + elements.size()};
      return {elements, &chunks.back()};
    }
    if (device_) chunks.back().upload(*device_);
  }
  chunks.emplace_back().elements = elements;
  return {elements, &chunks.back()};
}

void PackedStorage::finish(Task& task) {
  if (!device_) return;
  std::vector<PackedChunk*> lastChunks;
  for (Slot& slot : slots_) {
    if (!slot.chunks.empty()) lastChunks.push_back(&slot.chunks.back());
  }
  parallelFor(task, lastChunks.size(),
              [&](size_t index, unsigned) { lastChunks[index]->upload(*device_); });
}

void PackedStorage::upload(Task& task, const SessionOptions& device) {
  const std::lock_guard lock(mutex_);
  if (device_) return;
  device_ = device;
  parallelFor(task, slots_.size(), [&](size_t slot, unsigned) {
    for (PackedChunk& chunk : slots_[slot].chunks) {
      task.checkCancelled();
      chunk.upload(device);
    }
  });
}

}  // namespace tsgn
