// Adds transactions to graphs: sorts the additions and merges them with the sorted existing rows.
// Preconditions: each addition joins existing addresses, and has a valid amount and a finite time.
// Cost: O(r + a log a) time and O(r + a) memory for r rows and a additions.

#include "extract/extend.h"

#include <cmath>

#include "extract/assemble.h"
#include "read/ledger.h"

namespace tsgn {
namespace {

struct ExtendedRow : AddedTransaction {
  const PackedDetails* details;
  RowFacts facts;
};

Graph extendGraph(const Graph& graph, span<const AddedTransaction> added, Arena& storage) {
  require(graph.size() + added.size() < kNone,
          "An extended graph must have fewer than 4294967295 transactions.");
  std::vector<ExtendedRow> rows;
  for (const AddedTransaction& row : added) {
    require(std::max(row.from, row.to) < graph.addressCount() && row.amount >= 0 &&
                row.amount <= kMaxAmount && std::isfinite(row.time),
            "An added transaction must have address indices less than the graph's address count, "
            "an amount from 0 to 1e78 and a finite time.");
    rows.push_back({row, nullptr, {}});
  }
  std::ranges::sort(rows, std::less<AddedTransaction>{});
  for (u32 row = 0; row < graph.size(); ++row) {
    rows.push_back({{graph.time[row], graph.from[row], graph.to[row], graph.amount[row]},
                    graph.getDetails(row),
                    graph.getFacts(row)});
  }
  std::ranges::inplace_merge(rows, rows.end() - graph.size(), std::less<AddedTransaction>{});
  const auto copyColumn = [&](auto field) { return copyField(storage, rows, field); };
  return {graph.addresses,
          copyColumn(&ExtendedRow::from),
          copyColumn(&ExtendedRow::to),
          copyColumn(&ExtendedRow::amount),
          copyColumn(&ExtendedRow::time),
          copyColumn(&ExtendedRow::details),
          graph.facts.empty() ? graph.facts : copyColumn(&ExtendedRow::facts),
          graph.supplement,
          graph.coverage};
}

}  // namespace

GraphSet extendGraphs(Task& task, const GraphSet& set,
                      span<const std::vector<AddedTransaction>> additions) {
  require(additions.size() == set.graphs.size(), "additions must have one list per graph.");
  GraphSet extended = set;
  const auto storage = std::make_shared<std::vector<Arena>>(task.threadCount());
  extended.owners.push_back(storage);
  forEachGraph(task, set, [&](size_t index, unsigned slot) {
    if (additions[index].empty()) return;
    extended.graphs[index] = extendGraph(set.graphs[index], additions[index], (*storage)[slot]);
  });
  return extended;
}

}  // namespace tsgn
