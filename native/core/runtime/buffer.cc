#include "runtime/buffer.h"

#include <array>
#include <mutex>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace tsgn {

#ifdef __linux__
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kMinMappedBytes = kHugePageBytes / 2;

size_t roundUpToHugePage(size_t bytes) {
  return (bytes + kHugePageBytes - 1) & ~(kHugePageBytes - 1);
}

// Older kernels do not align mappings to huge pages, so map one extra page and trim both ends.
void* mapHugePages(size_t bytes) {
  void* mapped = mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<size_t>(mapped);
  const size_t paddingBytes = roundUpToHugePage(address) - address;
  char* aligned = static_cast<char*>(mapped) + paddingBytes;
  if (paddingBytes > 0) munmap(mapped, paddingBytes);
  munmap(aligned + bytes, kHugePageBytes - paddingBytes);
  madvise(aligned, bytes, MADV_HUGEPAGE);
  return aligned;
}

// Recently freed mappings. A batch frees as many arrays as the next one needs, and a new mapping
// must be zeroed, and interrupts the process's other threads when it is removed.
class MappingCache {
 public:
  static MappingCache& getInstance() {
    // Never destroyed: threads may still free arrays while the process exits.
    static auto* const cache = new MappingCache();
    return *cache;
  }

  // Returns a mapping of `bytes`, or null. A miss evicts as much, so that the peak does not rise.
  void* take(size_t bytes) {
    std::unique_lock lock(mutex_);
    const auto match = std::ranges::find(mappings_, bytes, getMappingBytes);
    if (match == mappings_.end()) {
      evict(lock, totalBytes_ - std::min(totalBytes_, bytes));
      return nullptr;
    }
    void* const data = match->data();
    remove(match);
    return data;
  }

  void add(span<char> mapping) {
    if (mapping.size() > kMaxBytes / 4) {
      munmap(mapping.data(), mapping.size());
      return;
    }
    std::unique_lock lock(mutex_);
    evict(lock, kMaxBytes - mapping.size());
    // No mapping is below kHugePageBytes, so an element is empty.
    *std::ranges::find(mappings_, size_t{0}, getMappingBytes) = mapping;
    totalBytes_ += mapping.size();
  }

 private:
  static constexpr size_t kMaxBytes = size_t{32} << 20;
  using Mappings = std::array<span<char>, kMaxBytes / kHugePageBytes>;

  static size_t getMappingBytes(span<char> mapping) { return mapping.size(); }

  void remove(Mappings::iterator mapping) {
    totalBytes_ -= mapping->size();
    std::shift_left(mapping, mappings_.end(), 1);
    mappings_.back() = {};
  }

  // Unmaps the oldest mappings until at most `maxBytes` remain.
  void evict(std::unique_lock<std::mutex>& lock, size_t maxBytes) {
    while (totalBytes_ > maxBytes) {
      const span<char> oldest = mappings_.front();
      remove(mappings_.begin());
      lock.unlock();
      munmap(oldest.data(), oldest.size());
      lock.lock();
    }
  }

  std::mutex mutex_;
  Mappings mappings_{};  // oldest first, and then empty elements
  size_t totalBytes_ = 0;
};

}  // namespace
#endif

void* allocateBytes(size_t bytes) {
#ifdef __linux__
  if (bytes >= kMinMappedBytes) {
    void* const cached = MappingCache::getInstance().take(roundUpToHugePage(bytes));
    return cached == nullptr ? mapHugePages(roundUpToHugePage(bytes)) : cached;
  }
#endif
  return ::operator new(bytes);
}

void freeBytes(void* data, [[maybe_unused]] size_t bytes) noexcept {
#ifdef __linux__
  if (bytes >= kMinMappedBytes) {
    MappingCache::getInstance().add({static_cast<char*>(data), roundUpToHugePage(bytes)});
    return;
  }
#endif
  ::operator delete(data);
}

}  // namespace tsgn
