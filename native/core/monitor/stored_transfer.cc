#include "monitor/stored_transfer.h"

namespace tsgn {

StoredTransfer::StoredTransfer(double rowTime, double rowAmount, const RowFacts& facts)
    : time(std::clamp(rowTime, -kMaxAbsoluteTime, kMaxAbsoluteTime)),
      amount(rowAmount),
      isToken_(facts.token != 0),
      isFailed_(facts.isFailed),
      isCreation_(facts.isCreation),
      isSupplemental_(facts.isSupplemental),
      callData_(facts.callData),
      nonceOrToken_(facts.token != 0 ? facts.token : facts.nonce) {}

RowFacts StoredTransfer::getFacts() const {
  return {.nonce = isToken_ ? kNone : nonceOrToken_,
          .token = isToken_ ? nonceOrToken_ : 0,
          .callData = callData_,
          .isFailed = isFailed_,
          .isCreation = isCreation_,
          .isSupplemental = isSupplemental_};
}

bool StoredTransfer::isFlowEvent() const {
  return !isSupplemental_ && !isSelf && (isOutgoing || amount > kDust);
}

StoredTransfer toStoredTransfer(const Ledger& ledger, u32 row, u32 account) {
  const auto& [from, to, amount, time, identity] = ledger[row];
  const PackedDetails* const details = ledger.getDetails(row);
  StoredTransfer transfer(time, amount, ledger.getFacts(row));
  transfer.counterparty = from == account ? to : from;
  transfer.isOutgoing = from == account;
  transfer.isSelf = from == to;
  transfer.isInternal = details != nullptr && details->getKind() == TransferKind::Internal;
  return transfer;
}

}  // namespace tsgn
