#pragma once

#include "extract/graph_set.h"

namespace tsgn {

// A transaction between two existing addresses of a graph. The field order is the row sort order.
struct AddedTransaction {
  double time;
  u32 from;
  u32 to;
  double amount;

  auto operator<=>(const AddedTransaction&) const = default;
};

// Returns a copy of `set` in which graph i also contains `additions[i]`, with its rows sorted.
GraphSet extendGraphs(Task& task, const GraphSet& set,
                      span<const std::vector<AddedTransaction>> additions);

}  // namespace tsgn
