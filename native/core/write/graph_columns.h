#pragma once

#include "map/plan.h"
#include "write/column_table.h"

namespace tsgn {

// Consecutive rows of one graph. For nodes, `positions` are node indices. For edges, they are
// positions in `successors.members`, and all the edges leave the node `source`.
struct RowRun {
  u32 graph;
  u32 source;
  Range positions;
};

struct GraphRows {
  span<const RowRun> runs;
  u32 rowCount;
};

// The declaration of a node or edge column, for CSV, Parquet and Arrow alike.
struct GraphColumn {
  ColumnField field;
  std::function<ColumnChunk(const GraphRows& rows, Arena& arena)> compute;
};

// These list the columns that follow `graph`. The columns refer to `plan`, which must outlive them.
std::vector<GraphColumn> listNodeColumns(const Plan& plan);
std::vector<GraphColumn> listEdgeColumns(const Plan& plan);

}  // namespace tsgn
