#include "read/ledger.h"

#include <cmath>
#include <sstream>
#include <utility>

#include "runtime/error.h"
#include "runtime/ordered_loop.h"

namespace tsgn {
namespace {

[[noreturn]] void throwInvalidField(u32 row, const char* field, double value,
                                    const char* expectation) {
  std::ostringstream message;
  message << "transactions[" << row << "]." << field << " must be " << expectation << ", received ";
  if (std::isnan(value)) {
    message << "NaN";
  } else {
    message << value;
  }
  message << ".";
  throw Error("INVALID_INPUT", message.str());
}

void checkLedgerRowCount(size_t rowCount) {
  if (rowCount <= kMaxLedgerRows) return;
  throw Error("LIMIT_EXCEEDED", "An in-memory ledger is limited to 1,000,000,000 transactions.");
}

}  // namespace

void Ledger::append(const Transaction& transaction, u32 file, const PackedDetails* details,
                    const RowFacts& facts) {
  const auto [from, to, amount, time, identity] = transaction;
  if (from >= addresses.size())
    throwInvalidField(size_, "from", from, "an index into the addresses");
  if (to >= addresses.size()) throwInvalidField(size_, "to", to, "an index into the addresses");
  if (std::isnan(amount) || amount < 0 || amount > kMaxAmount) {
    throwInvalidField(size_, "amount", amount, "a number from 0 to 1e78");
  }
  if (!std::isfinite(time))
    throwInvalidField(size_, "timestamp", time, "a finite number of seconds");

  if (details != nullptr) {
    if (details_.size() < size_) details_.resize(size_);
    details_.push_back(details);
    detailBytes_ += sizeof(void*) + details->getBytes().size();
  }
  if (hasFacts() || facts != RowFacts{}) {
    facts_.resize(size_);
    facts_.push_back(facts);
  }
  const bool isTransaction =
      details != nullptr && details->hasHash() && details->getKind() == TransferKind::Transaction;
  if (identity != 0 && !isTransaction) identifiesOnlyTransactions_ = false;
  // Adding 0 converts -0 to 0, so that equal values are formatted identically.
  appendUnchecked({from, to, amount + 0.0, time + 0.0, identity}, file);
}

void Ledger::appendLedger(const Ledger& other) {
  appendOwnRows(other);
  if (other.supplement_) selectLedger({.isSupplemental = true}).appendOwnRows(*other.supplement_);
}

void Ledger::appendOwnRows(const Ledger& other) {
  const std::vector<u32> ids = addresses.internAll(other.addresses);
  checkLedgerRowCount(size_t{size_} + other.size_);
  while (capacity_ < size_t{size_} + other.size_) growCapacity();
  for (const auto [file, firstRow] : other.runs_) {
    if (runs_.empty() || runs_.back().file != file) runs_.push_back({file, size_ + firstRow});
  }
  if (other.hasDetails()) details_.resize(size_);
  for (const PackedDetails* details : other.details_) {
    const std::string_view bytes = getBytes(details);
    details_.push_back(restoreDetails(bytes));
    if (details != nullptr) detailBytes_ += sizeof(void*) + bytes.size();
  }
  if (hasFacts() || other.hasFacts()) {
    facts_.resize(size_);
    facts_.insert(facts_.end(), other.facts_.begin(), other.facts_.end());
    facts_.resize(size_t{size_} + other.size_);
  }
  identifiesOnlyTransactions_ = identifiesOnlyTransactions_ && other.identifiesOnlyTransactions_;
  shareBlocksWithWaiters(other.size_, kBlockRows / 8, [&](size_t begin, size_t end) {
    for (size_t row = begin; row < end; ++row) {
      const auto& [from, to, amount, time, identity] = other[static_cast<u32>(row)];
      const size_t index = size_ + row;
      blocks_[index >> kBlockBits][index & (kBlockRows - 1)] = {ids[from], ids[to], amount, time,
                                                                identity};
    }
  });
  size_ += other.size_;
}

Ledger& Ledger::selectLedger(const RowFacts& facts) {
  if (!facts.isSupplemental) return *this;
  if (!supplement_) supplement_ = std::make_unique<Ledger>();
  return *supplement_;
}

size_t Ledger::bytes() const {
  const auto getOwnBytes = [](const Ledger& ledger) {
    return (ledger.size_ * sizeof(Transaction)) + ledger.addresses.bytes() + ledger.detailBytes_ +
           (ledger.facts_.size() * sizeof(RowFacts));
  };
  return getOwnBytes(*this) + (supplement_ ? getOwnBytes(*supplement_) : 0);
}

u32 Ledger::getFile(u32 row) const {
  return std::prev(std::ranges::upper_bound(runs_, row, {}, &Run::firstRow))->file;
}

void Ledger::remove(span<const bool> isRemoved) {
  const std::vector<Run> oldRuns = std::exchange(runs_, {});
  const u32 oldSize = std::exchange(size_, 0);
  size_t detailCount = 0;
  size_t runIndex = 0;
  for (u32 row = 0; row < oldSize; ++row) {
    if (runIndex + 1 < oldRuns.size() && oldRuns[runIndex + 1].firstRow == row) ++runIndex;
    if (isRemoved[row]) continue;
    if (row < details_.size()) details_[detailCount++] = details_[row];
    if (hasFacts()) facts_[size_] = facts_[row];
    appendUnchecked((*this)[row], oldRuns[runIndex].file);
  }
  details_.resize(detailCount);
  if (hasFacts()) facts_.resize(size_);
}

void Ledger::clear() {
  addresses.clear();
  runs_.clear();
  details_.clear();
  detailStorage_->reset();
  facts_.clear();
  supplement_.reset();
  detailBytes_ = 0;
  identifiesOnlyTransactions_ = true;
  size_ = 0;
}

void Ledger::appendUnchecked(Transaction transaction, u32 file) {
  if (size_ == capacity_) growCapacity();
  if (runs_.empty() || runs_.back().file != file) runs_.push_back({file, size_});
  blocks_[size_ >> kBlockBits][size_ & (kBlockRows - 1)] = transaction;
  ++size_;
}

void Ledger::growCapacity() {
  checkLedgerRowCount(capacity_ + 1);
  if (capacity_ >= kBlockRows) {
    blocks_.emplace_back(kBlockRows);
    capacity_ += kBlockRows;
    return;
  }
  // The first block starts small, because most ledgers are one account's history.
  capacity_ = std::max<size_t>(256, capacity_ * 4);
  Buffer<Transaction> newBlock(capacity_);
  if (!blocks_.empty()) std::ranges::copy(blocks_[0].view(), newBlock.data());
  blocks_.clear();
  blocks_.push_back(std::move(newBlock));
}

}  // namespace tsgn
