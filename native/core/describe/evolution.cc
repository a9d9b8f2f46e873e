// Measures of the rule-based detectors, each computed by one pass over the rows (grouped by sender
// for the repeat fraction).
// Preconditions: the graph's rows are sorted by time.
// Cost: O(rows + addresses) time and memory.

#include "describe/evolution.h"

#include "map/slices.h"
#include "runtime/grouping.h"

namespace tsgn {

CentralRatios computeCentralRatios(const Graph& graph, u32 target) {
  if (graph.size() == 0) return {0, 0};
  double targetRowCount = 0;
  double targetAmount = 0;
  double totalAmount = 0;
  for (u32 row = 0; row < graph.size(); ++row) {
    const bool isTargetRow = graph.from[row] == target || graph.to[row] == target;
    targetRowCount += isTargetRow ? 1 : 0;
    targetAmount += isTargetRow ? graph.amount[row] : 0;
    totalAmount += graph.amount[row];
  }
  return {targetRowCount / graph.size(),
          totalAmount > 0 ? targetAmount / totalAmount : targetRowCount / graph.size()};
}

double computeSliceDensity(const Graph& graph, u32 sliceCount, Arena& arena) {
  double occupiedCount = 0;
  u32 previousSlice = kNone;
  for (const u32 slice : computeRowSlices(graph, sliceCount, arena)) {
    occupiedCount += slice != previousSlice ? 1 : 0;
    previousSlice = slice;
  }
  return occupiedCount / sliceCount;
}

double computeRepeatFraction(const Graph& graph, u32 sliceCount, u32 earlySliceCount,
                             Arena& arena) {
  const span<const u32> slices = computeRowSlices(graph, sliceCount, arena);
  const Groups<> rowsBySender = groupByKey(arena, graph.addressCount(), [&](const auto& emit) {
    for (u32 row = 0; row < graph.size(); ++row) emit(graph.from[row], row);
  });
  const span<u32> lastEarlySender = arena.allocateFilled<u32>(graph.addressCount(), kNone);
  double lateCount = 0;
  double repeatCount = 0;
  // Each sender's rows are in time order, so its early rows precede its late rows.
  for (const u32 row : rowsBySender.values) {
    if (slices[row] < earlySliceCount) {
      lastEarlySender[graph.to[row]] = graph.from[row];
    } else {
      ++lateCount;
      repeatCount += lastEarlySender[graph.to[row]] == graph.from[row] ? 1 : 0;
    }
  }
  return repeatCount / std::max(1.0, lateCount);
}

}  // namespace tsgn
