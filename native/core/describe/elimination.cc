// Largest eigenvalue by bisection. All eigenvalues of A are below x if and only if Gaussian
// elimination on xI - A has only positive pivots. Eliminating a node connects its neighbours, so
// nodes are eliminated in minimum-degree order.
// Preconditions: the eigenvalue is positive and lies in [low, high].
// Cost: O(nodes) memory and time per bisection step, because the degree and the fill are limited.

#include "describe/elimination.h"

#include <array>
#include <unordered_map>
#include <utility>

#include "describe/lanczos.h"

namespace tsgn {
namespace {

// Limits on a node's degree at its elimination and on the off-diagonal entries, including fill. A
// graph that exceeds either is rejected.
constexpr u32 kMaxPivotDegree = 8;
constexpr size_t kMaxEntriesPerNode = 4;

// An off-diagonal entry in one node's row: the neighbour, and the entry's index in the value array.
struct MatrixEntry {
  u32 node;
  u32 entryIndex;
};

// The symbolic factorization, which does not depend on the shift x.
struct EliminationSchedule {
  struct Step {
    u32 node;
    u32 neighborCount;
  };
  std::vector<Step> steps;
  std::vector<MatrixEntry> neighbors;  // of each step's node at its elimination, concatenated
  std::vector<u32> updatedEntries;     // entry index for each pair of a step's neighbours
  size_t edgeCount = 0;                // the first edgeCount entries are edges; the rest are fill
  size_t entryCount = 0;
};

class EliminationScheduler {
 public:
  explicit EliminationScheduler(u32 nodeCount) : neighbors_(nodeCount), degrees_(nodeCount) {}

  std::optional<EliminationSchedule> buildSchedule(const Task& task, const Adjacency& successors) {
    for (u32 node = 0; node < neighbors_.size(); ++node) {
      task.checkCancelled();
      for (const Range range : successors.getRanges(node)) {
        for (const u32 successor : successors.members.subspan(range.begin, range.size()))
          getOrAddEntry(node, successor);
      }
      if (!isWithinFillLimit()) return std::nullopt;
    }
    schedule_.edgeCount = entryIndices_.size();
    for (u32 node = 0; node < neighbors_.size(); ++node) enqueueNode(node);
    while (schedule_.steps.size() < neighbors_.size()) {
      task.checkCancelled();
      const u32 node = findMinDegreeNode();
      if (node == kNone || !isWithinFillLimit()) return std::nullopt;
      eliminateNode(node);
    }
    schedule_.entryCount = entryIndices_.size();
    return std::move(schedule_);
  }

 private:
  [[nodiscard]] bool isWithinFillLimit() const {
    return entryIndices_.size() <= kMaxEntriesPerNode * neighbors_.size();
  }

  u32 getOrAddEntry(u32 a, u32 b) {
    const auto [iterator, isNew] = entryIndices_.try_emplace(
        (u64{std::min(a, b)} << 32) | std::max(a, b), static_cast<u32>(entryIndices_.size()));
    if (isNew) {
      neighbors_[a].push_back({b, iterator->second});
      neighbors_[b].push_back({a, iterator->second});
      ++degrees_[a];
      ++degrees_[b];
    }
    return iterator->second;
  }

  void enqueueNode(u32 node) {
    if (degrees_[node] <= kMaxPivotDegree) nodesByDegree_[degrees_[node]].push_back(node);
  }

  u32 findMinDegreeNode() {
    for (u32 degree = 0; degree <= kMaxPivotDegree; ++degree) {
      for (std::vector<u32>& nodes = nodesByDegree_[degree]; !nodes.empty(); nodes.pop_back()) {
        if (degrees_[nodes.back()] == degree) return nodes.back();
      }
    }
    return kNone;
  }

  void eliminateNode(u32 node) {
    std::vector<MatrixEntry> neighbors = std::move(neighbors_[node]);
    std::erase_if(neighbors,
                  [&](MatrixEntry neighbor) { return degrees_[neighbor.node] == kNone; });
    schedule_.steps.push_back({node, std::exchange(degrees_[node], kNone)});
    for (size_t i = 0; i < neighbors.size(); ++i) {
      schedule_.neighbors.push_back(neighbors[i]);
      for (size_t j = 0; j < i; ++j)
        schedule_.updatedEntries.push_back(getOrAddEntry(neighbors[i].node, neighbors[j].node));
    }
    for (const MatrixEntry neighbor : neighbors) {
      --degrees_[neighbor.node];
      enqueueNode(neighbor.node);
    }
  }

  std::unordered_map<u64, u32> entryIndices_;
  std::vector<std::vector<MatrixEntry>> neighbors_;
  std::vector<u32> degrees_;  // kNone once eliminated
  // Bucket queue with lazy deletion: a node also remains in the buckets of its earlier degrees.
  std::array<std::vector<u32>, kMaxPivotDegree + 1> nodesByDegree_;
  EliminationSchedule schedule_;
};

// Returns whether shift * I - A is positive definite. `pivots` and `entries` are scratch space for
// the diagonal and the negated off-diagonal entries.
bool arePivotsPositive(const EliminationSchedule& schedule, double shift, span<double> pivots,
                       span<double> entries) {
  std::ranges::fill(pivots, shift);
  std::ranges::fill(entries.first(schedule.edgeCount), 1);
  std::ranges::fill(entries.subspan(schedule.edgeCount), 0);
  span<const MatrixEntry> neighbors = schedule.neighbors;
  auto updatedEntry = schedule.updatedEntries.begin();
  for (const auto [node, neighborCount] : schedule.steps) {
    const double pivot = pivots[node];
    if (pivot <= 0) return false;
    for (u32 i = 0; i < neighborCount; ++i) {
      const double factor = entries[neighbors[i].entryIndex] / pivot;
      pivots[neighbors[i].node] -= factor * entries[neighbors[i].entryIndex];
      for (u32 j = 0; j < i; ++j)
        entries[*updatedEntry++] += factor * entries[neighbors[j].entryIndex];
    }
    neighbors = neighbors.subspan(neighborCount);
  }
  return true;
}

}  // namespace

std::optional<double> computeEigenvalueByElimination(const Task& task, const GraphIndex& index,
                                                     double low, double high) {
  const std::optional<EliminationSchedule> schedule =
      EliminationScheduler(index.nodeCount).buildSchedule(task, index.successors);
  if (!schedule) return std::nullopt;
  const Buffer<double> pivots(index.nodeCount);
  const Buffer<double> entries(schedule->entryCount);
  return findLeastUpperBound(low, high, [&](double bound) {
    task.checkCancelled();
    return arePivotsPositive(*schedule, bound, pivots.view(), entries.view());
  });
}

}  // namespace tsgn
