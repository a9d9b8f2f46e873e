// Adds predecessor lists and reciprocal edges to a GraphIndex.
// Preconditions: those of indexGraph, and the variant is not `teg`.
// Cost: O(rows + addresses) time and memory, plus O(links log links) time for timed variants.

#include "describe/bidirectional_index.h"

namespace tsgn {
namespace {

span<const u32> findReversePairs(const BidirectionalIndex& index, Arena& arena) {
  const Links& links = index.links;
  const span<u32> reverse = arena.allocateFilled<u32>(links.size(), kNone);
  const span<u32> linkByReceiver = arena.allocateFilled<u32>(links.addressCount(), kNone);
  u32 address = kNone;
  for (const u32 incoming : index.predecessors.members) {
    if (links.to[incoming] != address) {
      address = links.to[incoming];
      const Range outgoing = links.getOutgoing(address);
      for (u32 link = outgoing.begin; link < outgoing.end; ++link)
        linkByReceiver[links.to[link]] = link;
    }
    const u32 candidate = linkByReceiver[links.from[incoming]];
    if (candidate != kNone && candidate != incoming && links.from[candidate] == address)
      reverse[incoming] = candidate;
  }
  return reverse;
}

}  // namespace

BidirectionalIndex buildBidirectionalIndex(Task& task, const Graph& graph, const Mapping& mapping,
                                           Arena& arena) {
  BidirectionalIndex index{indexGraph(task, graph, mapping, arena, arena), {}, {}, {}};
  index.predecessors = indexPredecessors(task, graph, index, arena);
  if (index.variant == Variant::Directed) index.reverse = findReversePairs(index, arena);
  if (index.linksEqualTimes) {
    const Links& links = index.links;
    index.mutual = buildAdjacencyExcludingSelf(arena, index.successors.members, [&](u32 link) {
      return findLinksAtTime(links, links.to[link], links.from[link], links.time[link]);
    });
  }
  return index;
}

}  // namespace tsgn
