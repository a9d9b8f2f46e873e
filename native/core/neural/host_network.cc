// Data-parallel training and inference on the host. Each batch is split into shards that run on the
// task's threads, and their gradients are summed in a fixed order, so results do not depend on the
// thread count.
//
// Requires minShardRows > 0. Memory: the activations of one shard per thread, and at most 64
// gradient vectors plus one per thread.

#include "neural/host_network.h"

#include "neural/shards.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// A workspace whose pool exceeds this size, after a large graph, is freed instead of reused.
constexpr size_t kMaxIdleBytes = size_t{64} << 20;
// The shards of a step add their gradients into at most this many rows.
constexpr size_t kMaxGradientRows = 64;

// Returns a stable index for the calling thread, so that it reuses the workspace in its core's
// cache.
size_t getThreadIndex() {
  static std::atomic<size_t> threadCount{0};
  thread_local const size_t kIndex = threadCount++;
  return kIndex;
}

}  // namespace

HostNetwork::HostNetwork(NetworkPrograms programs, const HostOptions& options)
    : Network(std::move(programs)),
      options_(options),
      main_(getPrograms().main, {options.provider}),
      workspaces_(kMaxThreads) {
  require(options.minShardRows > 0, "minShardRows must be positive.");
  if (getPrograms().update)
    update_.emplace(*getPrograms().update, SessionOptions{options.provider});
}

void HostNetwork::useWorkspace(const std::function<void(Workspace&)>& use) {
  // WebGPU sessions share one device queue, which is not thread-safe.
  static auto* const webGpuMutex = new std::mutex();
  std::unique_lock lock(*webGpuMutex, std::defer_lock);
  if (options_.provider == Provider::WebGpu) lock.lock();
  ObjectPool<Workspace>& idleWorkspaces = workspaces_[getThreadIndex() % workspaces_.size()];
  auto workspace = idleWorkspaces.acquire([] { return std::make_unique<Workspace>(); });
  {
    const BlockPool::Activation activation(workspace->pool);
    use(*workspace);
  }
  if (workspace->pool.getIdleBytes() <= kMaxIdleBytes) idleWorkspaces.release(std::move(workspace));
}

void HostNetwork::runShard(Task& task, const Dataset& dataset, span<const u32> graphs,
                           const std::function<void(Batch&, size_t)>& bind) {
  task.checkCancelled();
  std::optional<Extents> capacity;
  if (options_.padsBatches) capacity = chooseCapacity(dataset.measureExtents(graphs), 1.5);
  useWorkspace([&](Workspace& workspace) {
    Batch batch(getPrograms().main.inputs, [&](size_t length) -> ArrayView {
      if (workspace.batchBlock.size() < length) workspace.batchBlock = Buffer<u32>(2 * length);
      return workspace.batchBlock.view();
    });
    dataset.collate(graphs, capacity ? &*capacity : nullptr, batch);
    bind(batch, capacity ? capacity->front() : graphs.size());
    main_.run(batch.fields);
  });
}

void HostNetwork::runEpoch(Task& task, const Dataset& dataset, const Epoch& epoch,
                           span<float> state) {
  const size_t weightCount = getPrograms().weightCount;
  Fields updateFields = splitState(state);
  const ArrayView weights = updateFields.at("parameters");
  // The alignment gaps between parameters remain 0.
  std::vector<float> gradients;
  for (size_t step = 0; step < epoch.learningRates.size(); ++step) {
    const span<const u32> graphs = epoch.getBatch(step);
    const auto shards = splitEvenly(dataset, graphs, options_.minShardRows);
    const auto computeGradient = [&](span<const u32> shard, span<float> gradient) {
      runShard(task, dataset, shard, [&](Batch& batch, size_t) {
        writeClassWeights(batch, shard, epoch.classWeights, 1 / static_cast<float>(graphs.size()));
        batch.fields["parameters"] = weights;
        batch.fields["gradient"] = gradient;
      });
    };
    const size_t rowCount = std::min(shards.size(), kMaxGradientRows);
    gradients.resize(rowCount * weightCount);
    parallelFor(task, rowCount, [&](size_t row, unsigned) {
      const span<float> total = span(gradients).subspan(row * weightCount, weightCount);
      computeGradient(shards[row], total);
      for (size_t shard = row + rowCount; shard < shards.size(); shard += rowCount) {
        std::vector<float> term(weightCount);
        computeGradient(shards[shard], term);
        std::ranges::transform(total, term, total.begin(), std::plus{});
      }
    });
    updateFields["gradients"] = span(gradients);
    updateFields["rate"] = epoch.learningRates.subspan(step, 1);
    useWorkspace([&](Workspace&) { update_->run(updateFields); });
  }
}

void HostNetwork::runInference(Task& task, const Dataset& dataset, span<const float> weights,
                               span<const Buffer<float>> outputs) {
  const std::vector<u32> allGraphs = listGraphs(dataset);
  auto shards = splitInOrder(dataset, allGraphs, getMaxInferenceRows());
  // A graph over the budget is a shard of its own, and starts first.
  std::ranges::stable_sort(shards, std::greater{}, [&](span<const u32> graphs) {
    return std::max(getMaxInferenceRows(), dataset.countRows(graphs.front()));
  });
  const std::vector<TensorSpec>& specs = getPrograms().main.outputs;
  parallelFor(task, shards.size(), [&](size_t shard, unsigned) {
    std::vector<Buffer<float>> results;
    runShard(task, dataset, shards[shard], [&](Batch& batch, size_t graphCapacity) {
      batch.fields["parameters"] = weights;
      for (const TensorSpec& spec : specs) {
        batch.fields[spec.field] =
            results.emplace_back(graphCapacity * spec.countFixedElements()).view();
      }
    });
    for (size_t index = 0; index < specs.size(); ++index) {
      const ArrayView rows = getOutputRows(outputs, index, shards[shard]);
      std::copy_n(results[index].data(), rows.length, static_cast<float*>(rows.data));
    }
    task.addCompletedWork(shards[shard].size());
  });
}

}  // namespace tsgn
