#pragma once

#include "read/address_table.h"
#include "read/transfer_details.h"

namespace tsgn {

enum class TraceDirection : u8 { Forward, Backward };

struct TraceRow {
  u32 from;
  u32 to;
  double amount;
  double time;
  const PackedDetails* details;  // may be null
  u32 step;                      // equal for adjacent rows that are simultaneous

  // Whether the row changes a balance.
  [[nodiscard]] bool movesFunds() const { return amount > 0 && from != to; }
};

// Sorts `rows` in the order of the trace, and assigns their steps. For a backward trace it also
// swaps `from` and `to`. The order of the rows that move funds depends only on their contents.
void orderTraceSteps(span<TraceRow> rows, const AddressTable& addresses, TraceDirection direction);

}  // namespace tsgn
