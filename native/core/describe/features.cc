// The ten handcrafted features of each graph, computed on the implicit adjacency. Graphs run in
// parallel; a large graph also computes its eigenvalue concurrently with its other features.
// Small stars, which most accounts have, take `tn` and `tsgn` from a table. The searches of a large
// graph are estimated for every mapping before any feature is computed.
// Preconditions: no variant is `teg`.
// Cost: O(nodes + links) time and memory for the degree features. See clustering.cc, eigenvalue.cc
// and distances_*.cc for the others.

#include "describe/features.h"

#include <array>
#include <bit>
#include <mutex>
#include <numeric>
#include <utility>

#include "describe/clustering.h"
#include "describe/distances.h"
#include "describe/eigenvalue.h"
#include "runtime/random.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

void describeDegrees(const BidirectionalIndex& index, Arena& arena, Features& features) {
  const bool isDirectedGraph = isDirected(index.variant);
  const span<u64> degrees = arena.allocate<u64>(index.nodeCount);  // out-degrees if directed
  u64 edgeCount = 0;
  u32 leafCount = 0;
  for (u32 node = 0; node < index.nodeCount; ++node) {
    edgeCount += index.successors.getDegree(node);
    leafCount += index.getDegree(node) == 1 ? 1 : 0;
    degrees[node] = isDirectedGraph ? index.successors.getDegree(node) : index.getDegree(node);
  }
  const double nodeCount = index.nodeCount;
  features.nodeCount = nodeCount;
  if (edgeCount == 0) return;
  features.edgeCount = static_cast<double>(edgeCount);
  features.averageDegree = 2 * features.edgeCount / nodeCount;
  features.leafFraction = leafCount / nodeCount;
  features.density = (isDirectedGraph ? 1 : 2) * features.edgeCount / (nodeCount * (nodeCount - 1));

  const span<u64> prefixSums = arena.allocate<u64>(index.successors.members.size() + 1);
  const span<u64> neighborDegreeSums = arena.allocateFilled<u64>(index.nodeCount);
  index.successors.addNeighborSums<u64>(degrees, prefixSums, neighborDegreeSums);
  if (!isDirectedGraph)
    index.predecessors.addNeighborSums<u64>(degrees, prefixSums, neighborDegreeSums);
  double total = 0;
  for (u32 node = 0; node < index.nodeCount; ++node) {
    if (neighborDegreeSums[node] > 0)
      total += static_cast<double>(neighborDegreeSums[node]) / static_cast<double>(degrees[node]);
  }
  features.averageNeighborDegree = total / nodeCount;
}

// Returns min(sampleSize, nodeCount) distinct nodes. The seed is fixed, so the sample depends only
// on the graph.
span<const u32> sampleNodes(u32 nodeCount, u32 sampleSize, Arena& arena) {
  const span<u32> nodes = arena.allocate<u32>(nodeCount);
  std::iota(nodes.begin(), nodes.end(), 0U);
  if (sampleSize >= nodeCount) return nodes;
  Random random(0);
  for (u32 i = 0; i < sampleSize; ++i)
    std::swap(nodes[i], nodes[i + random.nextBelow(nodeCount - i)]);
  return nodes.first(sampleSize);
}

OptionalDistances computeExactDistances(Task& task, const BidirectionalIndex& index,
                                        const SearchBudget& budget, Arena& arena) {
  if (!isDirected(index.variant)) return computeUndirectedDistances(task, index, budget, arena);
  if (index.maxGapSeconds == kNoGapLimit && !index.linksEqualTimes) {
    return computeDirectedDistances(task, index, budget, arena);
  }
  return computeDistancesByBfs(task, index, sampleNodes(index.nodeCount, kNone, arena), budget,
                               arena);
}

// Sets the betweenness and closeness of `features`. Returns false if the exact computation exceeds
// `budget.stepLimit`, in which case they are sampled estimates or unset.
bool describeDistances(Task& task, const BidirectionalIndex& index, const DistanceBudget& budget,
                       Arena& arena, Features& features) {
  OptionalDistances summaries = computeExactDistances(task, index, {budget.stepLimit}, arena);
  const bool isExact = summaries.has_value();
  if (!isExact && budget.sampleSize > 0) {
    summaries = computeDistancesByBfs(
        task, index, sampleNodes(index.nodeCount, budget.sampleSize, arena), {}, arena);
  }
  if (!summaries) return false;
  double interiorNodeCount = 0;
  double closenessSum = 0;
  for (const auto [sourceCount, distanceSum] : *summaries) {
    if (sourceCount == 0) continue;
    interiorNodeCount += static_cast<double>(distanceSum - sourceCount);
    closenessSum +=
        static_cast<double>(sourceCount * sourceCount) / static_cast<double>(distanceSum);
  }
  const double otherNodeCount = index.nodeCount - 1.0;
  const double pairCount = static_cast<double>(summaries->size()) * otherNodeCount;
  features.averageBetweenness =
      otherNodeCount > 1 ? interiorNodeCount / (pairCount * (otherNodeCount - 1)) : 0;
  features.averageCloseness = closenessSum / pairCount;
  return isExact;
}

// Returns false if the exact distances exceed the step limit.
bool describeIndex(Task& task, const BidirectionalIndex& index, const DistanceBudget& budget,
                   Arena& scratch, Features& features) {
  constexpr u32 kMinParallelNodeCount = 1U << 15;
  describeDegrees(index, scratch, features);
  if (features.edgeCount == 0) return true;

  bool isExact = true;
  const auto describeFeatureGroup = [&](size_t group, Arena& arena) {
    if (group == 0) {
      features.largestEigenvalue = computeLargestEigenvalue(task, index, arena);
    } else {
      isExact = describeDistances(task, index, budget, arena, features);
      features.averageClustering = computeAverageClustering(task, index, arena);
    }
  };
  if (index.nodeCount < kMinParallelNodeCount) {
    describeFeatureGroup(0, scratch);
    describeFeatureGroup(1, scratch);
  } else {
    parallelFor(task, 2, [&](size_t group, unsigned) {
      Arena arena;
      describeFeatureGroup(group, arena);
    });
  }
  return isExact;
}

constexpr u32 kMaxTabulatedLeafCount = 63;

// A graph in which every transaction has the endpoint `center`.
struct Star {
  u32 center;
  u32 leafCount;
  bool hasLoop;
};

// Returns nullopt unless `graph` is a star with fewer than kMaxTabulatedLeafCount leaves.
std::optional<Star> findSmallStar(const Graph& graph) {
  if (graph.size() == 0 || graph.addressCount() > kMaxTabulatedLeafCount) return std::nullopt;
  for (const u32 center : {graph.from[0], graph.to[0]}) {
    u64 counterparties = 0;
    u32 row = 0;
    for (; row < graph.size() && (graph.from[row] == center || graph.to[row] == center); ++row)
      counterparties |= u64{1} << (graph.from[row] ^ graph.to[row] ^ center);
    const u64 leaves = counterparties & ~(u64{1} << center);
    const auto leafCount = static_cast<u32>(std::popcount(leaves));
    if (row == graph.size() && leafCount + 1 == graph.addressCount())
      return Star{center, leafCount, leaves != counterparties};
  }
  return std::nullopt;
}

Features describeStar(Variant variant, u32 center, u32 leafCount) {
  Arena arena;
  const span<u32> leaves = arena.allocate<u32>(leafCount);
  for (u32 leaf = 0; leaf < leafCount; ++leaf) leaves[leaf] = leaf < center ? leaf : leaf + 1;
  const span<const double> zeros = arena.allocateFilled<double>(leafCount);
  const Graph graph{arena.allocateFilled<std::string_view>(leafCount + 1),
                    arena.allocateFilled<u32>(leafCount, center), leaves, zeros, zeros};
  Task task(1);
  Features features{};
  describeIndex(task, buildBidirectionalIndex(task, graph, {variant}, arena), {}, arena, features);
  return features;
}

// A star's `tsgn` is a clique of its pairs. Its `tn` depends only on the leaf count and, through
// the order of floating-point sums, on the index of the center.
const Features& getStarFeatures(Variant variant, const Star& star) {
  struct Entry {
    std::once_flag isComputed;
    Features features{};
  };
  using Row = std::array<Entry, kMaxTabulatedLeafCount + 1>;
  static std::array<Row, kMaxTabulatedLeafCount + 1> tnEntries;
  static Row tsgnEntries;

  const bool isTn = variant == Variant::Tn;
  const u32 leafCount = star.leafCount + (!isTn && star.hasLoop ? 1 : 0);
  Entry& entry = isTn ? tnEntries[leafCount][star.center] : tsgnEntries[leafCount];
  std::call_once(entry.isComputed, [&] {
    entry.features = describeStar(variant, isTn ? star.center : 0, leafCount);
  });
  return entry.features;
}

// Returns the index of the last mapping whose searches are estimated to exceed `stepLimit`, and
// sets its `nodeCount`. Returns kNone if there is none.
u32 findOverLimitMapping(Task& task, const Graph& graph, span<const Mapping> mappings,
                         double stepLimit, Arena& scratch, span<Features> rows) {
  // An upper bound on every variant's worst case: 2 sources and 4 steps for each transaction.
  const double size = graph.size();
  if (8 * size * (size + 256) <= stepLimit) return kNone;
  for (auto mapping = static_cast<u32>(mappings.size()); mapping-- > 0;) {
    scratch.reset();
    const auto index = buildBidirectionalIndex(task, graph, mappings[mapping], scratch);
    describeDegrees(index, scratch, rows[mapping]);
    if (rows[mapping].edgeCount > 0 &&
        !computeExactDistances(task, index, {stepLimit, true}, scratch)) {
      return mapping;
    }
  }
  return kNone;
}

// Whether `second` is `multiple` under the gap rules of `first`, which is `temporal`. The two
// graphs are then equal unless a pair has several transactions.
bool isMultipleOfTemporal(const Mapping& first, const Mapping& second) {
  return first.variant == Variant::Temporal && second.variant == Variant::Multiple &&
         first.maxGapSeconds == second.maxGapSeconds && first.gapQuantile == second.gapQuantile &&
         first.linksEqualTimes == second.linksEqualTimes;
}

// Fills one of `rows` for each mapping, and returns the element of `overLimitMappings`.
u32 describeGraph(Task& task, const Graph& graph, span<const Mapping> mappings,
                  const DistanceBudget& budget, Arena& scratch, span<Features> rows) {
  const bool isSampled = budget.sampleSize > 0;
  std::ranges::fill(rows, Features{});
  u32 overLimitMapping =
      isSampled ? kNone
                : findOverLimitMapping(task, graph, mappings, budget.stepLimit, scratch, rows);
  const std::optional<Star> star = findSmallStar(graph);
  for (u32 i = 0; i < mappings.size() && (isSampled || overLimitMapping == kNone); ++i) {
    if (star && !isDirected(mappings[i].variant)) {
      rows[i] = getStarFeatures(mappings[i].variant, *star);
    } else if (i > 0 && isMultipleOfTemporal(mappings[i - 1], mappings[i]) &&
               rows[i - 1].nodeCount == graph.size()) {
      rows[i] = rows[i - 1];
    } else {
      scratch.reset();
      const auto index = buildBidirectionalIndex(task, graph, mappings[i], scratch);
      if (!describeIndex(task, index, budget, scratch, rows[i])) overLimitMapping = i;
    }
  }
  return overLimitMapping;
}

}  // namespace

FeatureTable describeGraphs(Task& task, const GraphSet& set, span<const Mapping> mappings,
                            const DistanceBudget& budget) {
  FeatureTable table{Buffer<Features>(set.graphs.size() * mappings.size()),
                     Buffer<u32>(set.graphs.size())};
  forEachGraphWithScratch(task, set, [&](size_t graph, Arena& scratch) {
    table.overLimitMappings[graph] =
        describeGraph(task, set.graphs[graph], mappings, budget, scratch,
                      table.rows.view(graph * mappings.size(), mappings.size()));
  });
  return table;
}

}  // namespace tsgn
