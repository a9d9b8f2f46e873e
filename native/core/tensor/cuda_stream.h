#pragma once

#include <functional>
#include <memory>

#include "tensor/cuda/arguments.h"
#include "tensor/cuda_driver.h"
#include "tensor/session.h"

namespace tsgn {

// A driver object, with the function that releases it.
using CudaResource = std::unique_ptr<void, std::function<void(void*)>>;

// 32-bit elements in device memory or in pinned host memory.
struct CudaArray {
  CudaResource memory;
  size_t length = 0;

  [[nodiscard]] ArrayView view() const { return {memory.get(), length}; }
};

// A session's run on arrays whose addresses and lengths do not change. Its first launch is an
// ordinary run, which sizes the session's arena. The second is captured as a CUDA graph, and later
// ones replay that graph with one driver call.
struct ReplayedRun {
  const Session* session = nullptr;
  Fields fields;
  bool hasRun = false;
  CudaResource graph;
};

// An ordered queue of work on one device, for one thread at a time. Calls are asynchronous unless
// documented otherwise. The stream must outlive the sessions and arrays that it creates.
class CudaStream {
 public:
  explicit CudaStream(const SessionOptions& options);

  using SessionPointer = std::unique_ptr<Session, std::function<void(Session*)>>;
  [[nodiscard]] SessionPointer openSession(const Program& program) const;
  // Allocates `length` zero-initialized elements of device memory.
  [[nodiscard]] CudaArray allocateDevice(size_t length) const;
  [[nodiscard]] CudaArray allocatePinned(size_t length) const;

  // Allocates `length` uninitialized elements from a memory pool. Returns null on failure.
  [[nodiscard]] void* tryAllocateFromPool(CudaDriver::Object pool, size_t length) const;
  // Frees memory that no stream uses, and waits. Errors are ignored. Thread-safe.
  void freeToPool(void* data) const;

  // Copies between any kinds of memory. A copy to pageable host memory is synchronous.
  void copy(ArrayView target, ArrayView source) const;
  void fill(ArrayView target, float value) const;
  void launch(ReplayedRun& run) const;
  void launch(const cuda::CopyRuns& arguments) const;

  void recordEvent() const;
  // Blocks until the work enqueued before the latest `recordEvent` is complete.
  void waitForEvent() const;
  void synchronize() const;

 private:
  template <class Function, class... Arguments>
  void callDriver(Function function, Arguments... arguments) const;
  CudaResource adoptResource(void* object, CudaDriver::Result (*release)(void*)) const;
  [[nodiscard]] CudaResource captureGraph(const ReplayedRun& run) const;

  const CudaDriver& driver_ = CudaDriver::get();
  SessionOptions options_;
  CudaDriver::Object context_;
  CudaResource stream_;
  CudaResource event_;
};

}  // namespace tsgn
