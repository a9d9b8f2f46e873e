#pragma once

#include <optional>

#include "tensor/ort_api.h"
#include "tensor/program.h"

namespace tsgn {

enum class Provider : u8 { Cpu, Cuda, WebGpu };

struct SessionOptions {
  Provider provider = Provider::Cpu;
  // For CUDA: the device, the stream that runs every kernel, and a limit on the session's memory.
  int deviceIndex = 0;
  void* stream = nullptr;
  std::optional<u64> memoryLimitBytes = std::nullopt;
};

// A program that is ready to run. A CPU session runs on the calling thread, and several threads may
// run it at once. A CUDA session only enqueues its kernels, and takes arrays in device memory.
class Session {
 public:
  // On CUDA, throws UNAVAILABLE if an operator on tensors has no CUDA kernel.
  Session(const Program& program, const SessionOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Throws UNAVAILABLE if the provider does not load.
  static void checkProvider(const SessionOptions& options);

  // Reads the inputs from `fields`, and writes the outputs there.
  void run(const Fields& fields) const;

 private:
  void requireCudaPlacement() const;

  const OrtApi& api_ = OrtApi::get();
  std::vector<TensorSpec> tensors_;  // the inputs, then the outputs
  std::vector<const char*> names_;
  size_t inputCount_;
  OrtApi::Owned deviceMemory_{nullptr, api_.releaseMemoryInfo};
  OrtApi::Owned runOptions_{nullptr, api_.releaseRunOptions};
  OrtApi::Owned session_{nullptr, api_.releaseSession};
};

}  // namespace tsgn
