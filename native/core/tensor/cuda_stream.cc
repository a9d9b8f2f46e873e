#include "tensor/cuda_stream.h"

#include <bit>
#include <mutex>
#include <shared_mutex>

#include "runtime/error.h"
#include "tensor/cuda_kernels.h"
#include "tensor/exit_guard.h"

namespace tsgn {
namespace {

// A capture fails if another thread synchronizes the device, as creating or releasing a session
// can. So a capture holds this lock exclusively, and every other call into ONNX Runtime shares it.
std::shared_mutex& getCaptureMutex() {
  static auto* const mutex = new std::shared_mutex();
  return *mutex;
}

}  // namespace

template <class Function, class... Arguments>
void CudaStream::callDriver(Function function, Arguments... arguments) const {
  const ExitGuard guard;
  driver_.check(driver_.setCurrentContext(context_));
  driver_.check(function(arguments...));
}

CudaResource CudaStream::adoptResource(void* object, CudaDriver::Result (*release)(void*)) const {
  return {object, [release, context = context_](void* owned) {
            const ExitGuard guard;
            CudaDriver::get().setCurrentContext(context);
            release(owned);
          }};
}

CudaStream::CudaStream(const SessionOptions& options)
    : options_(options), context_(driver_.getContext(options.deviceIndex)) {
  constexpr unsigned kNonBlocking = 1;
  constexpr unsigned kDisableTiming = 2;
  callDriver(driver_.createStream, &options_.stream, kNonBlocking);
  stream_ = adoptResource(options_.stream, driver_.destroyStream);
  void* event = nullptr;
  callDriver(driver_.createEvent, &event, kDisableTiming);
  event_ = adoptResource(event, driver_.destroyEvent);
}

CudaStream::SessionPointer CudaStream::openSession(const Program& program) const {
  const auto release = [this](Session* session) {
    const ExitGuard guard;
    const std::shared_lock lock(getCaptureMutex());
    driver_.setCurrentContext(context_);
    driver_.synchronizeStream(stream_.get());
    delete session;
  };
  const ExitGuard guard;
  const std::shared_lock lock(getCaptureMutex());
  driver_.check(driver_.setCurrentContext(context_));
  return {new Session(program, options_), release};
}

CudaArray CudaStream::allocateDevice(size_t length) const {
  void* data = nullptr;
  callDriver(driver_.allocateDevice, &data, length * sizeof(u32));
  CudaArray array{adoptResource(data, driver_.freeDevice), length};
  fill(array.view(), 0);
  return array;
}

CudaArray CudaStream::allocatePinned(size_t length) const {
  void* data = nullptr;
  callDriver(driver_.allocatePinned, &data, length * sizeof(u32));
  return {adoptResource(data, driver_.freePinned), length};
}

void* CudaStream::tryAllocateFromPool(CudaDriver::Object pool, size_t length) const {
  const ExitGuard guard;
  driver_.check(driver_.setCurrentContext(context_));
  void* data = nullptr;
  const auto result = driver_.allocateFromPool(&data, length * sizeof(u32), pool, stream_.get());
  return result == 0 ? data : nullptr;
}

void CudaStream::freeToPool(void* data) const {
  const ExitGuard guard;
  driver_.setCurrentContext(context_);
  driver_.freeToPool(data, stream_.get());
  // A pool returns its excess memory to the device only during a synchronization.
  driver_.synchronizeStream(stream_.get());
}

void CudaStream::copy(ArrayView target, ArrayView source) const {
  require(source.length <= target.length, "The target of a copy is shorter than its source.");
  callDriver(driver_.copy, target.data, source.data, source.bytes(), stream_.get());
}

void CudaStream::fill(ArrayView target, float value) const {
  callDriver(driver_.fill, target.data, std::bit_cast<u32>(value), target.length, stream_.get());
}

void CudaStream::launch(ReplayedRun& run) const {
  if (run.hasRun) {
    if (!run.graph) run.graph = captureGraph(run);
    callDriver(driver_.launchGraph, run.graph.get(), stream_.get());
    return;
  }
  // The first run also loads kernels and libraries.
  const InitializationGuard guard;
  const std::shared_lock lock(getCaptureMutex());
  driver_.check(driver_.setCurrentContext(context_));
  run.session->run(run.fields);
  run.hasRun = true;
}

void CudaStream::launch(const cuda::CopyRuns& arguments) const {
  const ExitGuard guard;
  driver_.check(driver_.setCurrentContext(context_));
  launchKernel(stream_.get(), arguments);
}

CudaResource CudaStream::captureGraph(const ReplayedRun& run) const {
  // Relaxed capture allows the session's arena to allocate.
  constexpr int kRelaxedCapture = 2;
  constexpr int kHostNode = 3;
  const ExitGuard guard;
  void* captured = nullptr;
  {
    const std::lock_guard lock(getCaptureMutex());
    callDriver(driver_.beginCapture, stream_.get(), kRelaxedCapture);
    try {
      run.session->run(run.fields);
    } catch (...) {
      if (driver_.endCapture(stream_.get(), &captured) == 0) driver_.destroyGraph(captured);
      throw;
    }
    callDriver(driver_.endCapture, stream_.get(), &captured);
  }
  const CudaResource graph = adoptResource(captured, driver_.destroyGraph);
  size_t nodeCount = 0;
  callDriver(driver_.getGraphNodes, captured, nullptr, &nodeCount);
  std::vector<void*> nodes(nodeCount);
  callDriver(driver_.getGraphNodes, captured, nodes.data(), &nodeCount);
  for (void* node : nodes) {
    int type = 0;
    callDriver(driver_.getNodeType, node, &type);
    // A host node frees a kernel's staging buffer, which a replay would read again.
    if (type == kHostNode) throw Error("INTERNAL", "A CUDA kernel stages data in host memory.");
  }
  void* executable = nullptr;
  callDriver(driver_.instantiateGraph, &executable, captured, u64{0});
  return adoptResource(executable, driver_.destroyExecutable);
}

void CudaStream::recordEvent() const {
  callDriver(driver_.recordEvent, event_.get(), stream_.get());
}
void CudaStream::waitForEvent() const { callDriver(driver_.synchronizeEvent, event_.get()); }
void CudaStream::synchronize() const { callDriver(driver_.synchronizeStream, stream_.get()); }

}  // namespace tsgn
