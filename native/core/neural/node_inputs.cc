// Aggregates the links of each node (an address in `tn`, and otherwise a link) into log-scaled
// input features.
//
// Requires at least one transaction, in time order. Time and memory: those of mergeLinks, plus
// O(nodes).

#include "neural/node_inputs.h"

#include <cmath>

namespace tsgn {
namespace {

// The transactions of a node to the target, or from the target.
struct TargetFlow {
  bool exists = false;
  double amount = 0;
};

struct NodeStatistics {
  double amount = 0;
  double time = -std::numeric_limits<double>::infinity();
  TargetFlow toTarget;
  TargetFlow fromTarget;
  u32 inDegree = 0;
  u32 outDegree = 0;
  bool hasTarget = false;

  void add(const Links& links, u32 link, u32 target) {
    amount += links.amount[link];
    time = std::max(time, links.time[link]);
    if (links.to[link] == target) toTarget = {true, toTarget.amount + links.amount[link]};
    if (links.from[link] == target) fromTarget = {true, fromTarget.amount + links.amount[link]};
  }
};

span<const NodeStatistics> aggregateAddresses(const Graph& graph, u32 target, Arena& arena) {
  const Links pairs = mergeLinks(graph, Variant::Directed, arena, arena);
  const span<NodeStatistics> statistics =
      arena.allocateFilled<NodeStatistics>(graph.addressCount());
  for (u32 pair = 0; pair < pairs.size(); ++pair) {
    statistics[pairs.from[pair]].add(pairs, pair, target);
    if (pairs.isLoop(pair)) continue;
    statistics[pairs.to[pair]].add(pairs, pair, target);
    ++statistics[pairs.from[pair]].outDegree;
    ++statistics[pairs.to[pair]].inDegree;
  }
  if (target != kNone) statistics[target].hasTarget = true;
  return statistics;
}

span<const NodeStatistics> aggregateLinks(const Graph& graph, const BidirectionalIndex& index,
                                          u32 target, Arena& arena) {
  const Links& links = index.links;
  const bool directed = isDirected(index.variant);
  const auto addresses =
      directed ? span<const NodeStatistics>{} : aggregateAddresses(graph, target, arena);
  const span<NodeStatistics> statistics = arena.allocateFilled<NodeStatistics>(links.size());
  for (u32 link = 0; link < links.size(); ++link) {
    NodeStatistics& node = statistics[link];
    node.add(links, link, target);
    node.hasTarget = links.from[link] == target || links.to[link] == target;
    node.inDegree = directed ? index.predecessors.getDegree(link) : index.getDegree(link);
    node.outDegree = directed ? index.successors.getDegree(link) : index.getDegree(link);
    if (directed || !node.hasTarget || links.isLoop(link)) continue;
    // An undirected pair has no directions, so take them from its address that is not the target.
    const NodeStatistics& counterparty =
        addresses[links.from[link] == target ? links.to[link] : links.from[link]];
    node.toTarget = counterparty.toTarget;
    node.fromTarget = counterparty.fromTarget;
  }
  return statistics;
}

// Returns ln(1 + value) / divisor, which is near 1 for typical values, so no scale is fitted.
float computeLogInput(double value, float divisor = 4) {
  constexpr double kMaxFloat = std::numeric_limits<float>::max();
  return std::log(static_cast<float>(std::min(1 + value, kMaxFloat))) / divisor;
}

}  // namespace

span<const NodeInputs> describeNodes(const Graph& graph, const BidirectionalIndex& index,
                                     u32 target, Arena& arena) {
  constexpr float kAmountDivisor = 2;
  constexpr double kSecondsPerHour = 3600;
  const span<const NodeStatistics> statistics = index.variant == Variant::Tn
                                                    ? aggregateAddresses(graph, target, arena)
                                                    : aggregateLinks(graph, index, target, arena);
  const double duration = graph.time.back() - graph.time.front();
  const span<NodeInputs> inputs = arena.allocate<NodeInputs>(statistics.size());
  std::ranges::transform(statistics, inputs.begin(), [&](const NodeStatistics& node) {
    const double age = node.time - graph.time.front();
    return NodeInputs{.logAmount = computeLogInput(node.amount, kAmountDivisor),
                      .logInDegree = computeLogInput(node.inDegree),
                      .logOutDegree = computeLogInput(node.outDegree),
                      .paysTarget = static_cast<float>(node.toTarget.exists),
                      .isPaidByTarget = static_cast<float>(node.fromTarget.exists),
                      .logPaidToTarget = computeLogInput(node.toTarget.amount, kAmountDivisor),
                      .logPaidByTarget = computeLogInput(node.fromTarget.amount, kAmountDivisor),
                      .isTarget = static_cast<float>(node.hasTarget),
                      .relativeTime = static_cast<float>(duration > 0 ? age / duration : 0),
                      .logAge = computeLogInput(age / kSecondsPerHour)};
  });
  return inputs;
}

}  // namespace tsgn
