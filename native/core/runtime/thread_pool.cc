#include "runtime/thread_pool.h"

#include <bitset>
#include <chrono>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

namespace tsgn {
namespace {

thread_local unsigned nestingDepth = 0;

}  // namespace

struct ThreadPool::Loop {
  Task* task;
  const LoopBody* body;
  size_t count;
  unsigned depth;
  std::atomic<size_t> nextIndex{0};
  std::bitset<kMaxThreads> usedSlots{1};  // the slots in use; the calling thread has slot 0
  std::exception_ptr exception = nullptr;
  size_t failedIndex = 0;

  [[nodiscard]] bool hasWork() const { return nextIndex.load(std::memory_order_relaxed) < count; }
};

ThreadPool& ThreadPool::getInstance() {
  // Never destroyed: its threads may still be running while the process exits.
  static auto* const pool = new ThreadPool();
  return *pool;
}

void ThreadPool::submit(std::function<void()> job) {
  // Two more threads than cores, so that a long job on every core does not block short jobs.
  static const unsigned maxThreadCount =
      std::min(std::thread::hardware_concurrency() + 2, kMaxThreads);
  {
    const std::lock_guard lock(mutex_);
    // A thread that helps with a loop can be busy for a long time, so it does not count.
    startThreads(jobs_.size() + 1, maxThreadCount + std::min(helperCount_, maxThreadCount));
    jobs_.push_back(std::move(job));
    hasQueuedJobs_ = true;
    notifyChange();
  }
}

void ThreadPool::startThreads(size_t minIdleCount, unsigned maxThreadCount) {
  for (; idleCount_ < minIdleCount && threadCount_ < maxThreadCount; ++threadCount_, ++idleCount_) {
    try {
      std::thread([this] { runWorker(); }).detach();
    } catch (const std::system_error&) {
      if (threadCount_ == 0) throw;
      return;  // at the system's thread limit, the existing threads run the jobs
    }
  }
}

void ThreadPool::notifyChange() {
  ++stateVersion_;
  stateChanged_.notify_all();
}

// Waking a thread takes about 50 microseconds, as long as a small loop runs. So a thread spins for
// 100 microseconds before it blocks.
void ThreadPool::waitForChange(std::unique_lock<std::mutex>& lock) {
  const u64 observedVersion = stateVersion_;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (stateVersion_ == observedVersion && std::chrono::steady_clock::now() < deadline)
    std::this_thread::yield();
  lock.lock();
  stateChanged_.wait(lock, [&] { return stateVersion_ != observedVersion; });
}

void ThreadPool::runWorker() {
  std::unique_lock lock(mutex_);
  for (;;) {
    const auto joinableLoop = std::ranges::find_if(loops_, [](const Loop* loop) {
      return loop->hasWork() && loop->task->helperCount_ + 1 < loop->task->threadCount();
    });
    if (!jobs_.empty()) {
      std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      hasQueuedJobs_ = !jobs_.empty();
      --idleCount_;
      lock.unlock();
      job();
      job = nullptr;
      lock.lock();
      ++idleCount_;
    } else if (joinableLoop != loops_.end()) {
      Task& task = *(*joinableLoop)->task;
      --idleCount_;
      ++helperCount_;
      ++task.helperCount_;
      joinLoop(**joinableLoop, lock, true);
      --task.helperCount_;
      --helperCount_;
      ++idleCount_;
    } else {
      waitForChange(lock);
    }
  }
}

void ThreadPool::runIndices(Loop& loop, unsigned slot, bool yieldsToJobs) {
  const unsigned outerDepth = std::exchange(nestingDepth, loop.depth + 1);
  while (!yieldsToJobs || !hasQueuedJobs_.load(std::memory_order_relaxed)) {
    const size_t index = loop.nextIndex.fetch_add(1, std::memory_order_relaxed);
    if (index >= loop.count) break;
    try {
      loop.task->checkCancelled();
      (*loop.body)(index, slot);
    } catch (...) {
      loop.nextIndex = loop.count;
      const std::lock_guard lock(mutex_);
      if (!loop.exception || index < loop.failedIndex) {
        loop.exception = std::current_exception();
        loop.failedIndex = index;
      }
    }
  }
  nestingDepth = outerDepth;
}

void ThreadPool::joinLoop(Loop& loop, std::unique_lock<std::mutex>& lock, bool yieldsToJobs) {
  unsigned slot = 1;
  while (loop.usedSlots[slot]) ++slot;
  loop.usedSlots.set(slot);
  lock.unlock();
  runIndices(loop, slot, yieldsToJobs);
  lock.lock();
  loop.usedSlots.reset(slot);
  notifyChange();
}

void ThreadPool::runLoop(Task& task, size_t count, const LoopBody& body) {
  if (count <= 1 || task.threadCount() == 1) {
    for (size_t index = 0; index < count; ++index) {
      task.checkCancelled();
      body(index, 0);
    }
    return;
  }
  Loop loop{.task = &task, .body = &body, .count = count, .depth = nestingDepth};
  std::unique_lock lock(mutex_);
  startThreads(std::min<size_t>(count, task.threadCount()) - 1, task.threadCount());
  loops_.push_back(&loop);
  notifyChange();
  lock.unlock();
  runIndices(loop, 0, false);

  // Until the helpers finish, join the nested loops that they start: one may process a huge graph.
  lock.lock();
  while (loop.usedSlots.count() > 1) {
    const auto nestedLoop = std::ranges::find_if(loops_, [&](const Loop* other) {
      return other->task == &task && other->depth > loop.depth && other->hasWork();
    });
    if (nestedLoop != loops_.end()) {
      joinLoop(**nestedLoop, lock, false);
    } else {
      waitForChange(lock);
    }
  }
  std::erase(loops_, &loop);
  lock.unlock();
  if (loop.exception) std::rethrow_exception(loop.exception);
}

}  // namespace tsgn
