#pragma once

#include "neural/packed_storage.h"

namespace tsgn {

inline void executeRun(const cuda::CopyRun run) {
  for (u32 index = run.begin; index < run.end; ++index) run.target[index] = run.getElement(index);
}

// The runs that collate a batch in device memory. A run whose source has a copy on the GPU reads
// that copy, and any other source is transferred with the runs.
class DeviceRuns {
 public:
  DeviceRuns(const CudaStream& stream, int deviceIndex)
      : stream_(stream), deviceIndex_(deviceIndex) {}

  // Adds a run from index 0. `chunk` contains its source, or is null. The source must stay valid
  // until `launch`.
  void add(cuda::CopyRun run, const PackedChunk* chunk);

  // Returns a host array that `launch` copies to `target`.
  ArrayView addArray(ArrayView target);

  // Enqueues the runs that were added since the previous call.
  void launch(Task& task);

 private:
  struct StagedRun {
    size_t runIndex;
    size_t offset;
  };

  void reserveBuffers(size_t length);

  const CudaStream& stream_;
  int deviceIndex_;
  std::vector<cuda::CopyRun> runs_;
  std::vector<StagedRun> stagedRuns_;
  size_t stagedLength_ = 0;
  Arena arrays_;
  // Both hold the runs, and then the staged sources.
  CudaArray pinnedBuffer_;
  CudaArray deviceBuffer_;
};

}  // namespace tsgn
