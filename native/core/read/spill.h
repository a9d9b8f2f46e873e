#pragma once

// Spill files hold the rows of a ledger that exceeds the memory budget. A file is a sequence of
// self-contained records in the machine's byte order, so records can be copied between files.

#include <filesystem>
#include <string>

#include "read/ledger.h"
#include "runtime/ordered_loop.h"

namespace tsgn {

inline constexpr double kMinPartitionBytes = 4096;
// Marks an internal transfer in exported facts. RowFacts::decode ignores it.
inline constexpr u64 kExportedInternalBit = u64{1} << 48;

// The fixed part of a record, which the sender, the receiver and the packed details follow.
struct SpillHeader {
  u64 id;  // unique among the rows that spillLedger has appended to one file
  double amount;
  double time;
  u64 identity;
  u64 encodedFacts;
  u32 file;
  u32 senderBytes;
  u32 receiverBytes;
  u32 detailBytes;
};

// A view of one record.
struct SpilledRow : SpillHeader {
  std::string_view record;

  [[nodiscard]] std::string_view getSender() const {
    return record.substr(sizeof(SpillHeader), senderBytes);
  }
  [[nodiscard]] std::string_view getReceiver() const {
    return record.substr(sizeof(SpillHeader) + senderBytes, receiverBytes);
  }
  [[nodiscard]] std::string_view getDetails() const {
    return record.substr(record.size() - detailBytes);
  }
  [[nodiscard]] bool isSupplemental() const {
    return encodedFacts != 0 && RowFacts::decode(encodedFacts).isSupplemental;
  }
  // An upper bound on the row's memory in an indexed ledger, reached if both addresses are new.
  [[nodiscard]] size_t getMaxLoadedBytes() const { return record.size() + 100; }

  void appendTo(Ledger& ledger) const;
};

// Numbers the rows of a spill file, which must be visited in order. Unlike `id`, a row's number
// does not depend on where the scan spilled, which varies with thread timing.
class RowNumbering {
 public:
  u64 assignNumber(const SpilledRow& row) {
    return row.isSupplemental() ? (2 * supplementalCount_++) + 1 : 2 * edgeCount_++;
  }

 private:
  u64 edgeCount_ = 0;
  u64 supplementalCount_ = 0;
};

// Appends the rows of `ledger` and of its supplement to the spill file at `path`.
void spillLedger(Task& task, const Ledger& ledger, const std::filesystem::path& path);

// Returns the number of equal parts of a spill file that each load into `maxLedgerBytes`.
size_t countSpillPartitions(const std::filesystem::path& path, double maxLedgerBytes);

using SpillBlockVisitor =
    std::function<void(span<const SpilledRow> rows, const EnterOrderedSection& enter)>;

// Visits consecutive blocks of the rows of a spill file, as parallelForOrdered does. A missing file
// has no rows.
void forEachSpillBlock(Task& task, const std::filesystem::path& path,
                       const SpillBlockVisitor& visit);

// Appends the rows of a spill file to `ledger`.
void loadSpilledRows(Task& task, const std::filesystem::path& path, Ledger& ledger);

// Appends each row to `textPath` as a line of tab-separated sender, receiver, amount, time,
// identity, file, a digest of its details if they are unique or else 0, RowFacts::encode with
// kExportedInternalBit, and 1 for a supplemental row or else 0. Control characters in an address
// become spaces.
void exportSpilledRows(Task& task, const std::filesystem::path& path,
                       const std::filesystem::path& textPath);

}  // namespace tsgn
