// Collation on the GPU: one copy transfers the runs, and one kernel executes them.
//
// Time on the host: O(runs + elements of the sources that are not on the GPU).

#include "neural/device_runs.h"

#include <cstring>

#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// One warp executes a run, so a longer one is split.
constexpr u32 kMaxRunLength = 4096;
constexpr size_t kStagedElementsPerBlock = size_t{1} << 16;

}  // namespace

void DeviceRuns::add(cuda::CopyRun run, const PackedChunk* chunk) {
  const u32* resident = chunk == nullptr ? nullptr : chunk->findOnDevice(run.source, deviceIndex_);
  if (resident != nullptr) run.source = resident;
  for (const u32 length = run.end; run.begin < length; run.begin = run.end) {
    run.end = std::min(length, run.begin + kMaxRunLength);
    if (run.source != nullptr && resident == nullptr) {
      stagedRuns_.push_back({runs_.size(), stagedLength_});
      stagedLength_ += run.end - run.begin;
    }
    runs_.push_back(run);
  }
}

ArrayView DeviceRuns::addArray(ArrayView target) {
  const span<u32> array = arrays_.allocate<u32>(target.length);
  add({.target = static_cast<u32*>(target.data),
       .source = array.data(),
       .end = static_cast<u32>(array.size())},
      nullptr);
  return array;
}

void DeviceRuns::reserveBuffers(size_t length) {
  stream_.waitForEvent();
  if (deviceBuffer_.length >= length) return;
  stream_.synchronize();
  pinnedBuffer_ = stream_.allocatePinned(length + (length / 2));
  deviceBuffer_ = stream_.allocateDevice(pinnedBuffer_.length);
}

void DeviceRuns::launch(Task& task) {
  const size_t runsLength = ArrayView(span(runs_)).length;
  reserveBuffers(runsLength + stagedLength_);
  u32* const pinnedSources = static_cast<u32*>(pinnedBuffer_.memory.get()) + runsLength;
  const u32* const deviceSources = static_cast<u32*>(deviceBuffer_.memory.get()) + runsLength;
  const size_t blockSize =
      1 + (stagedRuns_.size() / (1 + (stagedLength_ / kStagedElementsPerBlock)));
  parallelForBlocks(task, stagedRuns_.size(), blockSize, [&](size_t begin, size_t end) {
    for (const auto [runIndex, offset] : span(stagedRuns_).subspan(begin, end - begin)) {
      cuda::CopyRun& run = runs_[runIndex];
      const u32 length = run.end - run.begin;
      executeRun({.target = pinnedSources + offset,
                  .source = run.source + (size_t{run.begin} * run.stride),
                  .end = length,
                  .addend = run.addend,
                  .stride = run.stride});
      run = {.target = run.target + run.begin, .source = deviceSources + offset, .end = length};
    }
  });
  std::memcpy(pinnedBuffer_.memory.get(), runs_.data(), span(runs_).size_bytes());
  stream_.copy(deviceBuffer_.view(), pinnedBuffer_.view().slice(0, runsLength + stagedLength_));
  stream_.recordEvent();
  stream_.launch(cuda::CopyRuns{{runs_.size(), kMaxRunLength},
                                static_cast<const cuda::CopyRun*>(deviceBuffer_.memory.get())});
  runs_.clear();
  stagedRuns_.clear();
  stagedLength_ = 0;
  arrays_.reset();
}

}  // namespace tsgn
