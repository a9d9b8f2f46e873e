#pragma once

#include "extract/neighborhoods.h"
#include "extract/target_ranges.h"
#include "read/partition_files.h"
#include "read/spill.h"

namespace tsgn {

// Selects the rows of a spilled ledger that counterparties add to the targets' nets or two-hop
// neighbourhoods. Addresses are identified by their digests, so a collision only adds rows.
class OuterRows {
 public:
  // Reads the spill file at `path` once for two hops, and twice for nets.
  OuterRows(Task& task, std::filesystem::path path, const TargetRanges& targets,
            NeighborhoodOptions options, double maxLedgerBytes);

  // Estimates the number of rows that the address with `digest` adds as a counterparty.
  [[nodiscard]] u32 estimateRowCount(u64 digest) const;

  // Appends to each range's file a superset of the rows that its graphs need and that no target of
  // the range sends or receives. A row may be appended twice.
  void distribute(Task& task, PartitionFiles& rangeFiles) const;

 private:
  // Upper bounds for the addresses whose digests share the cell.
  struct Cell {
    u32 degree;
    u32 ownedRowCount : 31;  // nets only
    u32 isCounterparty : 1;
  };

  [[nodiscard]] Cell& getCell(u64 digest) const { return cells_[digest % cells_.size()]; }
  // Whether a row between two addresses is an outer row of the first.
  [[nodiscard]] bool ownsRow(u64 digest, u64 otherDigest) const;
  void distributeBucket(Task& task, const PartitionFiles& buckets, u32 bucket,
                        PartitionFiles& rangeFiles) const;

  std::filesystem::path path_;
  const TargetRanges* targets_;
  NeighborhoodOptions options_;
  size_t bucketCount_;
  Buffer<Cell> cells_;
};

}  // namespace tsgn
