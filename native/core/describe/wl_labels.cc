// Weisfeiler-Lehman relabelling. The multiset of a node's neighbour labels is hashed as a sum,
// which prefix sums compute without visiting edges.
// Preconditions: `height` is at most kMaxWlHeight, and the variant is not `teg`.
// Cost: O((height + 1) * (nodes + links)) time and memory; a Document also sorts the labels.

#include "describe/wl_labels.h"

#include <bit>

#include "runtime/parallel_sort.h"
#include "runtime/random.h"

namespace tsgn {
namespace {

template <class Result, class Convert>
std::vector<Result> mapGraphLabels(Task& task, const GraphSet& set, const Mapping& mapping,
                                   u32 height, const Convert& convert) {
  std::vector<Result> results(set.graphs.size());
  forEachGraphWithScratch(task, set, [&](size_t graph, Arena& arena) {
    const BidirectionalIndex index =
        buildBidirectionalIndex(task, set.graphs[graph], mapping, arena);
    results[graph] = convert(labelNodes(task, index, height, arena), arena);
  });
  return results;
}

}  // namespace

span<u64> labelNodes(const Task& task, const BidirectionalIndex& index, u32 height, Arena& arena) {
  require(height <= kMaxWlHeight, "height must be at most 15.");
  const size_t nodeCount = index.nodeCount;
  const span<u64> labels = arena.allocateFilled<u64>(nodeCount * (height + 1));
  const span<u64> prefixSums = arena.allocate<u64>(index.successors.members.size() + 1);
  // Each node's contribution to its neighbours' sums. It is 1 in round 0, so the sum is the degree.
  const span<u64> contributions = arena.allocateFilled<u64>(nodeCount, 1);
  for (u64 round = 0; round <= height; ++round) {
    task.checkCancelled();
    const span<u64> sums = labels.subspan(round * nodeCount, nodeCount);
    index.addUndirectedSums<u64>(contributions, prefixSums, sums);
    for (size_t node = 0; node < nodeCount; ++node) {
      // The node's own label is hashed once more, so that swapping it with a neighbour's changes
      // the result.
      const u64 hash = mixBits(sums[node] + mixBits(contributions[node]));
      const u64 coarseBits = round == 0 ? static_cast<u64>(std::bit_width(sums[node])) << kHashBits
                                        : toCoarseLabel(labels[node]);
      sums[node] = (round << kRoundShift) | coarseBits | (hash >> (64 - kHashBits));
      contributions[node] = mixBits(sums[node]);
    }
  }
  return labels;
}

std::vector<std::vector<u64>> labelGraphs(Task& task, const GraphSet& set, const Mapping& mapping,
                                          u32 height) {
  return mapGraphLabels<std::vector<u64>>(task, set, mapping, height, [](span<u64> labels, Arena&) {
    return std::vector(labels.begin(), labels.end());
  });
}

std::vector<Document> createWlDocuments(Task& task, const GraphSet& set, const Mapping& mapping,
                                        u32 height) {
  return mapGraphLabels<Document>(task, set, mapping, height, [&](span<u64> labels, Arena& arena) {
    parallelSort(task, arena, labels, std::less{});
    Document document;
    for (const u64 label : labels) {
      if (document.empty() || document.back().label() != label)
        document.push_back(Term::create(label, 0));
      ++document.back().count;
    }
    return document;
  });
}

}  // namespace tsgn
