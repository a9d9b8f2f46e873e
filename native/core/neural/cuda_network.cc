// Training and inference with CUDA graphs. Shards are padded to the capacity of a bucket, so a step
// is one kernel that collates its batch and the replay of two captured graphs, while the host lists
// the runs of the next batch. If device memory runs out, the call restarts with shards of half the
// size, whose gradients sum to the same step.
//
// Requires programs that are lowered for CUDA. Device memory per concurrent call: the activations
// of one shard, and the buffers of at most 32 buckets.

#include "neural/cuda_network.h"

#include <list>
#include <map>
#include <numeric>

#include "neural/shards.h"
#include "tensor/cuda_downloads.h"

namespace tsgn {
namespace {

// Kernels on this many rows saturate the largest GPUs, and use a few GB in training.
constexpr size_t kMaxShardRows = size_t{1} << 18;
// Below this many rows, launch latency dominates a kernel's time, so padding costs nothing.
constexpr size_t kFreePaddingRows = 16384;
constexpr size_t kMaxBucketCount = 32;
// Training repeats each batch size many times, so it pads more and captures fewer CUDA graphs.
constexpr double kTrainingHeadroom = 1.5;
constexpr double kInferenceHeadroom = 1.05;

size_t sumExtents(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), size_t{0});
}

}  // namespace

class CudaNetwork::Executor {
  // The buffers and the CUDA graph for the shards that fit one capacity.
  struct Bucket {
    Extents capacity;
    CudaArray inputs = {};
    std::vector<CudaArray> outputs = {};
    ReplayedRun run = {};

    [[nodiscard]] bool isSuitable(const Extents& required) const {
      return std::ranges::equal(required, capacity, std::less{}) &&
             sumExtents(capacity) <= (2 * sumExtents(required)) + kFreePaddingRows;
    }
  };

  // The optimizer step for one shard count.
  struct Update {
    CudaArray gradients;
    ReplayedRun run;
  };

 public:
  explicit Executor(const CudaNetwork& network)
      : network_(network),
        programs_(network.getPrograms()),
        stream_(network.options_),
        runs_(stream_, network.options_.deviceIndex),
        state_(stream_.allocateDevice(3 * programs_.weightCount)),
        gradient_(stream_.allocateDevice(programs_.weightCount)),
        learningRate_(stream_.allocateDevice(1)),
        main_(stream_.openSession(programs_.main)),
        update_(programs_.update ? stream_.openSession(*programs_.update) : nullptr) {}

  size_t latestShardRows = 0;
  bool isLatestShardOneGraph = false;

  void runEpoch(Task& task, const Dataset& dataset, const Epoch& epoch, span<float> state,
                size_t maxShardRows) {
    stream_.copy(state_.view(), state);
    for (size_t step = 0; step < epoch.learningRates.size(); ++step) {
      const span<const u32> graphs = epoch.getBatch(step);
      const auto shards = splitInOrder(dataset, graphs, maxShardRows);
      Update& update = getUpdate(shards.size());
      for (size_t shard = 0; shard < shards.size(); ++shard) {
        launchShard(task, dataset, shards[shard], [&](Batch& batch) {
          writeClassWeights(batch, shards[shard], epoch.classWeights,
                            1 / static_cast<float>(graphs.size()));
        });
        if (shards.size() == 1) break;
        stream_.copy(update.gradients.view().slice(shard * gradient_.length, gradient_.length),
                     gradient_.view());
      }
      stream_.fill(learningRate_.view(), epoch.learningRates[step]);
      stream_.launch(update.run);
    }
    // Synchronize before the copy, so that an error leaves `state` unchanged.
    stream_.synchronize();
    stream_.copy(state, state_.view());
    stream_.synchronize();
  }

  void runInference(Task& task, const Dataset& dataset, span<const float> weights,
                    span<const Buffer<float>> outputs, size_t maxShardRows) {
    const std::vector<u32> allGraphs = listGraphs(dataset);
    const auto shards = splitInOrder(dataset, allGraphs, maxShardRows);
    stream_.copy(state_.view(), weights);
    for (const span<const u32> graphs : shards) {
      Bucket& bucket = launchShard(task, dataset, graphs, {});
      for (size_t index = 0; index < outputs.size(); ++index) {
        const ArrayView rows = network_.getOutputRows(outputs, index, graphs);
        downloads_.add(rows, bucket.outputs[index].view().slice(0, rows.length));
      }
      const size_t completedCount = graphs.back() + size_t{1};
      task.addCompletedWork(completedCount -
                            std::min<size_t>(completedCount, task.completedWork()));
    }
    downloads_.finish();
  }

 private:
  // Moves the smallest suitable bucket, or a new one, to the front of the list.
  Bucket& findBucket(const Extents& required) {
    const auto best = std::ranges::min_element(buckets_, {}, [&](const Bucket& bucket) {
      return bucket.isSuitable(required) ? sumExtents(bucket.capacity) : SIZE_MAX;
    });
    if (best != buckets_.end() && best->isSuitable(required)) {
      buckets_.splice(buckets_.begin(), buckets_, best);
      return buckets_.front();
    }
    if (buckets_.size() == kMaxBucketCount) {
      stream_.synchronize();
      buckets_.pop_back();
    }
    return buckets_.emplace_front(
        Bucket{chooseCapacity(required, update_ ? kTrainingHeadroom : kInferenceHeadroom)});
  }

  void bindFields(Bucket& bucket, Fields fields) {
    fields["parameters"] = state_.view();
    fields["gradient"] = gradient_.view();
    for (const TensorSpec& spec : programs_.main.outputs) {
      if (update_) break;
      bucket.outputs.push_back(
          stream_.allocateDevice(bucket.capacity.front() * spec.countFixedElements()));
      fields[spec.field] = bucket.outputs.back().view();
    }
    bucket.run.session = main_.get();
    bucket.run.fields = std::move(fields);
  }

  // Enqueues the collation of a shard and the main program, while the GPU runs the previous shard.
  Bucket& launchShard(Task& task, const Dataset& dataset, span<const u32> graphs,
                      const std::function<void(Batch&)>& finishBatch) {
    task.checkCancelled();
    latestShardRows = 0;
    for (const u32 graph : graphs) latestShardRows += dataset.countRows(graph);
    isLatestShardOneGraph = graphs.size() == 1;
    Bucket& bucket = findBucket(dataset.measureExtents(graphs));
    const auto allocateInputs = [&](size_t length) {
      if (bucket.inputs.length == 0) bucket.inputs = stream_.allocateDevice(length);
      return bucket.inputs.view();
    };
    Batch batch(programs_.main.inputs, allocateInputs, &runs_);
    dataset.collate(graphs, &bucket.capacity, batch);
    if (finishBatch) finishBatch(batch);
    if (bucket.run.session == nullptr) bindFields(bucket, batch.fields);
    runs_.launch(task);
    stream_.launch(bucket.run);
    return bucket;
  }

  Update& getUpdate(size_t shardCount) {
    Update& update = updates_[shardCount];
    if (update.run.session != nullptr) return update;
    if (shardCount > 1) update.gradients = stream_.allocateDevice(shardCount * gradient_.length);
    update.run.fields = network_.splitState(state_.view());
    update.run.fields["gradients"] = shardCount > 1 ? update.gradients.view() : gradient_.view();
    update.run.fields["rate"] = learningRate_.view();
    update.run.session = update_.get();
    return update;
  }

  const CudaNetwork& network_;
  const NetworkPrograms& programs_;
  CudaStream stream_;
  DeviceRuns runs_;
  CudaDownloads downloads_{stream_};
  CudaArray state_;  // the weights and both moments
  CudaArray gradient_;
  CudaArray learningRate_;
  std::list<Bucket> buckets_;  // the most recently used first
  std::map<size_t, Update> updates_;
  // Declared last: releasing a session waits for the stream, before any buffer is freed.
  CudaStream::SessionPointer main_;
  CudaStream::SessionPointer update_;
};

CudaNetwork::CudaNetwork(NetworkPrograms programs, const SessionOptions& options)
    : Network(std::move(programs)), options_(options), maxShardRows_(kMaxShardRows) {
  executors_.release(std::make_unique<Executor>(*this));
}

CudaNetwork::~CudaNetwork() = default;

void CudaNetwork::useExecutor(const std::function<void(Executor&, size_t)>& use) {
  for (int singleGraphFailureCount = 0;;) {
    auto executor = executors_.acquire([&] { return std::make_unique<Executor>(*this); });
    const size_t maxShardRows = maxShardRows_;
    try {
      use(*executor, maxShardRows);
      executors_.release(std::move(executor));
      return;
    } catch (const Error& error) {
      if (std::string_view(error.code()) != "OUT_OF_MEMORY" || maxShardRows == 1) throw;
      // A single graph gets one more attempt, without the buffers of earlier shards.
      if (executor->isLatestShardOneGraph && ++singleGraphFailureCount > 1) {
        throw Error(
            "OUT_OF_MEMORY",
            "One graph requires more memory than the GPU has free: " + std::string(error.what()),
            "maxNodes");
      }
      maxShardRows_ = std::max<size_t>(1, std::min(maxShardRows, executor->latestShardRows) / 2);
      // A session's arena never shrinks, so the executors are released with it.
      executors_.clear();
    }
  }
}

void CudaNetwork::runEpoch(Task& task, const Dataset& dataset, const Epoch& epoch,
                           span<float> state) {
  for (const auto& storage : dataset.storages) storage->upload(task, options_);
  useExecutor([&](Executor& executor, size_t maxShardRows) {
    executor.runEpoch(task, dataset, epoch, state, maxShardRows);
  });
}

void CudaNetwork::runInference(Task& task, const Dataset& dataset, span<const float> weights,
                               span<const Buffer<float>> outputs) {
  useExecutor([&](Executor& executor, size_t maxShardRows) {
    executor.runInference(task, dataset, weights, outputs, maxShardRows);
  });
}

}  // namespace tsgn
