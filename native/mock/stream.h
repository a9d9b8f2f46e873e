#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <vector>

namespace tsgn::mock {

using Operation = std::function<void()>;
using Graph = std::vector<Operation>;

// A CUDA stream that runs its operations as late as CUDA allows, so that a missing synchronization
// gives a wrong result.
struct Stream {
  std::deque<Operation> pending;
  size_t completedCount = 0;
  Graph* capture = nullptr;

  [[nodiscard]] size_t countEnqueued() const { return completedCount + pending.size(); }

  void enqueue(Operation operation) {
    if (capture == nullptr)
      pending.push_back(std::move(operation));
    else
      capture->push_back(std::move(operation));
  }

  void runUntil(size_t operationCount) {
    for (; completedCount < operationCount; ++completedCount) {
      pending.front()();
      pending.pop_front();
    }
  }
};

}  // namespace tsgn::mock
