#pragma once

// The part of ONNX Runtime's C API that the networks use. onnxruntime-node ships the library
// without headers; its function table is append-only, so each function is bound by its index.

#include <filesystem>
#include <memory>

#include "runtime/types.h"

namespace tsgn {

struct OrtApi {
  // Every handle of the API is a pointer, and a null status is success.
  using Object = void*;
  using Status = void*;
  using Strings = const char* const*;
  using Release = void (*)(Object);
  using Owned = std::unique_ptr<void, Release>;

  // The log level that suppresses all messages but fatal ones.
  static constexpr int kFatalSeverity = 4;

  Status (*createStatus)(int code, const char* message);
  const char* (*getErrorMessage)(Status status);
  Status (*createEnvironment)(int logSeverity, const char* logId, Object* environment);
  Status (*registerAllocator)(Object environment, Object allocator);
  Status (*createMemoryInfo)(const char* name, int allocatorType, int id, int memoryType,
                             Object* info);

  Status (*createSessionOptions)(Object* options);
  Status (*disableMemoryPattern)(Object options);
  Status (*setLogSeverity)(Object options, int severity);
  Status (*setOptimizationLevel)(Object options, int level);
  Status (*setIntraOpThreadCount)(Object options, int count);
  Status (*addSessionConfig)(Object options, const char* key, const char* value);
  Status (*appendProvider)(Object options, const char* name, Strings keys, Strings values,
                           size_t count);
  Status (*createCudaOptions)(Object* cudaOptions);
  Status (*updateCudaOptions)(Object cudaOptions, Strings keys, Strings values, size_t count);
  Status (*setCudaPointerOption)(Object cudaOptions, const char* key, void* value);
  Status (*appendCudaProvider)(Object options, Object cudaOptions);

  Status (*createSession)(Object environment, const void* model, size_t bytes, Object options,
                          Object* session);
  Status (*getAssignedSubgraphs)(Object session, const Object** subgraphs, size_t* count);
  Status (*getSubgraphProvider)(Object subgraph, const char** name);
  Status (*getSubgraphNodes)(Object subgraph, const Object** nodes, size_t* count);
  Status (*getNodeName)(Object node, const char** name);

  Status (*createRunOptions)(Object* options);
  Status (*addRunConfig)(Object options, const char* key, const char* value);
  Status (*run)(Object session, Object options, Strings inputNames, const Object* inputs,
                size_t inputCount, Strings outputNames, size_t outputCount, Object* outputs);

  Status (*createTensor)(Object memoryInfo, void* data, size_t bytes, const std::int64_t* shape,
                         size_t rank, int elementType, Object* tensor);
  Status (*getTensorData)(Object tensor, void** data);
  Status (*getTensorShape)(Object tensor, int* elementType, const std::int64_t** shape,
                           size_t* rank);

  Status (*createOperatorDomain)(const char* name, Object* domain);
  Status (*addOperator)(Object domain, const void* definition);
  Status (*addOperatorDomain)(Object options, Object domain);
  Status (*getIntegerAttribute)(Object kernelInfo, const char* name, std::int64_t* value);
  Status (*getInputCount)(Object context, size_t* count);
  Status (*getInput)(Object context, size_t index, Object* tensor);
  Status (*getOutput)(Object context, size_t index, const std::int64_t* shape, size_t rank,
                      Object* tensor);
  Status (*getComputeStream)(Object context, void** stream);

  Release releaseStatus, releaseMemoryInfo, releaseSession, releaseTensor, releaseRunOptions,
      releaseSessionOptions, releaseCudaOptions;

  Object environment;
  Object hostMemory;

  // Loads `library` on the first successful call. It stays loaded until the process exits.
  static void load(const std::filesystem::path& library);
  // Returns the loaded API. Requires an earlier call of `load`.
  static const OrtApi& get();

  // Throws unless `status` is success: OUT_OF_MEMORY for a failed allocation, and otherwise `code`.
  void check(Status status, const char* code = "INTERNAL") const {
    if (status != nullptr) throwStatus(status, code);
  }

  // Calls `function`, whose last parameter receives a new object, and returns that object's owner.
  template <class Function, class... Arguments>
  Owned create(Function function, Release release, Arguments... arguments) const {
    Object object = nullptr;
    check(function(arguments..., &object));
    return {object, release};
  }

 private:
  [[noreturn]] void throwStatus(Status status, const char* code) const;
};

}  // namespace tsgn
