// Distances in the directed variants. A node's predecessors are a prefix of its sender's incoming
// links, and the prefix grows with the node's time. One backward search per address, extended link
// by link, therefore covers all of the address's outgoing links.
//
// Two special cases make stars and chains linear. An address with exactly one sender (a "dependent"
// address) derives its distances from that sender's search, and a node at the end of an unbranched
// chain of predecessors needs no search.
// Preconditions: the variant is directed, with no gap limit and without `linksEqualTimes`.
// Cost: typically O(nodes) time per searched address and O(nodes^2) at worst; O(nodes) memory per
// thread.

#include <atomic>

#include "describe/distances.h"

namespace tsgn {
namespace {

// Each node's predecessor prefix. A position is an index into `predecessors.members`.
struct PrefixLayout {
  span<const Range> prefixByNode;  // a self-transfer's prefix includes itself; no distance changes
  span<const Range> prefixByPosition;
  span<const u32> positionByNode;
};

PrefixLayout buildPrefixLayout(const BidirectionalIndex& index, Arena& arena) {
  const span<Range> prefixByNode = arena.allocate<Range>(index.nodeCount);
  const span<Range> prefixByPosition = arena.allocate<Range>(index.nodeCount);
  const span<u32> positionByNode = arena.allocate<u32>(index.nodeCount);
  for (u32 position = 0; position < index.nodeCount; ++position) {
    const u32 node = index.predecessors.members[position];
    const span<const Range> ranges = index.predecessors.getRanges(node);
    prefixByPosition[position] = prefixByNode[node] = {ranges.front().begin, ranges.back().end};
    positionByNode[node] = position;
  }
  return {prefixByNode, prefixByPosition, positionByNode};
}

// The distance from every link to a growing set of targets. Distances are non-decreasing along one
// address's incoming links, so relaxing a prefix from its end stops at the first link that does not
// improve.
class IncrementalSearch {
 public:
  void restart(size_t size) {
    distances_.resize(size, kNone);
    for (const Range range : reached_) {
      std::fill_n(distances_.data() + range.begin, range.size(), kNone);
    }
    reached_.clear();
    summary_ = {0, 0};
    stepCount_ = 0;
  }

  void addTargets(const PrefixLayout& layout, Range prefix) {
    queue_.clear();
    relaxPrefix(prefix, 1);
    // NOLINTNEXTLINE(modernize-loop-convert): queue_ grows during the loop
    for (size_t head = 0; head < queue_.size(); ++head) {
      const Range range = queue_[head];
      const u32 nextDistance = distances_[range.begin] + 1;
      stepCount_ += range.size();
      // Latest link first: its prefix contains those of the earlier links from the same sender.
      for (u32 position = range.end; position-- > range.begin;) {
        relaxPrefix(layout.prefixByPosition[position], nextDistance);
      }
    }
  }

  [[nodiscard]] DistanceSummary summary() const { return summary_; }
  [[nodiscard]] u64 stepCount() const { return stepCount_; }

  // Subtracts the link at `position` from `result`, whose distances exceed this search's by
  // `distanceOffset`.
  void excludeLink(DistanceSummary& result, u32 position, u32 distanceOffset) const {
    if (distances_[position] == kNone) return;
    result.sourceCount -= 1;
    result.distanceSum -= distances_[position] + distanceOffset;
  }

 private:
  void relaxPrefix(Range prefix, u32 distance) {
    u32 first = prefix.end;
    if (first == prefix.begin || distances_[first - 1] <= distance) return;
    while (first > prefix.begin && distances_[first - 1] == kNone) distances_[--first] = distance;
    if (first < prefix.end) reached_.push_back({first, prefix.end});
    summary_.sourceCount += prefix.end - first;
    summary_.distanceSum += u64{prefix.end - first} * distance;
    for (; first > prefix.begin && distances_[first - 1] > distance; --first) {
      summary_.distanceSum -= distances_[first - 1] - distance;
      distances_[first - 1] = distance;
    }
    queue_.push_back({first, prefix.end});
  }

  std::vector<u32> distances_;
  std::vector<Range> queue_;
  std::vector<Range> reached_;
  DistanceSummary summary_{0, 0};
  u64 stepCount_ = 0;
};

// Returns, for each address, the address whose search covers it: the unique sender of a dependent
// address, otherwise the address itself.
span<const u32> assignSearchAddresses(const BidirectionalIndex& index, Arena& arena) {
  const Links& links = index.links;
  const span<u32> uniqueSenders = arena.allocateFilled<u32>(links.addressCount(), kNone);
  const span<u32> incomingCounts = arena.allocateFilled<u32>(links.addressCount());
  for (u32 link = 0; link < links.size(); ++link) {
    u32& sender = uniqueSenders[links.to[link]];
    const bool isFirst = incomingCounts[links.to[link]]++ == 0;
    sender = isFirst || sender == links.from[link] ? links.from[link] : kNone;
  }
  const span<u32> searchAddresses = arena.allocate<u32>(links.addressCount());
  for (u32 address = 0; address < searchAddresses.size(); ++address) {
    const u32 sender = uniqueSenders[address];
    // A dependent address costs the square of its incoming link count. Above 8 times the graph's
    // link count, a separate search is cheaper.
    const bool isWithinCostLimit =
        u64{incomingCounts[address]} * incomingCounts[address] <= u64{8} * links.size();
    searchAddresses[address] =
        sender != kNone && uniqueSenders[sender] == kNone && isWithinCostLimit ? sender : address;
  }
  return searchAddresses;
}

// Fills `summaries` for the nodes whose predecessors form an unbranched chain, and returns a flag
// for each node that it resolved.
span<const bool> resolveChains(const BidirectionalIndex& index, const PrefixLayout& layout,
                               span<DistanceSummary> summaries, Arena& arena) {
  const span<bool> isResolved = arena.allocateFilled<bool>(index.nodeCount);
  const span<bool> isVisited = arena.allocateFilled<bool>(index.nodeCount);
  const span<u32> chain = arena.allocate<u32>(index.nodeCount);
  for (u32 start = 0; start < index.nodeCount; ++start) {
    u32 length = 0;
    u32 node = start;
    for (; !isVisited[node] && layout.prefixByNode[node].size() == 1;
         node = index.predecessors.members[layout.prefixByNode[node].begin]) {
      isVisited[node] = true;
      chain[length++] = node;
    }
    if (layout.prefixByNode[node].size() == 0) isResolved[node] = true;
    for (; length > 0 && isResolved[node]; node = chain[length]) {
      const u32 next = chain[--length];
      summaries[next] = {summaries[node].sourceCount + 1,
                         summaries[node].distanceSum + summaries[node].sourceCount + 1};
      isResolved[next] = true;
    }
  }
  return isResolved;
}

// Fills `summaries` for the outgoing links of a dependent address whose latest predecessor is
// `payment`. `search` must have just been extended for `payment`, through which every path to those
// links can be routed.
void resolveDependentLinks(const Links& links, const PrefixLayout& layout,
                           const IncrementalSearch& search, u32 payment,
                           span<DistanceSummary> summaries) {
  const Range outgoing = links.getOutgoing(links.to[payment]);
  const auto matches =
      std::ranges::equal_range(layout.prefixByNode.subspan(outgoing.begin, outgoing.size()),
                               layout.positionByNode[payment] + 1, {}, &Range::end);
  if (matches.empty()) return;
  const Range prefix = matches.front();
  DistanceSummary sharedSummary{
      search.summary().sourceCount + prefix.size(),
      search.summary().distanceSum + search.summary().sourceCount + prefix.size()};
  for (u32 position = prefix.begin; position < prefix.end; ++position) {
    search.excludeLink(sharedSummary, position, 1);
  }
  for (const Range& match : matches) {
    const auto node = static_cast<size_t>(&match - layout.prefixByNode.data());
    summaries[node] = sharedSummary;
    search.excludeLink(summaries[node], layout.positionByNode[node], 1);
  }
}

}  // namespace

OptionalDistances computeDirectedDistances(Task& task, const BidirectionalIndex& index,
                                           const SearchBudget& budget, Arena& arena) {
  const Links& links = index.links;
  const PrefixLayout layout = buildPrefixLayout(index, arena);
  const span<DistanceSummary> summaries =
      arena.allocateFilled<DistanceSummary>(index.nodeCount, {0, 0});
  const span<const bool> isResolved = resolveChains(index, layout, summaries, arena);
  const span<const u32> searchAddresses = assignSearchAddresses(index, arena);

  const span<bool> isListed = arena.allocateFilled<bool>(links.addressCount());
  const span<u32> addressesToSearch = arena.allocate<u32>(links.addressCount());
  size_t searchCount = 0;
  for (u32 node = 0; node < index.nodeCount; ++node) {
    const u32 address = searchAddresses[links.from[node]];
    if (isResolved[node] || isListed[address]) continue;
    isListed[address] = true;
    addressesToSearch[searchCount++] = address;
  }

  std::vector<IncrementalSearch> searches(task.threadCount());
  // One search can take quadratic time if each incoming payment shortens the paths from a long
  // chain.
  std::atomic<bool> isAnySearchOverLimit{false};
  const auto searchFromAddress = [&](size_t i, unsigned slot) {
    IncrementalSearch& search = searches[slot];
    search.restart(index.nodeCount);
    const Range outgoing = links.getOutgoing(addressesToSearch[i]);
    for (u32 node = outgoing.begin; node < outgoing.end && !isAnySearchOverLimit; ++node) {
      task.checkCancelled();
      search.addTargets(layout, layout.prefixByNode[node]);
      if (static_cast<double>(search.stepCount()) > budget.stepLimit) isAnySearchOverLimit = true;
      summaries[node] = search.summary();
      search.excludeLink(summaries[node], layout.positionByNode[node], 0);
      if (searchAddresses[links.to[node]] != links.to[node]) {
        resolveDependentLinks(links, layout, search, node, summaries);
      }
    }
    return search.stepCount();
  };
  // A link's distance can decrease more than once; 4 times is a conservative estimate for real
  // graphs.
  if (!runBudgetedSearches(task, searchCount, 4.0 * index.nodeCount, budget, searchFromAddress) ||
      isAnySearchOverLimit) {
    return std::nullopt;
  }
  return summaries;
}

}  // namespace tsgn
