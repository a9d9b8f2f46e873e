#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "runtime/buffer.h"
#include "runtime/task.h"
#include "runtime/text.h"

namespace tsgn {

// The target size of a chunk: small enough to still be in the CPU cache when the OS copies it.
inline constexpr u64 kWriteChunkBytes = u64{1} << 19;

// A growable text buffer that can be written through a raw pointer.
class TextBuffer {
 public:
  // Returns a write pointer with capacity for `bytes`. Pass its final position to `commit`.
  char* reserve(size_t bytes) {
    if (size_ + bytes > buffer_.size()) grow(size_ + bytes);
    return buffer_.data() + size_;
  }
  void commit(const char* end) { size_ = static_cast<size_t>(end - buffer_.data()); }
  void append(std::string_view text) { commit(std::ranges::copy(text, reserve(text.size())).out); }
  void append(u64 number) { commit(writeInteger(reserve(kMaxNumberBytes), number)); }
  void append(u32 number) { append(u64{number}); }
  void append(double number) { commit(writeNumber(reserve(kMaxNumberBytes), number)); }
  void append(float number) { commit(writeNumber(reserve(kMaxNumberBytes), number)); }

  template <class... Parts>
  void appendAll(const Parts&... parts) {
    (append(parts), ...);
  }

  [[nodiscard]] std::string_view text() const { return {buffer_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  void grow(size_t bytes);

  Buffer<char> buffer_;
  size_t size_ = 0;
};

// Appends `bytes` to `path`, which it creates if necessary. Throws DISK_FULL or WRITE_FAILED.
void appendBytes(const std::filesystem::path& path, std::string_view bytes);

// Calls `formatChunk` for each index below `chunkCount` in parallel, and appends the texts to
// `path` in index order. Each thread buffers one chunk, so memory does not grow with the file.
// Throws DISK_FULL or WRITE_FAILED.
void appendChunks(Task& task, const std::filesystem::path& path, size_t chunkCount,
                  const std::function<void(size_t chunkIndex, TextBuffer& text)>& formatChunk);

}  // namespace tsgn
