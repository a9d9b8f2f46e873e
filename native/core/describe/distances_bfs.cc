// Breadth-first search over neighbour ranges. A union-find structure skips visited positions of the
// member list, so each position is visited once however many ranges contain it.
// Preconditions: the elements of `nodes` are distinct node indices.
// Cost: near-linear time in nodes + links per search, independent of the edge count, and O(nodes +
// links) memory per thread.

#include <numeric>

#include "describe/distances.h"

namespace tsgn {
namespace {

// Iterates over the positions of ranges, skipping those visited since the last reset.
class UnvisitedPositions {
 public:
  void resize(size_t size) {
    next_.resize(size + 1);
    std::iota(next_.begin(), next_.end(), 0U);
  }

  template <class Visit>
  void visitRange(Range range, const Visit& visit) {
    for (u32 position = findNextUnvisited(range.begin); position < range.end;
         position = findNextUnvisited(position)) {
      next_[position] = position + 1;
      visited_.push_back(position);
      visit(position);
    }
  }

  void reset() {
    for (const u32 position : visited_) next_[position] = position;
    visited_.clear();
  }

 private:
  u32 findNextUnvisited(u32 position) {
    while (next_[position] != position) position = next_[position] = next_[next_[position]];
    return position;
  }

  std::vector<u32> next_;
  std::vector<u32> visited_;
};

class RangeBfs {
 public:
  DistanceSummary searchToTarget(const BidirectionalIndex& index, u32 target) {
    if (lastTarget_.empty()) {
      lastTarget_.resize(index.nodeCount, kNone);
      backward_.resize(index.predecessors.members.size());
      forward_.resize(index.successors.members.size());
    }
    const auto expandNode = [&](const Adjacency& adjacency, UnvisitedPositions& unvisited,
                                u32 node) {
      for (const Range range : adjacency.getRanges(node)) {
        unvisited.visitRange(range, [&](u32 position) {
          const u32 neighbor = adjacency.members[position];
          if (lastTarget_[neighbor] != target) queue_.push_back(neighbor);
          lastTarget_[neighbor] = target;
        });
      }
    };

    DistanceSummary summary{0, 0};
    queue_.assign(1, target);
    lastTarget_[target] = target;
    for (size_t head = 0, level = 1; head < queue_.size(); ++level) {
      const size_t levelEnd = queue_.size();
      for (; head < levelEnd; ++head) {
        expandNode(index.predecessors, backward_, queue_[head]);
        if (!isDirected(index.variant)) expandNode(index.successors, forward_, queue_[head]);
      }
      summary.distanceSum += level * (queue_.size() - levelEnd);
    }
    summary.sourceCount = queue_.size() - 1;
    backward_.reset();
    forward_.reset();
    return summary;
  }

 private:
  std::vector<u32> lastTarget_;  // target of the latest search that reached each node
  std::vector<u32> queue_;
  UnvisitedPositions backward_;
  UnvisitedPositions forward_;
};

}  // namespace

OptionalDistances computeDistancesByBfs(Task& task, const BidirectionalIndex& index,
                                        span<const u32> nodes, const SearchBudget& budget,
                                        Arena& arena) {
  const span<DistanceSummary> summaries = arena.allocate<DistanceSummary>(nodes.size());
  std::vector<RangeBfs> searches(task.threadCount());
  const auto search = [&](size_t i, unsigned slot) {
    summaries[i] = searches[slot].searchToTarget(index, nodes[i]);
    return summaries[i].sourceCount;
  };
  if (!runBudgetedSearches(task, nodes.size(), index.nodeCount, budget, search))
    return std::nullopt;
  return summaries;
}

}  // namespace tsgn
