#include "tensor/ort_api.h"

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "runtime/error.h"
#include "runtime/shared_library.h"
#include "tensor/block_pool.h"

namespace tsgn {
namespace {

constexpr u32 kApiVersion = 26;

std::atomic<const OrtApi*> loadedApi{nullptr};

void bindFunctions(OrtApi& api, void* const* table) {
  const auto bind = [=]<class Function>(Function*& function, size_t index) {
    function = reinterpret_cast<Function*>(table[index]);
  };
  bind(api.createStatus, 0);
  bind(api.getErrorMessage, 2);
  bind(api.createEnvironment, 3);
  bind(api.createSession, 8);
  bind(api.run, 9);
  bind(api.createSessionOptions, 10);
  bind(api.disableMemoryPattern, 17);
  bind(api.setLogSeverity, 22);
  bind(api.setOptimizationLevel, 23);
  bind(api.setIntraOpThreadCount, 24);
  bind(api.createOperatorDomain, 26);
  bind(api.addOperator, 27);
  bind(api.addOperatorDomain, 28);
  bind(api.createRunOptions, 39);
  bind(api.createTensor, 49);
  bind(api.getTensorData, 51);
  bind(api.createMemoryInfo, 68);
  bind(api.getIntegerAttribute, 86);
  bind(api.getInputCount, 88);
  bind(api.getInput, 90);
  bind(api.getOutput, 91);
  bind(api.releaseStatus, 93);
  bind(api.releaseMemoryInfo, 94);
  bind(api.releaseSession, 95);
  bind(api.releaseTensor, 96);
  bind(api.releaseRunOptions, 97);
  bind(api.releaseSessionOptions, 100);
  bind(api.addSessionConfig, 130);
  bind(api.addRunConfig, 165);
  bind(api.registerAllocator, 176);
  bind(api.getComputeStream, 193);
  bind(api.appendCudaProvider, 204);
  bind(api.createCudaOptions, 205);
  bind(api.updateCudaOptions, 206);
  bind(api.releaseCudaOptions, 208);
  bind(api.appendProvider, 216);
  bind(api.setCudaPointerOption, 263);
  bind(api.getAssignedSubgraphs, 407);
  bind(api.getSubgraphProvider, 408);
  bind(api.getSubgraphNodes, 409);
  bind(api.getNodeName, 410);
  bind(api.getTensorShape, 414);
}

// The layout of `OrtAllocator` at API version 17.
struct AllocatorDefinition {
  u32 version = 17;
  void* (*allocate)(void*, size_t) = [](void*, size_t bytes) { return BlockPool::allocate(bytes); };
  void (*free)(void*, void*) = [](void*, void* data) { BlockPool::free(data); };
  OrtApi::Object (*getInfo)(const AllocatorDefinition*) = [](const AllocatorDefinition* self) {
    return self->memoryInfo;
  };
  OrtApi::Object memoryInfo = nullptr;
};

void disableTelemetry() {
#ifdef _WIN32
  _putenv_s("ORT_DISABLE_TELEMETRY", "1");
#else
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);  // NOLINT(concurrency-mt-unsafe): the only switch
#endif
}

OrtApi openApi(const std::filesystem::path& path) {
  struct ApiBase {
    void* const* (*getApi)(u32 version);
    const char* (*getVersion)();
  };
  disableTelemetry();
  const ApiBase* (*getApiBase)() = nullptr;
  SharedLibrary(path).bindSymbol(getApiBase, "OrtGetApiBase");
  void* const* table = getApiBase()->getApi(kApiVersion);
  if (table == nullptr) {
    throw Error("UNAVAILABLE", "ONNX Runtime must be version 1.26 or later, received " +
                                   std::string(getApiBase()->getVersion()) + ".");
  }
  OrtApi api{};
  bindFunctions(api, table);
  // Failures are reported as errors; the log would repeat them on standard error.
  api.check(api.createEnvironment(OrtApi::kFatalSeverity, "tsgn", &api.environment), "UNAVAILABLE");
  api.check(api.createMemoryInfo("Cpu", 0, 0, 0, &api.hostMemory));
  static AllocatorDefinition allocator;
  allocator.memoryInfo = api.hostMemory;
  // If the host program has registered an allocator, the sessions use that one.
  api.releaseStatus(api.registerAllocator(api.environment, &allocator));
  return api;
}

}  // namespace

void OrtApi::load(const std::filesystem::path& library) {
  static const OrtApi kApi = openApi(library);
  loadedApi = &kApi;
}

const OrtApi& OrtApi::get() {
  const OrtApi* api = loadedApi;
  require(api != nullptr, "ONNX Runtime is not loaded.");
  return *api;
}

void OrtApi::throwStatus(Status status, const char* code) const {
  const std::string message = getErrorMessage(status);
  releaseStatus(status);
  // The API has no status code for a failed allocation.
  for (const char* marker : {"bad_alloc", "bad allocation", "Failed to allocate", "out of memory",
                             "ALLOC_FAILED", "is smaller than requested bytes"}) {
    if (message.find(marker) != std::string::npos) code = "OUT_OF_MEMORY";
  }
  throw Error(code, "ONNX Runtime: " + message);
}

}  // namespace tsgn
