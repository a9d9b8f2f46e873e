// The node and edge tables of a plan. A chunk finds its first row by binary search in the plan's
// offsets, so chunks are independent, and a node with many edges may span several.
// Preconditions: `names` has one element per graph.
// Cost: O(log graphs + log nodes) time to find a chunk, then O(1) for each node in it.

#include "write/graph_tables.h"

#include "write/graph_columns.h"

namespace tsgn {
namespace {

// Returns the index of the last graph whose `offset` is at most `row`.
u32 findGraphOfRow(const Plan& plan, u64 PlannedGraph::* offset, u64 row) {
  const auto next = std::ranges::upper_bound(plan.graphs, row, {}, offset);
  return static_cast<u32>(next - plan.graphs.begin() - 1);
}

// Collects runs until they have `rowCount` rows, after skipping `skippedRowCount` rows.
struct RunCollector {
  u64 skippedRowCount;
  u32 rowCount;
  std::vector<RowRun> runs = {};

  void addRun(RowRun run) {
    Range& positions = run.positions;
    const auto skipped = static_cast<u32>(std::min<u64>(skippedRowCount, positions.size()));
    skippedRowCount -= skipped;
    positions.begin += skipped;
    positions.end = positions.begin + std::min(positions.size(), rowCount);
    rowCount -= positions.size();
    if (positions.size() > 0) runs.push_back(run);
  }
};

std::vector<RowRun> listNodeRuns(const Plan& plan, u64 firstRow, u32 rowCount) {
  u32 graph = findGraphOfRow(plan, &PlannedGraph::firstNode, firstRow);
  RunCollector collector{firstRow - plan.graphs[graph].firstNode, rowCount};
  for (; collector.rowCount > 0; ++graph)
    collector.addRun({graph, kNone, {0, plan.graphs[graph].index.nodeCount}});
  return std::move(collector.runs);
}

std::vector<RowRun> listEdgeRuns(const Plan& plan, u64 firstRow, u32 rowCount) {
  u32 graph = findGraphOfRow(plan, &PlannedGraph::firstEdge, firstRow);
  const span<const u64> starts = plan.graphs[graph].edgeStarts;
  const u64 firstEdge = firstRow - plan.graphs[graph].firstEdge;
  auto node = static_cast<u32>(std::ranges::upper_bound(starts, firstEdge) - starts.begin() - 1);
  RunCollector collector{firstEdge - starts[node], rowCount};
  for (; collector.rowCount > 0; ++graph, node = 0) {
    const GraphIndex& index = plan.graphs[graph].index;
    for (; node < index.nodeCount && collector.rowCount > 0; ++node) {
      for (const Range range : index.successors.getRanges(node))
        collector.addRun({graph, node, range});
    }
  }
  return std::move(collector.runs);
}

GraphColumn createGraphNameColumn(std::vector<std::string> names, u32 firstCode) {
  const auto sharedNames = std::make_shared<const std::vector<std::string>>(std::move(names));
  const auto compute = [sharedNames, firstCode](const GraphRows& rows,
                                                Arena& arena) -> ColumnChunk {
    const span<std::string_view> values = arena.allocate<std::string_view>(rows.runs.size());
    const span<std::int32_t> codes = arena.allocate<std::int32_t>(rows.runs.size());
    const span<u32> runLengths = arena.allocateFilled<u32>(rows.runs.size());
    size_t count = 0;
    u32 graph = kNone;
    for (const RowRun& run : rows.runs) {
      if (run.graph != graph) {
        graph = run.graph;
        values[count] = (*sharedNames)[graph];
        codes[count++] = static_cast<std::int32_t>(firstCode + graph);
      }
      runLengths[count - 1] += run.positions.size();
    }
    return {values.first(count), runLengths.first(count), {}, codes.first(count)};
  };
  return {{"graph", ColumnType::Category}, compute};
}

ColumnTable createGraphTable(const std::shared_ptr<const Plan>& plan, u64 tableRowCount,
                             std::vector<RowRun> (*listRuns)(const Plan&, u64, u32),
                             const GraphColumn& nameColumn, std::vector<GraphColumn> columns) {
  columns.insert(columns.begin(), nameColumn);
  ColumnTable table;
  for (const GraphColumn& column : columns) table.fields.push_back(column.field);
  table.rowCount = tableRowCount;
  table.computeRows = [plan, listRuns, columns](u64 firstRow, u32 rowCount, Arena& arena) {
    const std::vector<RowRun> runs = listRuns(*plan, firstRow, rowCount);
    std::vector<ColumnChunk> chunks;
    chunks.reserve(columns.size());
    for (const GraphColumn& column : columns)
      chunks.push_back(column.compute({runs, rowCount}, arena));
    return chunks;
  };
  return table;
}

}  // namespace

GraphTables createGraphTables(const std::shared_ptr<const Plan>& plan,
                              std::vector<std::string> names, u32 firstCode) {
  require(names.size() == plan->graphs.size(), "names must have one element per graph.");
  const GraphColumn nameColumn = createGraphNameColumn(std::move(names), firstCode);
  return {
      createGraphTable(plan, plan->nodeCount, listNodeRuns, nameColumn, listNodeColumns(*plan)),
      createGraphTable(plan, plan->edgeCount, listEdgeRuns, nameColumn, listEdgeColumns(*plan))};
}

std::vector<u32> findTargetNodes(const Plan& plan, span<const std::string> targets) {
  require(targets.size() == plan.graphs.size(), "targets must have one element per graph.");
  std::vector<u32> nodes(targets.size(), kNone);
  if (!hasAddressNodes(plan.variant)) return nodes;
  for (size_t graph = 0; graph < targets.size(); ++graph) {
    // The search is linear, because the addresses of `teg` are not sorted.
    const span<const std::string_view> addresses = plan.set->graphs[graph].addresses;
    const auto match = std::ranges::find(addresses, targets[graph]);
    if (match != addresses.end()) nodes[graph] = static_cast<u32>(match - addresses.begin());
  }
  return nodes;
}

}  // namespace tsgn
