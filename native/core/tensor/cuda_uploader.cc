// Each concurrent upload has its own stream and pinned buffer. The copies are allocated from a
// memory pool, which is far faster than cuMemAlloc and never synchronizes the device.

#include "tensor/cuda_uploader.h"

#include <atomic>
#include <cstring>
#include <map>

#include "runtime/object_pool.h"
#include "tensor/exit_guard.h"

namespace tsgn {
namespace {

constexpr size_t kUploadBufferLength = size_t{1} << 18;
// The pool keeps this much freed memory for later uploads.
constexpr u64 kMaxIdlePoolBytes = u64{256} << 20;

// The layout of `CUmemPoolProps`, for pinned memory on a device.
struct PoolProperties {
  int allocationType = 1;
  int handleTypes = 0;
  int locationType = 1;
  int deviceIndex = 0;
  std::array<u64, 9> defaults{};
};

class Uploader {
 public:
  explicit Uploader(int deviceIndex)
      : options_{.provider = Provider::Cuda, .deviceIndex = deviceIndex}, releaseStream_(options_) {
    constexpr int kReleaseThreshold = 4;
    const CudaDriver& driver = CudaDriver::get();
    const ExitGuard guard;
    const PoolProperties properties{.deviceIndex = deviceIndex};
    // Some virtual GPUs have no memory pools, so their capacity stays 0.
    if (driver.createPool(&pool_, &properties) != 0) return;
    driver.check(driver.setPoolAttribute(pool_, kReleaseThreshold, &kMaxIdlePoolBytes));
    size_t freeBytes = 0;
    size_t totalBytes = 0;
    driver.check(driver.getMemoryInfo(&freeBytes, &totalBytes));
    capacityBytes_ = freeBytes / 4;
  }

  CudaResource tryUpload(ArrayView array, u64 limitBytes) {
    if (usedBytes_ + array.bytes() > std::min(capacityBytes_, limitBytes)) return nullptr;
    auto channel = channels_.acquire([&] { return std::make_unique<Channel>(options_); });
    CudaResource copy(channel->stream.tryAllocateFromPool(pool_, array.length),
                      [this, bytes = array.bytes()](void* data) {
                        releaseStream_.freeToPool(data);
                        usedBytes_ -= bytes;
                      });
    if (copy) {
      usedBytes_ += array.bytes();
      channel->copy({copy.get(), array.length}, array);
    }
    channels_.release(std::move(channel));
    return copy;
  }

 private:
  struct Channel {
    explicit Channel(const SessionOptions& options) : stream(options) {}

    CudaStream stream;
    CudaArray buffer = stream.allocatePinned(kUploadBufferLength);

    void copy(ArrayView target, ArrayView source) const {
      for (size_t offset = 0; offset < source.length; offset += buffer.length) {
        const ArrayView part =
            source.slice(offset, std::min(buffer.length, source.length - offset));
        std::memcpy(buffer.memory.get(), part.data, part.bytes());
        stream.copy(target.slice(offset, part.length), buffer.view().slice(0, part.length));
        stream.synchronize();
      }
    }
  };

  SessionOptions options_;
  CudaStream releaseStream_;
  CudaDriver::Object pool_ = nullptr;
  u64 capacityBytes_ = 0;
  std::atomic<u64> usedBytes_{0};
  ObjectPool<Channel> channels_;
};

// An uploader lives until the process exits.
Uploader& getUploader(int deviceIndex) {
  static auto* const mutex = new std::mutex();
  static auto* const uploaders = new std::map<int, Uploader>();
  const std::lock_guard lock(*mutex);
  return uploaders->try_emplace(deviceIndex, deviceIndex).first->second;
}

}  // namespace

CudaResource tryUpload(ArrayView array, const SessionOptions& options) {
  return getUploader(options.deviceIndex)
      .tryUpload(array, options.memoryLimitBytes.value_or(UINT64_MAX));
}

}  // namespace tsgn
