#pragma once

#include <vector>

#include "read/address_table.h"
#include "read/row_facts.h"
#include "read/transfer_details.h"
#include "runtime/buffer.h"
#include "runtime/constants.h"

namespace tsgn {

// Twice this count still fits in a 32-bit index.
inline constexpr size_t kMaxLedgerRows = 1'000'000'000;

struct Transaction {
  u32 from;
  u32 to;
  double amount;
  double time;
  // A digest of the asset and the hash or, without a hash, the time. 0 if the row is unique.
  u64 identity;
};

// Transfers in input order: unsorted, of any assets, and possibly duplicated.
class Ledger {
 public:
  // Consecutive rows that came from one file.
  struct Run {
    u32 file;
    u32 firstRow;
  };

  AddressTable addresses;

  // Throws INVALID_INPUT for an unknown address id, or an amount or time that is out of range.
  // `details` must outlive the ledger and its graphs, as the results of packDetails and
  // restoreDetails do.
  void append(const Transaction& transaction, u32 file = 0, const PackedDetails* details = nullptr,
              const RowFacts& facts = {});
  // Appends copies of the rows of `other`, and those of its supplement to this one's.
  void appendLedger(const Ledger& other);
  // Returns the ledger in which a row with `facts` belongs: this one, or its supplement.
  Ledger& selectLedger(const RowFacts& facts);
  // The rows that are no edges, with their own address ids. Null if there are none.
  [[nodiscard]] const Ledger* getSupplement() const { return supplement_.get(); }
  [[nodiscard]] Ledger* getSupplement() { return supplement_.get(); }
  const PackedDetails* packDetails(const TransferDetails& details) {
    return PackedDetails::pack(details, *detailStorage_);
  }
  const PackedDetails* restoreDetails(std::string_view bytes) {
    return PackedDetails::restore(bytes, *detailStorage_);
  }

  // Removes the rows for which `isRemoved` is true, preserving the order of the others.
  void remove(span<const bool> isRemoved);
  // Removes every row and address, and keeps the memory. No text or details may be in use.
  void clear();

  [[nodiscard]] u32 size() const { return size_; }
  // Includes the supplement.
  [[nodiscard]] size_t countAllRows() const {
    return size_t{size_} + (supplement_ ? supplement_->size_ : 0);
  }
  const Transaction& operator[](u32 row) const {
    return blocks_[row >> kBlockBits].data()[row & (kBlockRows - 1)];
  }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] u32 getFile(u32 row) const;
  [[nodiscard]] bool hasDetails() const { return !details_.empty(); }
  // Whether every row with an identity is a top-level transaction with a hash.
  [[nodiscard]] bool identifiesOnlyTransactions() const { return identifiesOnlyTransactions_; }
  // Returns null if the row has no details.
  [[nodiscard]] const PackedDetails* getDetails(u32 row) const {
    return row < details_.size() ? details_[row] : nullptr;
  }
  [[nodiscard]] bool hasFacts() const { return !facts_.empty(); }
  [[nodiscard]] RowFacts getFacts(u32 row) const {
    return row < facts_.size() ? facts_[row] : RowFacts{};
  }
  // Calls RowFacts::fillFrom. Requires hasFacts(). Calls for different rows may be concurrent.
  void fillFacts(u32 row, const RowFacts& duplicate) { facts_[row].fillFrom(duplicate); }
  // The returned pointer keeps the details alive after the ledger is destroyed.
  [[nodiscard]] std::shared_ptr<const Arena> getDetailStorage() const { return detailStorage_; }
  // Includes the supplement.
  [[nodiscard]] size_t bytes() const;

 private:
  // Each block is one 2 MiB huge page. Growth never copies more than one, so appends never stall.
  static constexpr u32 kBlockBits = 16;
  static constexpr u32 kBlockRows = 1U << kBlockBits;

  void appendOwnRows(const Ledger& other);
  void appendUnchecked(Transaction transaction, u32 file);
  void growCapacity();

  std::vector<Buffer<Transaction>> blocks_;
  std::vector<Run> runs_;
  LargeVector<const PackedDetails*> details_;  // ends at the last row that has details
  std::shared_ptr<Arena> detailStorage_ = std::make_shared<Arena>();
  LargeVector<RowFacts> facts_;  // empty, or one element per row
  std::unique_ptr<Ledger> supplement_;
  size_t detailBytes_ = 0;
  bool identifiesOnlyTransactions_ = true;
  u32 size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace tsgn
