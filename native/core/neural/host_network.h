#pragma once

#include "neural/network.h"
#include "runtime/object_pool.h"
#include "tensor/block_pool.h"

namespace tsgn {

struct HostOptions {
  Provider provider = Provider::Cpu;
  // The row count whose arithmetic takes about twice the fixed cost of a run. It sizes the shards.
  size_t minShardRows = 0;
  // Pads batches as CudaNetwork does, which programs that are lowered for CUDA require.
  bool padsBatches = false;
};

// A network whose arrays are in host memory.
class HostNetwork final : public Network {
 public:
  HostNetwork(NetworkPrograms programs, const HostOptions& options);

  // The row limit of an inference shard. Inference has many more graphs to divide than a step.
  [[nodiscard]] size_t getMaxInferenceRows() const { return 4 * options_.minShardRows; }

  // Collates `graphs`, calls `bind(batch, graphCapacity)` to add the other fields, and runs the
  // main program on the calling thread.
  void runShard(Task& task, const Dataset& dataset, span<const u32> graphs,
                const std::function<void(Batch&, size_t)>& bind);

 private:
  struct Workspace {
    BlockPool pool;
    Buffer<u32> batchBlock;
  };

  void runEpoch(Task& task, const Dataset& dataset, const Epoch& epoch, span<float> state) override;
  void runInference(Task& task, const Dataset& dataset, span<const float> weights,
                    span<const Buffer<float>> outputs) override;
  void useWorkspace(const std::function<void(Workspace&)>& use);

  HostOptions options_;
  Session main_;
  std::optional<Session> update_;
  std::vector<ObjectPool<Workspace>> workspaces_;
};

}  // namespace tsgn
