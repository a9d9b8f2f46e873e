#pragma once

// A shard is the part of a batch that one run of a program takes. Shards depend on the graphs
// alone, so no result depends on the thread count.

#include "neural/dataset.h"

namespace tsgn {

// Returns the indices 0 to dataset.countGraphs() - 1.
std::vector<u32> listGraphs(const Dataset& dataset);

// Splits `graphs` into consecutive shards of similar size. Each has at most `maxRows` rows, or one
// graph.
std::vector<span<const u32>> splitInOrder(const Dataset& dataset, span<const u32> graphs,
                                          size_t maxRows);

// Splits `graphs` into shards of similar size. There are 2 shards from `minRows` rows, and twice as
// many for each factor of 4, so the relative overhead of a shard falls as the parallelism rises.
std::vector<std::vector<u32>> splitEvenly(const Dataset& dataset, span<const u32> graphs,
                                          size_t minRows);

// Returns `required` times `headroom`, with each extent raised to the next higher multiple of 64.
Extents chooseCapacity(const Extents& required, double headroom);

}  // namespace tsgn
