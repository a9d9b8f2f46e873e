// Triangle counting without materialized edges. A TSGN triangle is either a triangle of addresses,
// found by degree-ordered enumeration, or lies around one address, where it has a closed form.
// Preconditions: the index has at least one node.
// Cost: O(links^1.5) time and O(links + threads * addresses) memory for untimed variants; O(nodes)
// for timed ones. `linksEqualTimes` adds a visit to each edge that joins equal times or ends at a
// self-transfer.

#include "describe/clustering.h"

#include <atomic>
#include <utility>

#include "runtime/grouping.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// An address pair, stored at its lower-degree endpoint. `forwardLink` runs to `neighbor` and
// `backwardLink` from it; either may be kNone.
struct Arc {
  u32 neighbor;
  u32 forwardLink;
  u32 backwardLink;
};

// Orients each pair from its lower-degree endpoint, which bounds triangle enumeration by
// O(pairs^1.5).
Groups<Arc> orientPairs(const BidirectionalIndex& index, Arena& arena) {
  const Links& links = index.links;
  const span<u32> degrees = arena.allocateFilled<u32>(links.addressCount());
  for (u32 link = 0; link < links.size(); ++link) {
    ++degrees[links.from[link]];
    ++degrees[links.to[link]];
  }
  return groupByKey<Arc>(arena, links.addressCount(), [&](const auto& emit) {
    for (u32 link = 0; link < links.size(); ++link) {
      const u32 from = links.from[link];
      const u32 to = links.to[link];
      if (from == to || degrees[from] == 1 || degrees[to] == 1) continue;
      if (std::pair(degrees[from], from) < std::pair(degrees[to], to)) {
        emit(from, Arc{to, link, index.hasReverse(link) ? index.reverse[link] : kNone});
      } else if (!index.hasReverse(link)) {
        emit(to, Arc{from, kNone, link});
      }
    }
  });
}

// Returns the number of address triangles that contain each link; for `directed`, the number of
// 3-cycles.
span<u64> countAddressTriangles(Task& task, const BidirectionalIndex& index, Arena& arena) {
  constexpr size_t kAddressesPerBlock = 256;
  const Groups<Arc> arcs = orientPairs(index, arena);
  const span<u64> triangleCounts = arena.allocateFilled<u64>(index.links.size());
  if (arcs.values.size() < 3) return triangleCounts;

  const size_t blockCount = (arcs.keyCount() + kAddressesPerBlock - 1) / kAddressesPerBlock;
  const auto addTriangle = [&](u32 a, u32 b, u32 c) {
    if (a == kNone || b == kNone || c == kNone) return;
    for (const u32 link : {a, b, c}) {
      std::atomic_ref(triangleCounts[link]).fetch_add(1, std::memory_order_relaxed);
    }
  };
  const auto getAnyLink = [](const Arc& arc) {
    return std::min(arc.forwardLink, arc.backwardLink);
  };
  std::vector<std::vector<u32>> arcIndicesByThread(task.threadCount());
  parallelFor(task, blockCount, [&](size_t block, unsigned slot) {
    std::vector<u32>& arcIndexByNeighbor = arcIndicesByThread[slot];
    arcIndexByNeighbor.resize(arcs.keyCount(), kNone);
    const size_t end = std::min<size_t>(arcs.keyCount(), (block + 1) * kAddressesPerBlock);
    for (size_t u = block * kAddressesPerBlock; u < end; ++u) {
      const Range arcRange = arcs.getRange(u);
      if (arcRange.size() < 2) continue;
      task.checkCancelled();
      for (u32 i = arcRange.begin; i < arcRange.end; ++i)
        arcIndexByNeighbor[arcs.values[i].neighbor] = i;
      for (const Arc& uv : arcs.getValues(u)) {
        for (const Arc& vw : arcs.getValues(uv.neighbor)) {
          if (arcIndexByNeighbor[vw.neighbor] - arcRange.begin >= arcRange.size()) continue;
          const Arc& uw = arcs.values[arcIndexByNeighbor[vw.neighbor]];
          if (index.variant == Variant::Directed) {
            addTriangle(uv.forwardLink, vw.forwardLink, uw.backwardLink);
            addTriangle(uw.forwardLink, vw.backwardLink, uv.backwardLink);
          } else {
            addTriangle(getAnyLink(uv), getAnyLink(vw), getAnyLink(uw));
          }
        }
      }
    }
  });
  return triangleCounts;
}

span<const u64> countTnTriangles(const Links& links, span<const u64> linkTriangleCounts,
                                 Arena& arena) {
  const span<u64> triangleCounts = arena.allocateFilled<u64>(links.addressCount());
  for (u32 link = 0; link < links.size(); ++link) {
    triangleCounts[links.from[link]] += linkTriangleCounts[link];
    triangleCounts[links.to[link]] += linkTriangleCounts[link];
  }
  for (u64& count : triangleCounts) count /= 2;
  return triangleCounts;
}

// Adds the triangles of `tsgn` that a pair forms with any two other pairs at one of its endpoints.
void addCliqueTriangles(const BidirectionalIndex& index, span<u64> triangleCounts) {
  for (u32 node = 0; node < index.nodeCount; ++node) {
    for (size_t endpoint = 0; endpoint < 2; ++endpoint) {
      const u64 otherPairCount = index.successors.getRanges(node)[endpoint].size() +
                                 index.predecessors.getRanges(node)[endpoint].size();
      if (otherPairCount > 1) triangleCounts[node] += otherPairCount * (otherPairCount - 1) / 2;
    }
  }
}

// Adds the triangles of `directed` that contain a self-transfer. It forms one with each combination
// of an incoming and an outgoing pair of its address, and a second one if those two pairs are each
// other's reverse.
void addLoopTriangles(const BidirectionalIndex& index, span<u64> triangleCounts) {
  for (u32 loop = 0; loop < index.nodeCount; ++loop) {
    if (!index.links.isLoop(loop)) continue;
    const u64 inDegree = index.predecessors.getDegree(loop);
    const u64 outDegree = index.successors.getDegree(loop);
    const auto addNeighborTriangles = [&](const Adjacency& adjacency, u64 partnerCount) {
      u64 addedCount = 0;
      for (const Range range : adjacency.getRanges(loop)) {
        for (const u32 node : adjacency.members.subspan(range.begin, range.size())) {
          const u64 count = partnerCount + (index.hasReverse(node) ? 1 : 0);
          triangleCounts[node] += count;
          addedCount += count;
        }
      }
      return addedCount;
    };
    addNeighborTriangles(index.predecessors, outDegree);
    triangleCounts[loop] += addNeighborTriangles(index.successors, inDegree);
  }
}

// Counts triangles when edges strictly increase in time. There are no cycles, so a triangle is a →
// loop → c with a → c. Each node has one successor range, so the common successors of a and the
// loop run from the start of the loop's range to the end of a's.
span<const u64> countTemporalTriangles(const BidirectionalIndex& index, Arena& arena) {
  const u32 nodeCount = index.nodeCount;
  const span<const Range> successorRanges = index.successors.ranges;
  const span<const Range> predecessorRanges = index.predecessors.ranges;
  const span<u64> values = arena.allocate<u64>(nodeCount);
  const span<u64> prefixSums = arena.allocate<u64>(nodeCount + size_t{1});
  const auto sumOverNeighbors = [&](const Adjacency& adjacency, const auto& getValue) {
    for (u32 node = 0; node < nodeCount; ++node) values[node] = getValue(node);
    const span<u64> sums = arena.allocateFilled<u64>(nodeCount);
    adjacency.addNeighborSums<u64>(values, prefixSums, sums);
    return sums;
  };
  const auto getLoopIndicator = [&](u32 node) -> u64 { return index.links.isLoop(node) ? 1 : 0; };
  const auto successorLoopCounts = sumOverNeighbors(index.successors, getLoopIndicator);
  const auto predecessorLoopCounts = sumOverNeighbors(index.predecessors, getLoopIndicator);
  const auto loopBeginSums = sumOverNeighbors(index.successors, [&](u32 node) {
    return getLoopIndicator(node) * successorRanges[node].begin;
  });
  const auto loopEndSums = sumOverNeighbors(index.predecessors, [&](u32 node) {
    return getLoopIndicator(node) * predecessorRanges[node].end;
  });
  const auto endSums =
      sumOverNeighbors(index.predecessors, [&](u32 node) { return successorRanges[node].end; });
  for (u32 node = 0; node < nodeCount; ++node) {
    const u64 sourceCount =
        (successorLoopCounts[node] * successorRanges[node].end) - loopBeginSums[node];
    const u64 middleCount =
        endSums[node] - (u64{predecessorRanges[node].size()} * successorRanges[node].begin);
    const u64 sinkCount =
        loopEndSums[node] - (predecessorLoopCounts[node] * predecessorRanges[node].begin);
    values[node] = sourceCount + (getLoopIndicator(node) * middleCount) + sinkCount;
  }
  return values;
}

// Counts triangles with `linksEqualTimes`, where cycles are possible. An edge a → b forms a
// triangle with each node on a path b → c → a if the times of a and b are equal, and with each
// common successor if b is a self-transfer. Only edges of those two kinds are visited.
span<const u64> countTrianglesWithEqualTimes(const Task& task, const BidirectionalIndex& index,
                                             Arena& arena) {
  const Links& links = index.links;
  const span<u64> triangleCounts = arena.allocateFilled<u64>(index.nodeCount);
  // Difference array: its prefix sums count the triangles in which each node is the sink.
  const span<u64> countDeltas = arena.allocateFilled<u64>(index.nodeCount + size_t{1});
  const span<u32> nextLoop = arena.allocateFilled<u32>(index.nodeCount + size_t{1}, kNone);
  for (u32 link = index.nodeCount; link-- > 0;)
    nextLoop[link] = links.isLoop(link) ? link : nextLoop[link + 1];

  const auto addCycleTriangles = [&](u32 a, u32 b) {
    const Range closingLinks = findLinksAtTime(links, links.to[b], links.from[a], links.time[a]);
    triangleCounts[a] += closingLinks.size();
    for (const u32 endpoint : {a, b})
      triangleCounts[a] -= endpoint - closingLinks.begin < closingLinks.size() ? 1 : 0;
  };
  const auto addTransitiveTriangles = [&](u32 a, u32 b) {
    for (const Range successorsA : index.successors.getRanges(a)) {
      for (const Range successorsB : index.successors.getRanges(b)) {
        const Range intersection{std::max(successorsA.begin, successorsB.begin),
                                 std::min(successorsA.end, successorsB.end)};
        if (intersection.begin >= intersection.end) continue;
        triangleCounts[a] += intersection.size();
        triangleCounts[b] += intersection.size();
        ++countDeltas[intersection.begin];
        --countDeltas[intersection.end];
      }
    }
  };
  for (u32 a = 0; a < index.nodeCount; ++a) {
    task.checkCancelled();
    for (const Range range : index.successors.getRanges(a)) {
      for (u32 b = range.begin; b < range.end && links.time[b] == links.time[a]; ++b)
        addCycleTriangles(a, b);
      for (u32 b = nextLoop[range.begin]; b < range.end; b = nextLoop[b + 1])
        addTransitiveTriangles(a, b);
    }
  }
  u64 sinkCount = 0;
  for (u32 node = 0; node < index.nodeCount; ++node)
    triangleCounts[node] += sinkCount += countDeltas[node];
  return triangleCounts;
}

span<const u64> countTriangles(Task& task, const BidirectionalIndex& index, Arena& arena) {
  if (index.linksEqualTimes) return countTrianglesWithEqualTimes(task, index, arena);
  if (isTimed(index.variant)) return countTemporalTriangles(index, arena);
  const span<u64> triangleCounts = countAddressTriangles(task, index, arena);
  if (index.variant == Variant::Tn) return countTnTriangles(index.links, triangleCounts, arena);
  if (index.variant == Variant::Tsgn) addCliqueTriangles(index, triangleCounts);
  if (index.variant == Variant::Directed) addLoopTriangles(index, triangleCounts);
  return triangleCounts;
}

}  // namespace

double computeAverageClustering(Task& task, const BidirectionalIndex& index, Arena& arena) {
  const Links& links = index.links;
  const bool hasLoop = !std::ranges::equal(links.from, links.to, std::not_equal_to{});
  if (isTimed(index.variant) && !index.linksEqualTimes && !hasLoop) return 0;

  const span<const u64> triangleCounts = countTriangles(task, index, arena);
  double total = 0;
  for (u32 node = 0; node < index.nodeCount; ++node) {
    if (triangleCounts[node] == 0) continue;
    const double degree = index.getDegree(node);
    const double maxTriangleCount = (degree * (degree - 1)) - (2.0 * index.getMutualDegree(node));
    total += static_cast<double>(triangleCounts[node]) / maxTriangleCount;
  }
  return (isDirected(index.variant) ? 1 : 2) * total / index.nodeCount;
}

}  // namespace tsgn
