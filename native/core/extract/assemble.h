#pragma once

#include <functional>
#include <vector>

#include "extract/graph_set.h"
#include "read/ledger.h"

namespace tsgn {

// Appends the ledger row indices of graph `graph` to `rows`, in any order. The selector may
// allocate temporary memory in `scratch`.
using RowSelector = std::function<void(size_t graph, Arena& scratch, std::vector<u32>& rows)>;

// Builds `graphCount` graphs from the rows that `selectRows` returns for each, without
// supplements.
GraphSet assembleGraphs(Task& task, const Ledger& ledger, size_t graphCount,
                        const RowSelector& selectRows);

// Returns a set with one graph that contains every ledger row.
GraphSet extractFullLedger(Task& task, const Ledger& ledger);

// Returns one graph per input file, each containing only that file's rows.
GraphSet extractFiles(Task& task, const Ledger& ledger, u32 fileCount);

// Copies `field` of every element of `rows` into an array allocated in `storage`. `field` is a
// pointer to a member, or a function.
template <class Rows, class Field>
auto copyField(Arena& storage, const Rows& rows, const Field& field) {
  using T = std::remove_cvref_t<std::invoke_result_t<Field, decltype(*rows.begin())>>;
  const span<T> values = storage.allocate<T>(rows.size());
  std::ranges::transform(rows, values.begin(), field);
  return span<const T>(values);
}

}  // namespace tsgn
