#pragma once

#include <cstring>
#include <vector>

#include "tensor/cuda_stream.h"

namespace tsgn {

// Copies from device memory to pageable host memory. A direct copy would block until the stream is
// idle, so these pass through a pinned buffer, and block only when it is full.
class CudaDownloads {
 public:
  explicit CudaDownloads(const CudaStream& stream) : stream_(stream) {}

  // Enqueues a copy of `source` to `target`, which must stay valid until `finish`.
  void add(ArrayView target, ArrayView source) {
    constexpr size_t kMinBufferLength = size_t{1} << 19;
    if (usedLength_ + source.length > buffer_.length) finish();
    if (source.length > buffer_.length) {
      buffer_ = stream_.allocatePinned(std::max(kMinBufferLength, 2 * source.length));
    }
    const ArrayView staged = buffer_.view().slice(usedLength_, source.length);
    stream_.copy(staged, source);
    pendingCopies_.emplace_back(target, staged);
    usedLength_ += source.length;
  }

  // Waits for the stream, and completes the copies.
  void finish() {
    stream_.synchronize();
    for (const auto& [target, staged] : pendingCopies_) {
      std::memcpy(target.data, staged.data, staged.bytes());
    }
    pendingCopies_.clear();
    usedLength_ = 0;
  }

 private:
  const CudaStream& stream_;
  CudaArray buffer_;
  size_t usedLength_ = 0;
  std::vector<std::pair<ArrayView, ArrayView>> pendingCopies_;
};

}  // namespace tsgn
