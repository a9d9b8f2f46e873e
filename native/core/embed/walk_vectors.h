#pragma once

#include "embed/skip_gram.h"
#include "embed/walker.h"

namespace tsgn {

// Returns all walks, in the layout of Walker::generateWalks.
Buffer<u32> listWalks(Task& task, const Graph& graph, const WalkOptions& options);

// Trains a vector for each address of `graph` by skip-gram on the walks that listWalks returns.
VectorTable embedAddresses(Task& task, const Graph& graph, const WalkOptions& walkOptions,
                           u32 window, const SkipGramOptions& options);

// Returns the row of `vectors` for each of `addresses`, or zeros if the address is not in `graph`.
VectorTable selectAddressRows(const VectorTable& vectors, const Graph& graph,
                              span<const std::string> addresses);

}  // namespace tsgn
