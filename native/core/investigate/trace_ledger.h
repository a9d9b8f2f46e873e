#pragma once

#include "investigate/tracer.h"
#include "read/ledger.h"

namespace tsgn {

// Both functions throw LIMIT_EXCEEDED before they trace a transfer, if they could need more than
// `maxBytes`. That includes the ledger, and excludes a log in memory.

Trace traceLedger(Task& task, const Ledger& ledger, const TraceOptions& options, double maxBytes);

// Traces the spill file at `path`, and removes it. `partitionBytes` is the size of the ledgers that
// it loads.
Trace traceSpill(Task& task, const std::filesystem::path& path, const TraceOptions& options,
                 double maxBytes, double partitionBytes);

}  // namespace tsgn
