#pragma once

#include <filesystem>
#include <functional>

#include "read/ledger.h"
#include "runtime/task.h"

namespace tsgn {

// Divides the spill file at `path` into `partitionCount` ledgers without duplicates, visits them in
// turn, and removes the file. Each ledger is a pseudo-random sample of the rows. Returns the number
// of duplicates.
u64 forEachDistinctPartition(Task& task, const std::filesystem::path& path, size_t partitionCount,
                             const std::function<void(const Ledger&)>& visit);

}  // namespace tsgn
