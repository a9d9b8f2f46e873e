#pragma once

#include <limits>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "read/address_table.h"
#include "read/table_format.h"

namespace tsgn {

// The options and lookup tables that all scans of one read share.
struct ReadContext {
  std::string token;  // empty for the native coin
  double since = -std::numeric_limits<double>::infinity();
  double until = std::numeric_limits<double>::infinity();
  bool isPerFile = false;
  // Rows without a hash can be duplicates only if there are several files.
  bool hasSeveralFiles = false;
  bool skipsBadRows = false;
  // Whether to store RowFacts and the supplemental rows. It has no effect if `token` is set.
  bool collectsActivity = false;
  // Whether token transfers are edges too, instead of supplemental rows. Requires the activity.
  bool mergesAssets = false;
  // If set, only rows whose sender or receiver is in this table are stored.
  std::optional<AddressTable> addressFilter;

  std::unordered_map<u64, Status> receiptStatuses;  // Succeeded or Failed
  std::unordered_map<u64, std::string> createdContracts;
  std::unordered_map<u64, double> blockTimes;
  // Digests of the transaction and trace position of each call that is known to have failed.
  std::unordered_set<u64> revertedCalls;

  void addReceipts(const TableFormat& format, const Chunk& chunk, size_t rowCount);
  void addBlocks(const TableFormat& format, const Chunk& chunk, size_t rowCount);
  [[nodiscard]] Status getReceiptStatus(u64 hash) const;
  // Returns NaN for a block that is not in `blockTimes`.
  [[nodiscard]] double getBlockTime(double blockNumber) const;
};

}  // namespace tsgn
