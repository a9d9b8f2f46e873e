#pragma once

#include "extract/graph_set.h"

namespace tsgn {

// Returns one graph with the transactions of every graph in `set`. Graphs may overlap, so a
// transaction's multiplicity is its maximum multiplicity in any one graph.
GraphSet mergeGraphs(Task& task, const GraphSet& set);

}  // namespace tsgn
