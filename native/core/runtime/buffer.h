#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>

#include "runtime/types.h"

namespace tsgn {

// On Linux, blocks of 1 MiB or more use huge pages: faulting in 4 KiB pages costs more than
// filling them.
void* allocateBytes(size_t bytes);
// `bytes` must be the size that was passed to allocateBytes.
void freeBytes(void* data, size_t bytes) noexcept;

// An owned array of fixed length whose elements start uninitialised.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(size_t size)
      : data_(static_cast<T*>(allocateBytes(size * sizeof(T))), Deleter{size * sizeof(T)}) {}
  explicit Buffer(span<const T> values) : Buffer(values.size()) {
    std::ranges::copy(values, data());
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] size_t bytes() const { return data_ ? data_.get_deleter().bytes : 0; }
  [[nodiscard]] size_t size() const { return bytes() / sizeof(T); }
  [[nodiscard]] span<T> view() const { return {data(), size()}; }
  [[nodiscard]] span<T> view(size_t begin, size_t count) const {
    return view().subspan(begin, count);
  }
  T& operator[](size_t index) const { return view()[index]; }

 private:
  struct Deleter {
    size_t bytes;
    void operator()(T* data) const noexcept { freeBytes(data, bytes); }
  };
  std::unique_ptr<T, Deleter> data_;
};

}  // namespace tsgn
