#pragma once

#include "neural/sliced_graph.h"

namespace tsgn {

// The gradient of a scalar with respect to a slice's adjacency matrix is left × rightᵀ. Both
// factors have one row per member of each slice, in the order of SlicedDataset.
struct GradientFactors {
  span<const float> left;
  span<const float> right;
};

enum class Ranking : u8 { Absolute, Positive };

struct AbsentLink {
  u32 slice;
  u32 from;  // `from` and `to` are address indices in the graph
  u32 to;
};

// Returns, for each graph, the `count` absent links between members of a slice whose gradients rank
// highest, in descending order.
std::vector<std::vector<AbsentLink>> rankAbsentLinks(span<const SlicedGraph> graphs,
                                                     GradientFactors factors, u32 count,
                                                     Ranking ranking);

}  // namespace tsgn
