// A mock of libcuda.so.1 with one device, whose memory is host memory.

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "stream.h"

namespace tsgn::mock {
namespace {

struct Event {
  Stream* stream = nullptr;
  size_t operationCount = 0;
};

// The device and pinned allocations, by address. Any other memory is pageable.
class Allocations {
 public:
  static Allocations& getInstance() {
    static auto* const instance = new Allocations();
    return *instance;
  }

  void* allocate(size_t bytes) {
    // New memory reads as NaN.
    std::vector<unsigned char> block(std::max<size_t>(bytes, 1), 0xFF);
    void* const data = block.data();
    const std::lock_guard lock(mutex_);
    blocks_[data] = std::move(block);
    return data;
  }

  void free(const void* data) {
    const std::lock_guard lock(mutex_);
    blocks_.erase(data);
  }

  bool isPageable(const void* data) {
    const std::lock_guard lock(mutex_);
    const auto block = blocks_.lower_bound(data);
    return block == blocks_.end() || data >= std::to_address(block->second.end());
  }

 private:
  std::mutex mutex_;
  std::map<const void*, std::vector<unsigned char>, std::greater<>> blocks_;
};

// Runs `action`, and returns CUDA_SUCCESS.
int succeed(const auto& action) {
  action();
  return 0;
}

// A custom operator has no stream, because it is called from a session's deferred run.
int submit(Stream* stream, const Operation& operation) {
  return succeed([&] { stream == nullptr ? operation() : stream->enqueue(operation); });
}

}  // namespace

extern "C" {

int cuInit(unsigned /*flags*/) { return 0; }
int cuGetErrorString(int /*result*/, const char** text) {
  return succeed([=] { *text = "mock"; });
}
int cuDeviceGetCount(int* count) {
  return succeed([=] { *count = 1; });
}
int cuDeviceGet(int* device, int index) {
  return succeed([=] { *device = index; });
}
int cuDeviceGetAttribute(int* /*value*/, int /*attribute*/, int /*device*/) { return 0; }
int cuCtxGetDevice(int* device) { return cuDeviceGet(device, 0); }
int cuDevicePrimaryCtxRetain(void** /*context*/, int /*device*/) { return 0; }
int cuCtxSetCurrent(void* /*context*/) { return 0; }

int cuStreamCreate(Stream** stream, unsigned /*flags*/) {
  return succeed([=] { *stream = new Stream(); });
}
int cuStreamSynchronize(Stream* stream) {
  return succeed([=] { stream->runUntil(stream->countEnqueued()); });
}
int cuStreamDestroy_v2(Stream* stream) {
  return succeed([=] { delete stream; });
}

int cuEventCreate(Event** event, unsigned /*flags*/) {
  return succeed([=] { *event = new Event(); });
}
int cuEventRecord(Event* event, Stream* stream) {
  return succeed([=] { *event = {stream, stream->countEnqueued()}; });
}
int cuEventSynchronize(Event* event) {
  if (event->stream != nullptr) event->stream->runUntil(event->operationCount);
  return 0;
}
int cuEventDestroy_v2(Event* event) {
  return succeed([=] { delete event; });
}

int cuMemAlloc_v2(void** data, size_t bytes) {
  return succeed([=] { *data = Allocations::getInstance().allocate(bytes); });
}
int cuMemFree_v2(void* data) {
  return succeed([=] { Allocations::getInstance().free(data); });
}
int cuMemAllocHost_v2(void** data, size_t bytes) { return cuMemAlloc_v2(data, bytes); }
int cuMemFreeHost(void* data) { return cuMemFree_v2(data); }

int cuMemGetInfo_v2(size_t* freeBytes, size_t* totalBytes) {
  return succeed([=] { *freeBytes = *totalBytes = size_t{1} << 32; });
}
int cuMemPoolCreate(void** /*pool*/, const void* /*properties*/) { return 0; }
int cuMemPoolSetAttribute(void* /*pool*/, int /*attribute*/, void* /*value*/) { return 0; }
int cuMemAllocFromPoolAsync(void** data, size_t bytes, void* /*pool*/, Stream* /*stream*/) {
  return cuMemAlloc_v2(data, bytes);
}
int cuMemFreeAsync(void* data, Stream* /*stream*/) { return cuMemFree_v2(data); }

// A copy from or to pageable memory is synchronous.
int cuMemcpyAsync(void* target, const void* source, size_t bytes, Stream* stream) {
  stream->enqueue([=] { std::memcpy(target, source, bytes); });
  Allocations& allocations = Allocations::getInstance();
  return allocations.isPageable(target) || allocations.isPageable(source)
             ? cuStreamSynchronize(stream)
             : 0;
}
int cuMemsetD32Async(std::uint32_t* target, std::uint32_t value, size_t count, Stream* stream) {
  return submit(stream, [=] { std::fill_n(target, count, value); });
}

// The functions of every module are the exports of cuda_kernels.cc.
int cuModuleLoadData(void** /*module*/, const void* /*image*/) { return 0; }
int cuModuleGetFunction(void** function, void* /*module*/, const char* name) {
  return succeed([=] { *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); });
}
int cuLaunchKernel(void (*function)(const void*), unsigned /*gridX*/, unsigned /*gridY*/,
                   unsigned /*gridZ*/, unsigned /*blockX*/, unsigned /*blockY*/,
                   unsigned /*blockZ*/, unsigned /*sharedBytes*/, Stream* stream,
                   void** /*parameters*/, void** options) {
  const auto* const begin = static_cast<const char*>(options[1]);
  const std::vector<char> arguments(begin, begin + *static_cast<size_t*>(options[3]));
  return submit(stream, [=] { function(arguments.data()); });
}

int cuStreamBeginCapture_v2(Stream* stream, int /*mode*/) {
  return succeed([=] { stream->capture = new Graph(); });
}
int cuStreamEndCapture(Stream* stream, Graph** graph) {
  return succeed([=] { *graph = std::exchange(stream->capture, nullptr); });
}
int cuGraphGetNodes(Graph* /*graph*/, void** /*nodes*/, size_t* count) {
  return succeed([=] { *count = 0; });
}
int cuGraphNodeGetType(void* /*node*/, int* /*type*/) { return 0; }
int cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, std::uint64_t /*flags*/) {
  return succeed([=] { *executable = new Graph(*graph); });
}
int cuGraphLaunch(Graph* executable, Stream* stream) {
  for (const Operation& operation : *executable) stream->enqueue(operation);
  return 0;
}
int cuGraphDestroy(Graph* graph) {
  return succeed([=] { delete graph; });
}
int cuGraphExecDestroy(Graph* executable) { return cuGraphDestroy(executable); }
}

}  // namespace tsgn::mock
