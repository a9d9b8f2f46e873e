#pragma once

#include <optional>

#include "map/graph_index.h"

namespace tsgn {

// Returns the largest eigenvalue of the undirected 0/1 adjacency matrix, which must lie in [low,
// high], or nullopt if elimination exceeds its degree or fill limit. It takes linear time on
// path-like graphs, such as peel chains, whose spectral gap is too small for Lanczos iteration.
std::optional<double> computeEigenvalueByElimination(const Task& task, const GraphIndex& index,
                                                     double low, double high);

}  // namespace tsgn
