#pragma once

#include "describe/bidirectional_index.h"
#include "neural/packed_graph.h"

namespace tsgn {

// Returns the input features of each node of `index`. `target` is an address index or kNone. Times
// are relative to the first transaction, so they reveal no date. `graph` must not be empty.
span<const NodeInputs> describeNodes(const Graph& graph, const BidirectionalIndex& index,
                                     u32 target, Arena& arena);

}  // namespace tsgn
