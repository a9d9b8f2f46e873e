#pragma once

#include "extract/graph_set.h"
#include "map/variant.h"
#include "runtime/buffer.h"

namespace tsgn {

// Returns, for each graph, the largest eigenvalue of its undirected adjacency matrix with the TSGN
// paper's edge weights (Weight::Log10).
Buffer<double> computeWeightedEigenvalues(Task& task, const GraphSet& set, const Mapping& mapping);

}  // namespace tsgn
