#include "runtime/ordered_loop.h"

#include <condition_variable>
#include <exception>
#include <mutex>

#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// Unwinds a body whose index follows one that stopped the loop or failed.
struct LoopStopped : std::exception {};

// The blocks that the thread in an ordered section shares.
struct SharedBlocks {
  const std::function<void(size_t, size_t)>* body = nullptr;
  size_t count = 0;
  size_t blockSize = 0;
  size_t nextIndex = 0;
  size_t runningCount = 0;
};

struct OrderedLoop {
  std::mutex mutex;
  std::condition_variable stateChanged;
  size_t startedCount = 0;
  size_t completedCount = 0;
  LoopControl control = LoopControl::Continue;
  SharedBlocks blocks;

  // Runs shared blocks until `isDone()` holds.
  template <class IsDone>
  void helpUntil(std::unique_lock<std::mutex>& lock, const IsDone& isDone) {
    while (!isDone()) {
      if (blocks.nextIndex == blocks.count) {
        stateChanged.wait(lock);
        continue;
      }
      const size_t begin = blocks.nextIndex;
      const size_t end = std::min(blocks.count, begin + blocks.blockSize);
      const auto& body = *blocks.body;
      blocks.nextIndex = end;
      ++blocks.runningCount;
      lock.unlock();
      body(begin, end);
      lock.lock();
      if (--blocks.runningCount == 0 && blocks.nextIndex == blocks.count) stateChanged.notify_all();
    }
  }

  // Returns false if the loop has stopped before `index`.
  bool waitForIndex(std::unique_lock<std::mutex>& lock, size_t index) {
    helpUntil(lock, [&] { return completedCount == index || control == LoopControl::Stop; });
    return control != LoopControl::Stop;
  }
};

// The loop whose ordered section this thread is in.
thread_local OrderedLoop* enteredLoop = nullptr;

}  // namespace

size_t parallelForOrdered(Task& task, size_t count, const OrderedLoopBody& body,
                          size_t maxConcurrency) {
  OrderedLoop loop;
  std::exception_ptr exception = nullptr;
  // Indices are claimed here and not by parallelFor, which on cancellation can claim one and never
  // run it. That would block every later index.
  const auto runIndices = [&](size_t, unsigned slot) {
    OrderedLoop* const outerLoop = enteredLoop;
    std::unique_lock lock(loop.mutex);
    while (loop.control == LoopControl::Continue && loop.startedCount < count) {
      const size_t index = loop.startedCount++;
      const EnterOrderedSection enter = [&] {
        std::unique_lock sectionLock(loop.mutex);
        if (!loop.waitForIndex(sectionLock, index)) throw LoopStopped();
        enteredLoop = &loop;
      };
      lock.unlock();
      LoopControl control = LoopControl::Stop;
      std::exception_ptr bodyException = nullptr;
      try {
        task.checkCancelled();
        control = body(index, slot, enter);
      } catch (...) {
        bodyException = std::current_exception();
      }
      enteredLoop = outerLoop;
      lock.lock();
      if (!loop.waitForIndex(lock, index)) return;
      exception = bodyException;
      loop.control = std::max(loop.control, control);
      ++loop.completedCount;
      loop.stateChanged.notify_all();
    }
  };
  parallelFor(task, std::min({count, maxConcurrency, size_t{task.threadCount()}}), runIndices);
  if (exception) std::rethrow_exception(exception);
  return loop.completedCount;
}

void shareBlocksWithWaiters(size_t count, size_t blockSize,
                            const std::function<void(size_t begin, size_t end)>& body) {
  if (enteredLoop == nullptr || count <= blockSize) {
    body(0, count);
    return;
  }
  OrderedLoop& loop = *enteredLoop;
  std::unique_lock lock(loop.mutex);
  loop.blocks = {&body, count, blockSize};
  loop.stateChanged.notify_all();
  loop.helpUntil(lock,
                 [&] { return loop.blocks.nextIndex == count && loop.blocks.runningCount == 0; });
}

}  // namespace tsgn
