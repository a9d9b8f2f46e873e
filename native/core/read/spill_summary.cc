// Summary of a spilled ledger. One pass sums the rows, and partitions the 64-bit digests of their
// addresses and their identities into files, in which the repeated ones are then found. Only if an
// identity is repeated does a second pass copy those rows to a smaller file, to remove duplicates.
// Preconditions: `maxLedgerBytes` is positive, and no row is supplemental.
// Cost: O(rows) time and disk space, and memory for one partition.

#include "read/spill_summary.h"

#include <utility>

#include "read/distinct_partitions.h"
#include "read/file_batch.h"
#include "read/partition_files.h"
#include "read/spill.h"
#include "runtime/id_map.h"
#include "runtime/ordered_file.h"
#include "runtime/random.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

// A multiset of uniformly distributed digests on disk.
class DigestFiles {
 public:
  DigestFiles(const std::filesystem::path& base, const char* tag, size_t partitionCount)
      : files_(base, tag, partitionCount) {}

  void append(span<const u64> digests) {
    for (const u64& digest : digests) {
      files_.append(static_cast<u32>(((digest >> 32) * files_.size()) >> 32),
                    {reinterpret_cast<const char*>(&digest), sizeof digest});
    }
  }

  // Calls `visit(digest, isFirstOccurrence)` for each digest, and removes the files.
  template <class Visit>
  void consume(Task& task, const Visit& visit) {
    files_.flush();
    Arena arena;
    for (u32 partition = 0; partition < files_.size(); ++partition) {
      task.checkCancelled();
      const std::filesystem::path path = files_.getPath(partition);
      if (!std::filesystem::exists(path)) continue;
      arena.reset();
      const span<u64> digests = arena.allocate<u64>(std::filesystem::file_size(path) / sizeof(u64));
      readFileRange(toUtf8(path), 0,
                    {reinterpret_cast<char*>(digests.data()), digests.size_bytes()});
      std::filesystem::remove(path);
      IdMap<u64> firstIndices(arena, digests.size());
      for (u32 index = 0; index < digests.size(); ++index)
        visit(digests[index], firstIndices.insert(digests[index], index) == index);
    }
  }

 private:
  PartitionFiles files_;
};

// Equal for duplicate rows.
u64 digestSpilledTransfer(const SpilledRow& row, u64 senderDigest, u64 receiverDigest) {
  return mixBits(row.identity + senderDigest + (2 * receiverDigest));
}

// Sums the distinct rows. `isRepeated` must be true for the digest of every duplicate row.
SpillSummary summarizeDistinctRows(Task& task, const std::filesystem::path& path,
                                   const std::vector<bool>& isRepeated, double maxLedgerBytes) {
  const std::filesystem::path repeatedPath = std::filesystem::path(path).concat("-repeated");
  std::filesystem::remove(repeatedPath);
  SummaryBuilder builder;
  u64 rowCount = 0;
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    TextBuffer repeatedRecords;
    std::vector<const SpilledRow*> uniqueRows;
    for (const SpilledRow& row : rows) {
      const u64 digest =
          digestSpilledTransfer(row, digestText(row.getSender()), digestText(row.getReceiver()));
      if (row.identity != 0 && isRepeated[digest % isRepeated.size()]) {
        repeatedRecords.append(row.record);
      } else {
        uniqueRows.push_back(&row);
      }
    }
    enter();
    for (const SpilledRow* row : uniqueRows) builder.addRow(row->amount, row->time);
    rowCount += uniqueRows.size();
    appendBytes(repeatedPath, repeatedRecords.text());
  });
  std::filesystem::remove(path);
  const u64 duplicateCount = forEachDistinctPartition(
      task, repeatedPath, countSpillPartitions(repeatedPath, maxLedgerBytes),
      [&](const Ledger& ledger) {
        builder.addLedger(ledger);
        rowCount += ledger.size();
      });
  return {builder.getSummary(), rowCount, duplicateCount};
}

}  // namespace

SpillSummary summarizeSpill(Task& task, const std::filesystem::path& path, double maxLedgerBytes) {
  const size_t partitionCount = countSpillPartitions(path, maxLedgerBytes);
  DigestFiles addressDigests(path, "-addresses-", partitionCount);
  DigestFiles transferDigests(path, "-transfers-", partitionCount);
  SummaryBuilder builder;
  u64 rowCount = 0;
  // Omits most repetitions of a high-degree address, which would all be in one partition.
  constexpr size_t kRecentAddressCount = 1 << 15;
  std::vector<u64> recentAddresses(kRecentAddressCount);
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    std::vector<u64> addresses;
    std::vector<u64> transfers;
    for (const SpilledRow& row : rows) {
      const u64 sender = digestText(row.getSender());
      const u64 receiver = digestText(row.getReceiver());
      addresses.insert(addresses.end(), {sender, receiver});
      if (row.identity != 0) transfers.push_back(digestSpilledTransfer(row, sender, receiver));
    }
    enter();
    std::erase_if(addresses, [&](u64 digest) {
      return std::exchange(recentAddresses[digest % kRecentAddressCount], digest) == digest;
    });
    addressDigests.append(addresses);
    transferDigests.append(transfers);
    for (const SpilledRow& row : rows) builder.addRow(row.amount, row.time);
    rowCount += rows.size();
  });

  u64 addressCount = 0;
  addressDigests.consume(task, [&](u64, bool isFirst) { addressCount += isFirst ? 1 : 0; });
  // A false positive of this filter only costs time. It has at most an eighth of the memory.
  std::vector<bool> isRepeated;
  transferDigests.consume(task, [&](u64 digest, bool isFirst) {
    if (isFirst) return;
    if (isRepeated.empty())
      isRepeated.resize(std::min(8 * rowCount, static_cast<u64>(maxLedgerBytes)));
    isRepeated[digest % isRepeated.size()] = true;
  });
  SpillSummary summary = isRepeated.empty()
                             ? SpillSummary{builder.getSummary(), rowCount}
                             : summarizeDistinctRows(task, path, isRepeated, maxLedgerBytes);
  std::filesystem::remove(path);
  summary.addressCount = addressCount;
  return summary;
}

}  // namespace tsgn
