#pragma once

#include "neural/packed_graph.h"
#include "runtime/arena.h"

namespace tsgn {

// Returns, in `storage`, a row of `length` indices for each node: the node, then the neighbours
// whose inputs have the lowest hashes, then kNone as padding. The sample therefore depends on the
// neighbours' inputs, and not on their addresses.
span<const u32> sampleSequences(const PackedGraph& graph, u32 length, u32 seed, Arena& storage,
                                Arena& scratch);

}  // namespace tsgn
