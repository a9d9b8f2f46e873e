#include "read/read_context.h"

#include <bit>
#include <cmath>

#include "read/cell.h"

namespace tsgn {

void ReadContext::addReceipts(const TableFormat& format, const Chunk& chunk, size_t rowCount) {
  for (RowView view(format, chunk, rowCount); view.row < rowCount; ++view.row) {
    const u64 hash = digestTransactionHash(view.getText(Role::Hash));
    if (hash == 0) continue;
    u32 column = 0;
    const Status status = view.readStatus(column);
    if (status == Status::Failed) receiptStatuses[hash] = status;
    if (status == Status::Succeeded) receiptStatuses.emplace(hash, status);
    const std::string_view created = view.getText(Role::Created);
    if (!created.empty()) createdContracts.emplace(hash, created);
  }
}

void ReadContext::addBlocks(const TableFormat& format, const Chunk& chunk, size_t rowCount) {
  for (RowView view(format, chunk, rowCount); view.row < rowCount; ++view.row) {
    DateEvidence evidence;
    const double time = view.readTime(evidence);
    const double blockNumber = view.readNumber(Role::Block);
    // A block that is omitted here is reported at the first transaction that refers to it.
    if (!std::isnan(blockNumber) && evidence.ambiguous.empty())
      blockTimes.emplace(std::bit_cast<u64>(blockNumber), time);
  }
}

Status ReadContext::getReceiptStatus(u64 hash) const {
  if (receiptStatuses.empty()) return Status::Unknown;
  const auto match = receiptStatuses.find(hash);
  return match == receiptStatuses.end() ? Status::Unknown : match->second;
}

double ReadContext::getBlockTime(double blockNumber) const {
  const auto match = blockTimes.find(std::bit_cast<u64>(blockNumber));
  return match == blockTimes.end() ? std::numeric_limits<double>::quiet_NaN() : match->second;
}

}  // namespace tsgn
