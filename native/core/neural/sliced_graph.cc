// Groups each graph's links by time slice with a counting sort, and indexes its nodes and slice
// members in order of first appearance.
//
// Requires slicing.count > 0. Time and memory per graph: those of sliceLinks, plus
// O(addresses + transactions + slices).

#include "neural/sliced_graph.h"

#include <cmath>

#include "map/slices.h"
#include "runtime/grouping.h"

namespace tsgn {
namespace {

// Assigns indices to the nodes, and to each slice's members, in order of first appearance.
class NodeIndexer {
 public:
  NodeIndexer(const Graph& graph, u32 target, size_t maxMemberCount, Arena& arena)
      : entries_(arena.allocateFilled<Entry>(graph.addressCount(), {kNone, kNone})),
        addresses_(arena.allocate<u32>(graph.addressCount() + size_t{1})),
        members_(arena.allocate<u32>(maxMemberCount)),
        target_(target) {
    addresses_[0] = target;
  }

  // Starts a slice with the target as its first member, and returns the offset of that member.
  u32 startSlice() {
    sliceStart_ = memberCount_;
    members_[memberCount_++] = 0;
    return sliceStart_;
  }

  u32 getMemberIndex(u32 address) {
    if (address == target_) return 0;
    Entry& entry = entries_[address];
    if (entry.node == kNone) {
      entry.node = nodeCount_;
      addresses_[nodeCount_++] = address;
    }
    if (entry.member == kNone || entry.member < sliceStart_) {
      entry.member = memberCount_;
      members_[memberCount_++] = entry.node;
    }
    return entry.member - sliceStart_;
  }

  [[nodiscard]] span<const u32> addresses() const { return addresses_.first(nodeCount_); }
  [[nodiscard]] span<const u32> members() const { return members_.first(memberCount_); }

 private:
  struct Entry {
    u32 node;
    u32 member;  // the node's latest index in `members_`
  };
  span<Entry> entries_;
  span<u32> addresses_;
  span<u32> members_;
  u32 target_;
  u32 nodeCount_ = 1;
  u32 memberCount_ = 0;
  u32 sliceStart_ = 0;
};

// Allocates the result in `arena`. `target` may be kNone.
SlicedGraph sliceGraph(const Graph& graph, u32 target, Slicing slicing, Arena& arena) {
  const Links merged = sliceLinks(graph, slicing, arena, arena);
  const Groups<> linksBySlice = groupByKey(arena, slicing.count, [&](const auto& emit) {
    for (u32 link = 0; link < merged.size(); ++link) emit(merged.slice[link], link);
  });
  NodeIndexer indexer(graph, target, (size_t{2} * merged.size()) + slicing.count, arena);
  const span<u32> starts = arena.allocate<u32>(slicing.count + size_t{1});
  const span<SliceLink> links = arena.allocate<SliceLink>(merged.size());
  u32 next = 0;
  for (u32 slice = 0; slice < slicing.count; ++slice) {
    starts[slice] = indexer.startSlice();
    for (const u32 link : linksBySlice.getValues(slice)) {
      const double amount = std::min(merged.amount[link], std::numeric_limits<double>::max());
      links[next++] = {indexer.getMemberIndex(merged.from[link]),
                       indexer.getMemberIndex(merged.to[link]),
                       static_cast<float>(std::log1p(amount))};
    }
  }
  starts.back() = static_cast<u32>(indexer.members().size());
  const span<float> degrees = arena.allocateFilled(starts.back(), 1.0F);
  for (u32 slice = 0, link = 0; slice < slicing.count; ++slice) {
    for (; link < linksBySlice.starts[slice + 1]; ++link) {
      degrees[starts[slice] + links[link].source] += links[link].weight;
    }
  }
  return {arena.allocateFilled(1, describeTarget(graph, target, arena)),
          describeAddresses(graph, target, indexer.addresses(), arena),
          indexer.addresses(),
          starts,
          indexer.members(),
          linksBySlice.starts,
          links,
          degrees};
}

}  // namespace

PackedSet<SlicedGraph> packSlices(Task& task, const GraphSet& set, Slicing slicing,
                                  const PackOptions& options) {
  return packEachGraph<SlicedGraph>(task, set, options,
                                    [=](const Graph& graph, u32 target, Arena& arena) {
                                      return sliceGraph(graph, target, slicing, arena);
                                    });
}

}  // namespace tsgn
