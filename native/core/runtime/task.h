#pragma once

#include <algorithm>
#include <atomic>

#include "runtime/constants.h"
#include "runtime/error.h"
#include "runtime/types.h"

namespace tsgn {

// The state of one call into the core: its thread limit, progress counters and cancellation flag.
class Task {
 public:
  explicit Task(unsigned threadCount) : threadCount_(std::clamp(threadCount, 1U, kMaxThreads)) {}

  [[nodiscard]] unsigned threadCount() const { return threadCount_; }

  void cancel() { isCancelled_.store(true, std::memory_order_relaxed); }
  void checkCancelled() const {
    if (isCancelled_.load(std::memory_order_relaxed))
      throw Error("ABORTED", "The call was aborted.");
  }

  void addTotalWork(u64 units) { totalWork_.fetch_add(units, std::memory_order_relaxed); }
  void addCompletedWork(u64 units) { completedWork_.fetch_add(units, std::memory_order_relaxed); }
  [[nodiscard]] u64 totalWork() const { return totalWork_.load(std::memory_order_relaxed); }
  [[nodiscard]] u64 completedWork() const { return completedWork_.load(std::memory_order_relaxed); }

 private:
  friend class ThreadPool;

  unsigned threadCount_;
  unsigned helperCount_ = 0;  // pool threads in this task's loops; guarded by the pool's mutex
  std::atomic<bool> isCancelled_{false};
  std::atomic<u64> totalWork_{0};
  std::atomic<u64> completedWork_{0};
};

}  // namespace tsgn
