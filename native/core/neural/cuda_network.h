#pragma once

#include "neural/network.h"
#include "runtime/object_pool.h"

namespace tsgn {

// A network on one CUDA device. Each call in progress has its own stream, so the folds of an
// evaluation and the networks of a model run concurrently.
class CudaNetwork final : public Network {
 public:
  CudaNetwork(NetworkPrograms programs, const SessionOptions& options);
  ~CudaNetwork() override;

 private:
  class Executor;

  void runEpoch(Task& task, const Dataset& dataset, const Epoch& epoch, span<float> state) override;
  void runInference(Task& task, const Dataset& dataset, span<const float> weights,
                    span<const Buffer<float>> outputs) override;
  void useExecutor(const std::function<void(Executor&, size_t maxShardRows)>& use);

  SessionOptions options_;
  std::atomic<size_t> maxShardRows_;
  ObjectPool<Executor> executors_;
};

}  // namespace tsgn
