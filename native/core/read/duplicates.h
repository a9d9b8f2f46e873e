#pragma once

#include "read/ledger.h"
#include "runtime/task.h"

namespace tsgn {

// Keeps one row per transfer, and returns the number of removed rows. Rows are duplicates only if
// they have equal sender, receiver, amount and non-zero identity. Among such rows:
// - a top-level transaction is kept once;
// - each position is kept once;
// - rows without a position or a hash are kept as many times as they occur in any single file.
// The supplement is deduplicated too, and its rows are not counted.
u32 dropDuplicates(Task& task, Ledger& ledger);

}  // namespace tsgn
