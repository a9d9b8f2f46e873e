#pragma once

#include <filesystem>

#include "read/summary.h"
#include "runtime/task.h"

namespace tsgn {

struct SpillSummary : LedgerSummary {
  u64 transactionCount = 0;  // without the duplicates
  u64 duplicateCount = 0;
  u64 addressCount = 0;
};

// Summarizes the spill file at `path` with ledgers of about `maxLedgerBytes`, and removes it.
SpillSummary summarizeSpill(Task& task, const std::filesystem::path& path, double maxLedgerBytes);

}  // namespace tsgn
