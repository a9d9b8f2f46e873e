// Builds the transition lists of random walks in compressed sparse rows, with suffix sums of the
// weights for sampling by binary search.
//
// Requires the graph's transactions in time order.
// Time: O(addresses + transactions * log transactions). Memory: O(addresses + transactions).

#include "embed/walk_network.h"

#include <cmath>
#include <tuple>

#include "map/links.h"

namespace tsgn {
namespace {

struct WalkTransfer {
  u32 to;
  u32 lastRow;
  double amount;
  double time;
};

WalkNetwork buildUndirectedNetwork(const Graph& graph, Arena& arena, Arena& scratch) {
  const Links links = mergeLinks(graph, Variant::Tn, scratch, scratch);
  const Groups<> unsorted = groupByKey(scratch, graph.addressCount(), [&](const auto& emit) {
    for (u32 link = 0; link < links.size(); ++link) {
      emit(links.from[link], links.to[link]);
      emit(links.to[link], links.from[link]);
    }
  });
  // Transposing the symmetric adjacency matrix sorts each neighbour list.
  const Groups<> sorted = groupByKey(arena, graph.addressCount(), [&](const auto& emit) {
    for (u32 address = 0; address < graph.addressCount(); ++address) {
      for (const u32 neighbor : unsorted.getValues(address)) emit(neighbor, address);
    }
  });
  return {sorted, {}, {}};
}

// Groups transfers by sender. Links with equal endpoints and time are adjacent in `links`, and are
// merged into one transfer.
Groups<WalkTransfer> groupTransfers(const Links& links, Arena& arena) {
  return groupByKey<WalkTransfer>(arena, links.addressCount(), [&](const auto& emit) {
    double amount = 0;
    for (u32 link = 0; link < links.size(); ++link) {
      const auto getKey = [&](u32 i) {
        return std::tie(links.from[i], links.time[i], links.to[i]);
      };
      amount += links.amount[link];
      if (link + 1 < links.size() && getKey(link) == getKey(link + 1)) continue;
      if (!links.isLoop(link))
        emit(links.from[link],
             WalkTransfer{links.to[link], links.lastRow[link], amount, links.time[link]});
      amount = 0;
    }
  });
}

// Returns the dense rank of each row's time, starting at 1.
span<const u32> computeTimeRanks(const Graph& graph, Arena& arena) {
  const span<u32> ranks = arena.allocateFilled<u32>(graph.size(), 1);
  for (u32 row = 1; row < graph.size(); ++row)
    ranks[row] = ranks[row - 1] + (graph.time[row] > graph.time[row - 1] ? 1 : 0);
  return ranks;
}

// Returns the rank of list[index] by descending time, starting at 1; ties get their mean rank. The
// rank is the same within any suffix of `list` that contains all the ties.
double computeReverseTimeRank(span<const WalkTransfer> list, size_t index) {
  const auto tied = std::ranges::equal_range(list, list[index].time, {}, &WalkTransfer::time);
  return static_cast<double>(list.end() - tied.end()) + (static_cast<double>(tied.size() + 1) / 2);
}

span<const u32> findFirstSuccessors(const Groups<WalkTransfer>& transfers, Arena& arena) {
  const span<u32> firstSuccessors = arena.allocate<u32>(transfers.values.size());
  for (size_t step = 0; step < firstSuccessors.size(); ++step) {
    const WalkTransfer& transfer = transfers.values[step];
    const span<const WalkTransfer> successors = transfers.getValues(transfer.to);
    const auto earlierCount =
        std::ranges::lower_bound(successors, transfer.time, {}, &WalkTransfer::time) -
        successors.begin();
    firstSuccessors[step] = transfers.starts[transfer.to] + static_cast<u32>(earlierCount);
  }
  return firstSuccessors;
}

}  // namespace

WalkNetwork buildWalkNetwork(const Task& task, const Graph& graph, const WalkRules& rules,
                             Arena& arena) {
  Arena scratch;
  if (rules.kind == WalkKind::Undirected) return buildUndirectedNetwork(graph, arena, scratch);
  const bool isTedge = rules.kind == WalkKind::Tedge;
  const Groups<WalkTransfer> transfers = groupTransfers(
      mergeLinks(graph, isTedge ? Variant::Multiple : Variant::Directed, scratch, scratch),
      scratch);
  const span<const u32> timeRanks = computeTimeRanks(graph, scratch);
  const Groups<> steps{arena.allocate<u32>(transfers.starts.size()),
                       arena.allocate<u32>(transfers.values.size())};
  std::ranges::copy(transfers.starts, steps.starts.begin());
  std::ranges::transform(transfers.values, steps.values.begin(), &WalkTransfer::to);

  const bool isWeighted = rules.amountPower > 0 || rules.timePower > 0;
  const span<double> suffixWeights = arena.allocate<double>(isWeighted ? steps.values.size() : 0);
  for (u32 address = 0; isWeighted && address < graph.addressCount(); ++address) {
    task.checkCancelled();
    const span<const WalkTransfer> list = transfers.getValues(address);
    double total = 0;
    for (size_t i = list.size(); i-- > 0;) {
      const double rank = isTedge ? computeReverseTimeRank(list, i) : timeRanks[list[i].lastRow];
      total += std::pow(list[i].amount, rules.amountPower) * std::pow(rank, rules.timePower);
      suffixWeights[steps.starts[address] + i] = total;
    }
  }
  return {steps, suffixWeights,
          isTedge ? findFirstSuccessors(transfers, arena) : span<const u32>()};
}

}  // namespace tsgn
