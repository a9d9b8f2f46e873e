#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "runtime/task.h"

namespace tsgn {

// `slot` is below the task's thread count and is used by one thread at a time, so it can index
// per-thread scratch space.
using LoopBody = std::function<void(size_t index, unsigned slot)>;

// The process-wide thread pool. It runs submitted jobs, and idle threads help with their loops.
class ThreadPool {
 public:
  static ThreadPool& getInstance();

  // `job` must not throw.
  void submit(std::function<void()> job);

  // Calls `body` for each index below `count`, starting them in order, and returns when all have
  // finished. Loops may nest. If bodies throw, the exception of the lowest index is rethrown, so
  // that errors do not depend on timing.
  void runLoop(Task& task, size_t count, const LoopBody& body);

 private:
  struct Loop;

  ThreadPool() = default;
  // Starts threads until `minIdleCount` are idle or the pool has `maxThreadCount`.
  void startThreads(size_t minIdleCount, unsigned maxThreadCount);
  void notifyChange();
  void waitForChange(std::unique_lock<std::mutex>& lock);
  void runWorker();
  // Runs indices of `loop` until none remain or, with `yieldsToJobs`, a job is queued.
  void runIndices(Loop& loop, unsigned slot, bool yieldsToJobs);
  void joinLoop(Loop& loop, std::unique_lock<std::mutex>& lock, bool yieldsToJobs);

  std::mutex mutex_;
  std::condition_variable stateChanged_;
  std::atomic<u64> stateVersion_{0};  // incremented under the mutex at each change of jobs or loops
  std::deque<std::function<void()>> jobs_;
  std::atomic<bool> hasQueuedJobs_{false};
  std::vector<Loop*> loops_;
  unsigned threadCount_ = 0;
  unsigned idleCount_ = 0;
  unsigned helperCount_ = 0;
};

inline void parallelFor(Task& task, size_t count, const LoopBody& body) {
  ThreadPool::getInstance().runLoop(task, count, body);
}

// Calls `body(begin, end)` on blocks of `blockSize` indices. A single block runs on the calling
// thread.
template <class Body>
void parallelForBlocks(Task& task, size_t count, size_t blockSize, const Body& body) {
  if (count <= blockSize) {
    body(size_t{0}, count);
    return;
  }
  parallelFor(task, (count + blockSize - 1) / blockSize, [&](size_t block, unsigned) {
    body(block * blockSize, std::min(count, (block + 1) * blockSize));
  });
}

}  // namespace tsgn
