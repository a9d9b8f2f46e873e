#pragma once

#include "extract/neighborhoods.h"
#include "extract/target_ranges.h"
#include "read/partition_files.h"

namespace tsgn {

// A target whose graph is too large to load. The counts include duplicates.
struct OversizedTarget {
  std::string address;
  u64 degree;  // the rows that it sends or receives, without supplemental rows
  u64 transactionCount;
  u64 maxTransactionCount;  // the limit, which is lower for wide rows
};

struct LoadedRange {
  std::shared_ptr<Ledger> ledger;  // a superset of the rows of the range's graphs
  std::optional<OversizedTarget>
      oversized;  // if set, the range's only target, and `ledger` is empty
};

// A spilled ledger, partitioned so that each range of targets has a ledger that fits in memory.
class SpilledNeighborhoods {
 public:
  // Replaces the spill file at `path` by files next to it. A range's ledger takes about
  // `maxLedgerBytes` at most, unless it has a single target.
  SpilledNeighborhoods(Task& task, const std::filesystem::path& path, TargetRanges targets,
                       NeighborhoodOptions options, double maxLedgerBytes);

  [[nodiscard]] const TargetRanges& getTargets() const { return targets_; }

  // Loads the rows of `range`, and removes its files. `maxTransactionCount` limits a single
  // target's rows, which include its supplemental rows if `countsSupplement`, and `maxBytes` their
  // size.
  [[nodiscard]] LoadedRange loadRange(Task& task, u32 range, u64 maxTransactionCount,
                                      double maxBytes, bool countsSupplement) const;

 private:
  struct RowCounts {
    u64 edges = 0;
    u64 supplemental = 0;
    u64 edgeBytes = 0;
  };

  void distributeTargetRows(Task& task, const std::filesystem::path& path);
  // Returns the number of the range's outer rows, of which it appends at most `maxRowCount`.
  u64 loadOuterRows(Task& task, u32 range, u64 maxRowCount, Ledger& ledger) const;

  TargetRanges targets_;
  Form form_;
  PartitionFiles targetRows_;  // the rows that each range's targets send or receive
  PartitionFiles outerRows_;
  std::vector<RowCounts> targetRowCounts_;
};

}  // namespace tsgn
