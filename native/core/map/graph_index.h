#pragma once

#include "map/adjacency.h"
#include "map/links.h"

namespace tsgn {

// One variant of one graph, with implicit edges. An undirected edge is stored once, from its lower
// node index to its higher one.
struct GraphIndex {
  Variant variant = Variant::Tsgn;
  double maxGapSeconds = kNoGapLimit;  // effective limit, after applying `gapQuantile`
  bool linksEqualTimes = false;
  Links links;
  u32 nodeCount = 0;
  Adjacency successors;
};

// Builds the links and successor lists of `graph`. The result is allocated in `arena`; `scratch`
// may be reset after the call.
GraphIndex indexGraph(Task& task, const Graph& graph, const Mapping& mapping, Arena& arena,
                      Arena& scratch);

// Returns the transpose of `index.successors`. For directed variants its members are the links
// grouped by receiver, each group in time order.
Adjacency indexPredecessors(Task& task, const Graph& graph, const GraphIndex& index, Arena& arena);

// Returns the links from address `from` to address `to` at `time`. Timed variants only.
Range findLinksAtTime(const Links& links, u32 from, u32 to, double time);

// Builds an adjacency in which a link's neighbours are the range `getRange(link)` of `members`,
// excluding the link itself (a self-transfer can lie in its own range). `members` must contain each
// link once.
template <class GetRange>
Adjacency buildAdjacencyExcludingSelf(Arena& arena, span<const u32> members,
                                      const GetRange& getRange) {
  const span<Range> ranges = arena.allocate<Range>(2 * members.size());
  for (u32 position = 0; position < members.size(); ++position) {
    const size_t link = members[position];
    const Range list = getRange(members[position]);
    const bool containsSelf = position - list.begin < list.size();
    ranges[2 * link] = {list.begin, containsSelf ? position : list.end};
    ranges[(2 * link) + 1] = {containsSelf ? position + 1 : list.end, list.end};
  }
  return {members, ranges, 2};
}

}  // namespace tsgn
