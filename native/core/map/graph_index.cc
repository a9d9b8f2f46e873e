// Implicit adjacency of each variant. Links are sorted by (from, time), so a node's successors or
// predecessors are one or two contiguous ranges; the timed variants find them by binary search.
// Preconditions: the graph's rows are sorted as Graph specifies.
// Cost: O(rows + addresses) time and memory, plus O(links log links) time for timed variants. A
// gapQuantile below 1 repeats the binary searches up to 64 times.

#include "map/graph_index.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "map/slices.h"
#include "runtime/grouping.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr size_t kLinksPerBlock = size_t{1} << 14;

// Returns the first position in `range` whose time fails `predicate`. The binary search is
// branch-free because the comparisons are unpredictable.
template <class Predicate>
u32 findPartitionPoint(span<const double> times, Range range, const Predicate& predicate) {
  u32 base = range.begin;
  u32 length = range.size();
  if (length == 0) return base;
  for (; length > 1; length -= length / 2) {
    base += predicate(times[base + (length / 2) - 1]) ? length / 2 : 0;
  }
  return base + (predicate(times[base]) ? 1 : 0);
}

// Returns the links that leave the receiver of `link` at most `maxGap` seconds after it. With
// `linksEqualTimes`, a self-transfer's range includes itself.
Range findLaterLinks(const GraphIndex& index, size_t link, double maxGap) {
  const Links& links = index.links;
  const double linkTime = links.time[link];
  Range range = links.getOutgoing(links.to[link]);
  range.begin =
      index.linksEqualTimes
          ? findPartitionPoint(links.time, range, [=](double time) { return time < linkTime; })
          : findPartitionPoint(links.time, range, [=](double time) { return time <= linkTime; });
  if (maxGap != kNoGapLimit) {
    range.end = findPartitionPoint(links.time, range,
                                   [=](double time) { return time - linkTime <= maxGap; });
  }
  return range;
}

// Returns the part of `range` whose `times` precede `linkTime` by at most `index.maxGapSeconds`.
// With `linksEqualTimes`, a self-transfer's range includes itself.
Range findEarlierLinks(const GraphIndex& index, span<const double> times, Range range,
                       double linkTime) {
  const double maxGap = index.maxGapSeconds;
  range.end = index.linksEqualTimes
                  ? findPartitionPoint(times, range, [=](double time) { return time <= linkTime; })
                  : findPartitionPoint(times, range, [=](double time) { return time < linkTime; });
  if (maxGap != kNoGapLimit) {
    range.begin =
        findPartitionPoint(times, range, [=](double time) { return linkTime - time > maxGap; });
  }
  return range;
}

// Returns the minimum gap, in seconds, that keeps the fraction `quantile` of the edges. There may
// be too many gaps to list, so it bisects on the bit pattern, which is monotonic for non-negative
// doubles.
double computeGapQuantile(Task& task, const GraphIndex& index, double quantile) {
  const Links& links = index.links;
  const auto countEdgesWithinGap = [&](double gap) {
    task.checkCancelled();
    u64 edgeCount = 0;
    for (u32 link = 0; link < links.size(); ++link) {
      edgeCount += findLaterLinks(index, link, gap).size() -
                   (index.linksEqualTimes && links.isLoop(link) ? 1 : 0);
    }
    return static_cast<double>(edgeCount);
  };
  const double minEdgeCount = quantile * countEdgesWithinGap(kNoGapLimit);
  u64 low = 0;
  auto high = std::bit_cast<u64>(kNoGapLimit);
  while (low < high) {
    const u64 middle = std::midpoint(low, high);
    if (countEdgesWithinGap(std::bit_cast<double>(middle)) >= minEdgeCount) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return std::bit_cast<double>(low);
}

template <class GetRange>
Adjacency buildSingleRangeAdjacency(Task& task, Arena& arena, span<const u32> members,
                                    u32 nodeCount, const GetRange& getRange) {
  const span<Range> ranges = arena.allocate<Range>(nodeCount);
  parallelForBlocks(task, nodeCount, kLinksPerBlock, [&](size_t begin, size_t end) {
    for (size_t node = begin; node < end; ++node) ranges[node] = getRange(static_cast<u32>(node));
  });
  return {members, ranges, 1};
}

enum class NeighborOrder : u8 { Lower, Higher };

// Builds the edges of `tsgn` to lower or higher node indices. The pairs at each address form a
// clique, and two pairs share at most one address, so a pair's neighbours are the other entries in
// its two endpoints' incidence lists.
Adjacency buildLineGraphAdjacency(Arena& arena, const Links& links, NeighborOrder order) {
  const Groups<> incidentLinks = groupByKey(arena, links.addressCount(), [&](const auto& emit) {
    for (u32 link = 0; link < links.size(); ++link) {
      emit(links.from[link], link);
      if (!links.isLoop(link)) emit(links.to[link], link);
    }
  });
  const span<Range> ranges = arena.allocateFilled<Range>(size_t{2} * links.size(), {0, 0});
  for (u32 address = 0; address < links.addressCount(); ++address) {
    const Range list = incidentLinks.getRange(address);
    for (u32 position = list.begin; position < list.end; ++position) {
      const size_t link = incidentLinks.values[position];
      ranges[(2 * link) + (links.from[link] == address ? 0 : 1)] =
          order == NeighborOrder::Higher ? Range{position + 1, list.end}
                                         : Range{list.begin, position};
    }
  }
  return {incidentLinks.values, ranges, 2};
}

Adjacency indexSuccessors(Task& task, const GraphIndex& index, Arena& arena) {
  const Links& links = index.links;
  if (hasAddressNodes(index.variant)) {
    return buildSingleRangeAdjacency(task, arena, links.to, index.nodeCount,
                                     [&](u32 address) { return links.getOutgoing(address); });
  }
  if (index.variant == Variant::Tsgn)
    return buildLineGraphAdjacency(arena, links, NeighborOrder::Higher);

  const span<u32> members = arena.allocate<u32>(links.size());
  std::iota(members.begin(), members.end(), 0U);
  if (index.variant == Variant::Directed) {
    return buildAdjacencyExcludingSelf(arena, members,
                                       [&](u32 link) { return links.getOutgoing(links.to[link]); });
  }
  const auto getLaterLinks = [&](u32 link) {
    return findLaterLinks(index, link, index.maxGapSeconds);
  };
  return index.linksEqualTimes
             ? buildAdjacencyExcludingSelf(arena, members, getLaterLinks)
             : buildSingleRangeAdjacency(task, arena, members, links.size(), getLaterLinks);
}

Groups<> groupLinksByReceiver(Arena& arena, const Graph& graph, const Links& links) {
  // The graph's rows are in time order, so iterating over them orders each group without a sort.
  const span<u32> linkByRow = arena.allocateFilled<u32>(graph.size(), kNone);
  for (u32 link = 0; link < links.size(); ++link) linkByRow[links.lastRow[link]] = link;
  return groupByKey(arena, links.addressCount(), [&](const auto& emit) {
    for (u32 row = 0; row < graph.size(); ++row) {
      if (linkByRow[row] != kNone) emit(graph.to[row], linkByRow[row]);
    }
  });
}

}  // namespace

GraphIndex indexGraph(Task& task, const Graph& graph, const Mapping& mapping, Arena& arena,
                      Arena& scratch) {
  require(mapping.maxGapSeconds >= 0, "maxGapSeconds must be at least 0.");
  require(mapping.gapQuantile > 0 && mapping.gapQuantile <= 1, "gapQuantile must be in (0, 1].");
  GraphIndex index;
  index.variant = mapping.variant;
  index.links = mapping.variant == Variant::Teg
                    ? sliceLinks(graph, mapping.slicing, arena, scratch)
                    : mergeLinks(graph, mapping.variant, arena, scratch);
  index.nodeCount = hasAddressNodes(mapping.variant) ? graph.addressCount() : index.links.size();
  if (isTimed(mapping.variant)) {
    index.linksEqualTimes = mapping.linksEqualTimes;
    index.maxGapSeconds = mapping.maxGapSeconds;
    if (mapping.gapQuantile < 1) {
      index.maxGapSeconds =
          std::min(mapping.maxGapSeconds, computeGapQuantile(task, index, mapping.gapQuantile));
    }
  }
  index.successors = indexSuccessors(task, index, arena);
  return index;
}

Adjacency indexPredecessors(Task& task, const Graph& graph, const GraphIndex& index, Arena& arena) {
  const Links& links = index.links;
  if (index.variant == Variant::Tn) {
    const Groups<> lowerNeighbors = groupByKey(arena, index.nodeCount, [&](const auto& emit) {
      for (u32 link = 0; link < links.size(); ++link) emit(links.to[link], links.from[link]);
    });
    return buildSingleRangeAdjacency(task, arena, lowerNeighbors.values, index.nodeCount,
                                     [&](u32 address) { return lowerNeighbors.getRange(address); });
  }
  if (index.variant == Variant::Tsgn)
    return buildLineGraphAdjacency(arena, links, NeighborOrder::Lower);

  const Groups<> incoming = groupLinksByReceiver(arena, graph, links);
  if (index.variant == Variant::Directed) {
    return buildAdjacencyExcludingSelf(
        arena, incoming.values, [&](u32 link) { return incoming.getRange(links.from[link]); });
  }
  const span<double> times = arena.allocate<double>(links.size());
  for (u32 i = 0; i < links.size(); ++i) times[i] = links.time[incoming.values[i]];
  const auto getEarlierLinks = [&](u32 link) {
    return findEarlierLinks(index, times, incoming.getRange(links.from[link]), links.time[link]);
  };
  return index.linksEqualTimes
             ? buildAdjacencyExcludingSelf(arena, incoming.values, getEarlierLinks)
             : buildSingleRangeAdjacency(task, arena, incoming.values, links.size(),
                                         getEarlierLinks);
}

Range findLinksAtTime(const Links& links, u32 from, u32 to, double time) {
  Range range = links.getOutgoing(from);
  range.begin =
      findPartitionPoint(links.time, range, [=](double linkTime) { return linkTime < time; });
  range.end =
      findPartitionPoint(links.time, range, [=](double linkTime) { return linkTime <= time; });
  // Rows with equal time and sender are sorted by receiver.
  const auto matches = std::ranges::equal_range(links.to.subspan(range.begin, range.size()), to);
  const auto begin = static_cast<u32>(std::to_address(matches.begin()) - links.to.data());
  return {begin, begin + static_cast<u32>(matches.size())};
}

}  // namespace tsgn
