#pragma once

#include "describe/bidirectional_index.h"

namespace tsgn {

// Returns the largest eigenvalue of the undirected 0/1 adjacency matrix. The graph must have an
// edge.
double computeLargestEigenvalue(Task& task, const BidirectionalIndex& index, Arena& arena);

}  // namespace tsgn
