#pragma once

#include <functional>

#include "runtime/task.h"

namespace tsgn {

enum class LoopControl : u8 {
  Continue,
  Drain,  // no further index starts, and those that have started complete
  Stop,   // no later index enters its ordered section
};

// Starts the ordered section of an index: blocks until every lower index has completed.
using EnterOrderedSection = std::function<void()>;
using OrderedLoopBody =
    std::function<LoopControl(size_t index, unsigned slot, const EnterOrderedSection& enter)>;

// A parallel loop whose bodies end in a section that runs in index order, on at most
// `maxConcurrency` threads. The exception of the lowest index is rethrown, unless a lower index
// stopped the loop. Returns the number of completed indices.
size_t parallelForOrdered(Task& task, size_t count, const OrderedLoopBody& body,
                          size_t maxConcurrency = kMaxThreads);

// Calls `body(begin, end)` on blocks of `blockSize` indices. In an ordered section, the threads
// that wait for it take some of the blocks; elsewhere the calling thread takes all. `body` must not
// throw.
void shareBlocksWithWaiters(size_t count, size_t blockSize,
                            const std::function<void(size_t begin, size_t end)>& body);

}  // namespace tsgn
