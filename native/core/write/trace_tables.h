#pragma once

#include <optional>

#include "investigate/tracer.h"
#include "write/column_table.h"

namespace tsgn {

// The block list and the category of each of Trace::listedRows.
struct TraceListings {
  std::vector<std::optional<std::string>> lists;
  std::vector<std::optional<std::string>> categories;
};

// These tables share the ownership of `trace`. docs/tracing.md describes their columns.

// Has the columns `list` and `category` unless `listings` is null.
ColumnTable createTracedAddressTable(const std::shared_ptr<const Trace>& trace,
                                     const std::shared_ptr<const TraceListings>& listings);
// `from` and `to` are those of the ledger, also in a backward trace.
ColumnTable createCarryingTransferTable(const std::shared_ptr<const Trace>& trace);
// For each carrying transfer, `fromRow`, `toRow`, `carried` and `keptCells`, each of which ends in
// NUL. The first two are in the direction of the trace, and index the address table. The source at
// index i of Trace::addresses is -1 - i.
ColumnTable createTraceLinkTable(const std::shared_ptr<const Trace>& trace);

}  // namespace tsgn
