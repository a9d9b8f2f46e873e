#pragma once

#include "map/variant.h"
#include "neural/packed_graph.h"
#include "neural/packed_set.h"

namespace tsgn {

// Packs the variant `mapping` of each graph. A graph without transactions gets one node of zeros.
PackedSet<PackedGraph> packGraphs(Task& task, const GraphSet& set, const Mapping& mapping,
                                  const PackOptions& options);

}  // namespace tsgn
