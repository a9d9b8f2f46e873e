// Segregated LIFO free lists, which return the block most likely to be cached. Allocation and
// release take O(1) time. A block has at least 1 KiB, and otherwise at most 1.5 times the requested
// size plus header and alignment. Activations must not nest.

#include "tensor/block_pool.h"

#include <bit>
#include <utility>

#include "runtime/buffer.h"

namespace tsgn {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kMinBlockBytes = 1024;

thread_local BlockPool* activePool = nullptr;

}  // namespace

// The metadata of a block, stored directly before its aligned data.
struct BlockPool::Header {
  void* block;
  size_t blockBytes;
  size_t sizeClass;
  Header* next;
};

BlockPool::~BlockPool() {
  for (Header* header : freeLists_) {
    while (header != nullptr) {
      const Header copy = *header;
      freeBytes(copy.block, copy.blockBytes);
      header = copy.next;
    }
  }
}

BlockPool::Activation::Activation(BlockPool& pool) { activePool = &pool; }
BlockPool::Activation::~Activation() { activePool = nullptr; }

void* BlockPool::allocate(size_t bytes) {
  const size_t requiredBytes = std::max(kMinBlockBytes, bytes + sizeof(Header) + kAlignment);
  const size_t power = std::bit_ceil(requiredBytes);
  const bool fitsLowerClass = requiredBytes <= power / 4 * 3;
  const size_t blockBytes = fitsLowerClass ? power / 4 * 3 : power;
  const size_t sizeClass =
      (2 * static_cast<size_t>(std::countr_zero(power))) + (fitsLowerClass ? 0 : 1);
  if (BlockPool* pool = activePool; pool != nullptr && pool->freeLists_[sizeClass] != nullptr) {
    Header*& head = pool->freeLists_[sizeClass];
    pool->idleBytes_ -= blockBytes;
    return std::exchange(head, head->next) + 1;
  }
  void* const block = allocateBytes(blockBytes);
  void* data = static_cast<Header*>(block) + 1;
  size_t space = blockBytes - sizeof(Header);
  std::align(kAlignment, bytes, data, space);
  *(static_cast<Header*>(data) - 1) = {block, blockBytes, sizeClass, nullptr};
  return data;
}

void BlockPool::free(void* data) noexcept {
  if (data == nullptr) return;
  Header* const header = static_cast<Header*>(data) - 1;
  if (BlockPool* pool = activePool; pool != nullptr) {
    header->next = std::exchange(pool->freeLists_[header->sizeClass], header);
    pool->idleBytes_ += header->blockBytes;
  } else {
    freeBytes(header->block, header->blockBytes);
  }
}

}  // namespace tsgn
