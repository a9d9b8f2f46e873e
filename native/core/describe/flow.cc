// Flow features: builds each target's history, splits it by event kind, and computes the topics in
// column order. Graphs run in parallel.
// Preconditions: `targets` has one element per graph.
// Cost: O(rows + e log e + addresses) time and O(rows + addresses) scratch memory for a history of
// e events.

#include "describe/flow.h"

#include <array>
#include <utility>

#include "describe/flow_row.h"

namespace tsgn {
namespace {

SplitHistory splitByKind(const History& history, Arena& arena) {
  std::array<size_t, 3> counts{};
  std::array<double, 3> totals{};
  for (const Event& event : history.events) {
    ++counts[static_cast<size_t>(event.kind)];
    totals[static_cast<size_t>(event.kind)] += event.amount;
  }
  std::array<span<Event>, 3> eventsByKind;
  for (size_t i = 0; i < eventsByKind.size(); ++i)
    eventsByKind[i] = arena.allocate<Event>(std::exchange(counts[i], 0));
  for (const Event& event : history.events) {
    const auto kind = static_cast<size_t>(event.kind);
    eventsByKind[kind][counts[kind]++] = event;
  }
  const auto [incoming, outgoing, calls] = eventsByKind;
  const span<const Event> payments =
      calls.empty() ? history.events : filterPayments(history.events, arena);
  return {history, payments, incoming, outgoing, calls, totals[0], totals[1]};
}

void fillFlowRow(const Task& task, const History& history, Arena& arena, FlowRow row) {
  const SplitHistory split = splitByKind(history, arena);
  const auto startTopic = [&](const char* topic) {
    task.checkCancelled();
    row.startTopic(topic);
  };
  describeActivity(split, arena, row);
  startTopic("inflow");
  describeAmounts(split.incoming, arena, row);
  startTopic("outflow");
  describeAmounts(split.outgoing, arena, row);
  startTopic("senders");
  describeCounterparties(split.incoming, history.counterpartyBound, arena, row);
  startTopic("receivers");
  describeCounterparties(split.outgoing, history.counterpartyBound, arena, row);
  startTopic("arrivals");
  describeTiming(split.incoming, arena, row);
  startTopic("departures");
  describeTiming(split.outgoing, arena, row);
  startTopic("holding");
  describeHolding(split, arena, row);
  startTopic("sweep");
  describeSweeps(split, arena, row);
  startTopic("tsgn");
  describeMerging(split, arena, row);
  describeFirstAndLastPayments(split, row);
}

}  // namespace

const std::vector<std::string>& getFlowFeatureNames() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names;
    Arena arena;
    fillFlowRow(Task(1), {}, arena, FlowRow(names));
    return names;
  }();
  return kNames;
}

void describeHistory(const Task& task, const History& history, Arena& arena, span<double> values) {
  fillFlowRow(task, history, arena, FlowRow(values));
}

Buffer<double> describeFlows(Task& task, const GraphSet& set, span<const std::string> targets) {
  require(targets.size() == set.graphs.size(), "targets must have one element per graph.");
  const size_t featureCount = getFlowFeatureNames().size();
  Buffer<double> values(targets.size() * featureCount);
  forEachGraphWithScratch(task, set, [&](size_t index, Arena& arena) {
    const Graph& graph = set.graphs[index];
    describeHistory(task, buildHistory(graph, findAddress(graph, targets[index]), arena), arena,
                    values.view(index * featureCount, featureCount));
  });
  return values;
}

}  // namespace tsgn
