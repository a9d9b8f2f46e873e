#pragma once

#include "describe/assessment.h"
#include "investigate/lookalike_index.h"
#include "read/ledger.h"

namespace tsgn {

// The value of StoredTransfer::block for a row that came from a backfill instead of a block.
inline constexpr u32 kBackfilled = kNone;

// A row from the perspective of one account, in 32 bytes. A self-transfer is one outgoing row.
class StoredTransfer {
 public:
  StoredTransfer() = default;
  StoredTransfer(double rowTime, double rowAmount, const RowFacts& facts);

  [[nodiscard]] RowFacts getFacts() const;
  // The result keeps the account id as its `counterparty`.
  [[nodiscard]] Transfer toTransfer() const {
    const TransferKind coinKind = isInternal ? TransferKind::Internal : TransferKind::Transaction;
    return {.time = time,
            .amount = amount,
            .counterparty = counterparty,
            .token = isToken_ ? nonceOrToken_ : 0,
            .nonce = isToken_ ? kNone : nonceOrToken_,
            .kind = isToken_ ? TransferKind::Token : coinKind,
            .callData = callData_,
            .isOutgoing = isOutgoing,
            .isSelf = isSelf,
            .isFailed = isFailed_,
            .isCreation = isCreation_};
  }
  // Whether FeatureSet::Flow has an event for the row: it moves ether, and is no incoming dust.
  [[nodiscard]] bool isFlowEvent() const;

  double time = 0;
  double amount = 0;
  u32 counterparty = 0;
  u32 block = kBackfilled;       // the low 32 bits of the block number
  AddressEnds counterpartyEnds;  // set by Accounts::append
  bool isOutgoing : 1 = false;
  bool isSelf : 1 = false;
  bool isInternal : 1 = false;
  // No earlier transfer has a look-alike of its counterparty. A cache, which is not saved.
  bool hasNoEarlierLookalike : 1 = false;

 private:
  bool isToken_ : 1 = false;
  bool isFailed_ : 1 = false;
  bool isCreation_ : 1 = false;
  bool isSupplemental_ : 1 = false;
  CallData callData_ = CallData::Unknown;
  u32 nonceOrToken_ = kNone;
};

static_assert(sizeof(StoredTransfer) == 32);

// Returns row `row` of `ledger` from the perspective of its endpoint `account`. The counterparty is
// an address id of `ledger`.
StoredTransfer toStoredTransfer(const Ledger& ledger, u32 row, u32 account);

// Whether a monitor whose model reads `featureSet` stores `transfer`.
inline bool isStored(const StoredTransfer& transfer, FeatureSet featureSet) {
  return featureSet != FeatureSet::Flow || transfer.isFlowEvent();
}

// Calls `visit` on `ledger`, and then on its supplement if it has one.
template <class Visit>
void visitWithSupplement(const Ledger& ledger, const Visit& visit) {
  visit(ledger);
  if (const Ledger* supplement = ledger.getSupplement()) visit(*supplement);
}

}  // namespace tsgn
