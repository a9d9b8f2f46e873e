#pragma once

#include "extract/graph_set.h"
#include "map/variant.h"

namespace tsgn {

// A graph's transactions, merged as a variant specifies: the nodes of a TSGN, or the edges of `tn`,
// `teg` and `transfers`. Links are sorted by (from, time), so an address's outgoing links after a
// given time are one range. An unordered pair has from <= to.
struct Links {
  span<const u32> starts;  // offset of each address's outgoing links, then the link count
  span<const u32> from;
  span<const u32> to;
  span<const u32> lastRow;  // graph row of the link's latest transaction
  span<const double> amount;
  span<const double> time;
  span<const u32> slice{};  // `teg` only

  [[nodiscard]] u32 size() const { return static_cast<u32>(from.size()); }
  [[nodiscard]] u32 addressCount() const { return static_cast<u32>(starts.size() - 1); }
  [[nodiscard]] Range getOutgoing(u32 address) const {
    return {starts[address], starts[address + 1]};
  }
  [[nodiscard]] bool isLoop(u32 link) const { return from[link] == to[link]; }
};

// Returns the links of `variant`, allocated in `arena`. `scratch` may be reset after the call.
Links mergeLinks(const Graph& graph, Variant variant, Arena& arena, Arena& scratch);

// Returns one link per ordered pair and slice, allocated in `arena`. `rowSlices` has the slice
// index of each graph row.
Links mergeLinksBySlice(const Graph& graph, span<const u32> rowSlices, Arena& arena,
                        Arena& scratch);

template <class T>
span<const T> gatherRows(Arena& arena, span<const T> values, span<const u32> rows) {
  const span<T> gathered = arena.allocate<T>(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) gathered[i] = values[rows[i]];
  return gathered;
}

}  // namespace tsgn
