#pragma once

#include <memory>

#include "read/asset_reader.h"
#include "read/ledger.h"
#include "read/position_reader.h"

namespace tsgn {

// Converts the rows of one table to transfers. DuckDB splits files into cells; only this class and
// its readers interpret them.
class TableScanner {
 public:
  // `fileIds` maps each file index of the scan to its file id in the ledger.
  TableScanner(std::shared_ptr<ReadContext> context, TableFormat format, std::vector<u32> fileIds);
  TableScanner(const TableScanner&) = delete;
  TableScanner& operator=(const TableScanner&) = delete;

  // With a null `ledger`, only collects statistics. Stops at the first bad row, unless
  // ReadContext::skipsBadRows is set.
  void scan(const Chunk& chunk, Range rows, Ledger* ledger);

  // Returns a new scanner for `files` of this one's, which it numbers from 0.
  [[nodiscard]] std::unique_ptr<TableScanner> fork(Range files) const;
  // Adds the statistics of a fork, whose rows follow all rows that were scanned or merged so far.
  void merge(const TableScanner& forked, u32 firstFile) {
    statistics_.merge(forked.statistics_, firstFile, context_->token);
  }
  // Whether forks must run one at a time: a failed call reverts the calls in later rows.
  [[nodiscard]] bool dependsOnEarlierRows() const { return format_.hasRole(Role::Trace); }

  [[nodiscard]] const ScanStatistics& statistics() const { return statistics_; }

 private:
  // The parsed fields of the current row.
  struct Transfer {
    std::string_view sender;
    std::string_view receiver;
    std::string_view tokenId;
    double amount = 0;
    double time = 0;
    u64 hashDigest = 0;
    u32 file = 0;
    KindKeyword kind = KindKeyword::None;
    TransferDetails details;
    RowFacts facts;
  };

  Outcome readRow(RowView& view, Ledger* ledger);
  // Returns Outcome::Kept if the row has any field of a transfer and is not a repeated header.
  Outcome classifyBlankRow(RowView& view, std::string_view sender);
  bool hasWrongCellCount(RowView& view);
  u64 digestTransaction(RowView& view, const Transfer& transfer) const;
  Status readStatus(RowView& view, const Transfer& transfer);
  double readAmount(RowView& view, Role role, int decimalPlaces);
  double readInOutAmount(RowView& view, int decimalPlaces);
  double readAmount(RowView& view, const Transfer& transfer);
  void recordUnitEvidence(double unscaledAmount);
  std::string_view readReceiver(RowView& view, const Transfer& transfer) const;
  // Sets the hash, file, kind and position of `transfer`.
  void readIdentity(RowView& view, Transfer& transfer);
  double readTime(RowView& view);
  [[nodiscard]] bool collectsActivity() const {
    return context_->collectsActivity && context_->token.empty();
  }
  void recordKind(const RowView& view, TransferKind kind);
  [[nodiscard]] bool isCreation(RowView& view) const;
  void readFacts(RowView& view, Transfer& transfer) const;
  // These store a row that is skipped with `outcome` in the supplement, and return `outcome`. They
  // ignore an invalid row, which is no error without the activity either.
  Outcome supplementTokenRow(RowView& view, Transfer& transfer, Ledger* ledger);
  Outcome supplementRow(RowView& view, Transfer& transfer, Outcome outcome, Ledger* ledger);
  // Hashes the address cells of `row`, and prefetches their entries in `table`. A lookup would
  // otherwise wait for memory about as long as the rest of the row takes.
  void prefetchAddresses(const RowView& view, size_t row, const AddressTable& table);
  // Canonicalises and hashes an address of the current row. `side` is 0 for the sender, else 1.
  HashedAddress hashAddress(std::string_view text, size_t side, std::string& buffer) const;
  void storeTransfer(const Transfer& transfer, Ledger& ledger);

  std::shared_ptr<ReadContext> context_;
  TableFormat format_;
  std::vector<u32> fileIds_;
  double unitsPerCoin_;
  ScanStatistics statistics_;
  AssetReader assetReader_;
  PositionReader positionReader_;
  static constexpr size_t kPrefetchedRowCount = 16;
  using AddressPair = std::array<HashedAddress, 2>;
  std::vector<AddressPair> prefetchedCells_;  // by row, modulo kPrefetchedRowCount
  std::array<std::array<u32, 2>, kPrefetchedRowCount> candidateIds_{};  // of those cells
  size_t currentRow_ = 0;
  u32 badColumn_ = 0;
  std::string senderBuffer_;
  std::string receiverBuffer_;
  std::string keptValueBuffer_;
  std::string chainOrderBuffer_;
};

}  // namespace tsgn
