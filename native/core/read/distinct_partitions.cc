// Deduplication of a spilled ledger. Rows are hash-partitioned so that duplicates share a
// partition. Preconditions: `partitionCount` is positive. Cost: O(rows) time and disk space, and
// memory for one partition.

#include "read/distinct_partitions.h"

#include "read/duplicates.h"
#include "read/partition_files.h"
#include "read/spill.h"
#include "runtime/random.h"

namespace tsgn {

u64 forEachDistinctPartition(Task& task, const std::filesystem::path& path, size_t partitionCount,
                             const std::function<void(const Ledger&)>& visit) {
  PartitionFiles rowFiles(path, "-rows-", partitionCount);
  RowNumbering numbering;
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    enter();
    for (const SpilledRow& row : rows) {
      const u64 key = row.identity == 0 ? numbering.assignNumber(row)
                                        : row.identity + digestText(row.getSender()) -
                                              digestText(row.getReceiver());
      rowFiles.append(mixBits(key) % partitionCount, row.record);
    }
  });
  rowFiles.flush();
  std::filesystem::remove(path);

  u64 duplicateCount = 0;
  task.addTotalWork(partitionCount);
  for (u32 partition = 0; partition < partitionCount; ++partition) {
    Ledger ledger;
    loadSpilledRows(task, rowFiles.getPath(partition), ledger);
    std::filesystem::remove(rowFiles.getPath(partition));
    duplicateCount += dropDuplicates(task, ledger);
    visit(ledger);
    task.addCompletedWork(1);
  }
  return duplicateCount;
}

}  // namespace tsgn
