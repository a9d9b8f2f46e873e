// A proxy of ONNX Runtime's library, which TSGN_MOCKED_LIBRARY names. Its CUDA provider is the CPU
// provider, run on a mock stream. The indices are those of core/tensor/ort_api.cc.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "stream.h"

namespace tsgn::mock {
namespace {

using Status = void*;
using Strings = const char* const*;

// A run is assumed to need this many bytes of activations for each byte of input.
constexpr size_t kMemoryPerInputByte = 128;

struct CudaOptions {
  Stream* stream = nullptr;
  size_t memoryLimit = SIZE_MAX;
};

// A queued run shares the ownership of its tensors.
struct Tensor {
  std::shared_ptr<void> value;
  size_t bytes;
};

struct Session {
  void* value;
  CudaOptions cuda;
};

void* const* realTable = nullptr;
// The options of the session that this thread creates next.
thread_local CudaOptions nextOptions;

template <class Result = Status, class... Arguments>
Result callReal(size_t index, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(realTable[index])(arguments...);
}

Status createSession(void* environment, const void* model, size_t bytes, void* options,
                     Session** session) {
  *session = new Session{nullptr, std::exchange(nextOptions, {})};
  return callReal(8, environment, model, bytes, options, &(*session)->value);
}

void releaseSession(Session* session) {
  callReal<void>(95, session->value);
  delete session;
}

Status createTensor(void* memoryInfo, void* data, size_t bytes, const std::int64_t* shape,
                    size_t rank, int elementType, Tensor** tensor) {
  void* value = nullptr;
  const Status status = callReal(49, memoryInfo, data, bytes, shape, rank, elementType, &value);
  *tensor = new Tensor{{value, [](void* owned) { callReal<void>(96, owned); }}, bytes};
  return status;
}

Status runSession(Session* session, void* options, Strings inputNames, Tensor* const* inputs,
                  size_t inputCount, Strings outputNames, size_t outputCount,
                  Tensor* const* outputs) {
  std::vector<Tensor> tensors;
  size_t inputBytes = 0;
  for (size_t index = 0; index < inputCount; ++index)
    inputBytes += tensors.emplace_back(*inputs[index]).bytes;
  for (size_t index = 0; index < outputCount; ++index) tensors.push_back(*outputs[index]);
  if (kMemoryPerInputByte * inputBytes > session->cuda.memoryLimit)
    return callReal(0, 1, "Available memory is smaller than requested bytes");
  const auto run = [=] {
    std::vector<void*> values(tensors.size());
    std::ranges::transform(tensors, values.begin(),
                           [](const Tensor& tensor) { return tensor.value.get(); });
    return callReal(9, session->value, options, inputNames, values.data(), inputCount, outputNames,
                    outputCount, &values[inputCount]);
  };
  if (session->cuda.stream == nullptr) return run();
  session->cuda.stream->enqueue([run] {
    if (run() != nullptr) std::abort();
  });
  return nullptr;
}

Status updateCudaOptions(CudaOptions* cuda, Strings keys, Strings values, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    if (std::string(keys[index]) == "gpu_mem_limit") cuda->memoryLimit = std::stoull(values[index]);
  }
  return nullptr;
}

void* const* getApi(std::uint32_t version);

struct ApiBase {
  decltype(&mock::getApi) getApi;
  const char* (*getVersion)();
};

const ApiBase* loadRealBase() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the variable
  void* const library = dlopen(std::getenv("TSGN_MOCKED_LIBRARY"), RTLD_NOW);
  return reinterpret_cast<const ApiBase* (*)()>(dlsym(library, "OrtGetApiBase"))();
}

void* const* getApi(std::uint32_t version) {
  static std::array<void*, 415> table;
  realTable = loadRealBase()->getApi(version);
  std::copy_n(realTable, table.size(), table.begin());
  const auto replace = [](size_t index, auto function) {
    table[index] = reinterpret_cast<void*>(+function);
  };
  replace(8, createSession);
  replace(9, runSession);
  replace(27, [](void* domain, void** definition) {
    // This slot of `OrtCustomOp` returns the name of the provider.
    definition[3] = reinterpret_cast<void*>(+[] { return "CPUExecutionProvider"; });
    return callReal(27, domain, definition);
  });
  replace(49, createTensor);
  replace(68, [](const char*, int, int, int, void** info) {
    return callReal(68, "Cpu", 0, 0, 0, info);
  });
  replace(95, releaseSession);
  replace(96, [](Tensor* tensor) { delete tensor; });
  replace(204, [](void*, CudaOptions* cuda) -> Status {
    // Options without a stream only check that the provider loads.
    if (cuda->stream != nullptr) nextOptions = *cuda;
    return nullptr;
  });
  replace(205, [](CudaOptions** cuda) -> Status {
    *cuda = new CudaOptions();
    return nullptr;
  });
  replace(206, updateCudaOptions);
  replace(208, [](CudaOptions* cuda) { delete cuda; });
  replace(263, [](CudaOptions* cuda, const char*, Stream* stream) -> Status {
    cuda->stream = stream;
    return nullptr;
  });
  replace(407, [](Session*, void**, size_t* subgraphCount) -> Status {
    *subgraphCount = 0;
    return nullptr;
  });
  return table.data();
}

}  // namespace

extern "C" const void* OrtGetApiBase() {
  static const ApiBase kBase{getApi, loadRealBase()->getVersion};
  return &kBase;
}

}  // namespace tsgn::mock
