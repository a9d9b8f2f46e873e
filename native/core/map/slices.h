#pragma once

#include "map/links.h"

namespace tsgn {

// Returns the slice index of each row. A time on a boundary belongs to the later slice, and the
// maximum time to the last slice. If all times are equal, every row is in slice 0.
span<const u32> computeRowSlices(const Graph& graph, u32 sliceCount, Arena& arena);

// Returns one link per ordered pair and slice. With `slicing.seconds`, slice 0 contains the first
// row, and the caller must reject a graph that spans more than kMaxSliceCount slices, whose later
// rows are all in the last of them. A slice with more than `slicing.maxLinks` links
// retains those with the latest transactions.
Links sliceLinks(const Graph& graph, Slicing slicing, Arena& arena, Arena& scratch);

// Returns `graph` with `target` renumbered to address 0 and the other addresses in text order. The
// row order is unchanged. `target` may be kNone.
Graph moveTargetFirst(const Graph& graph, u32 target, Arena& arena);

}  // namespace tsgn
