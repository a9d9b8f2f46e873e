#pragma once

#include "describe/activity.h"
#include "describe/history.h"

namespace tsgn {

// The minimum payment of an account is kMinPaymentFraction of its turnover, clamped to this range
// in ether. A smaller transfer costs its sender so little that it must not affect a verdict.
inline constexpr double kMinPaymentLowerBound = 0.005;
inline constexpr double kMinPaymentUpperBound = 0.05;
inline constexpr double kMinPaymentFraction = 0.002;

inline bool isEtherTransfer(const Transfer& transfer) {
  return transfer.kind != TransferKind::Token;
}
// A row of unknown kind counts as a top-level transaction.
inline bool isTopLevel(const Transfer& transfer) {
  return isEtherTransfer(transfer) && transfer.kind != TransferKind::Internal;
}
// Whether `transfer` moved ether between the account and another address.
inline bool isEffectiveEtherTransfer(const Transfer& transfer) {
  return isEtherTransfer(transfer) && !transfer.isFailed && !transfer.isSelf;
}

// The token transfers that an account authorized, solicited or spent. Every event has the amount 1,
// because amounts of different tokens are not comparable.
struct TokenUsage {
  span<const Event> received;  // from others' transactions, in tokens that the account also sent
  span<const Event> sent;
  span<double> forwardingDelays;  // seconds from a receipt to the next transfer out of that token
  span<const u32> solicited;      // the receipts in the account's own transactions, as indices
  u32 swapCount = 0;              // of these, the ones for which something was paid
  u32 sweepCount = 0;             // transfers out of a token's entire balance
  u32 sentTokenCount = 0;
  u32 receivedTokenCount = 0;
};

// The rows of an account that count towards its verdict. Event::row is an index into `transfers`,
// and every list of events is sorted as in a History.
struct SelectedEvents {
  span<const Transfer> transfers;   // in canonical order
  History history;                  // payments and the account's own calls
  span<const Event> incomingCalls;  // with the amount 1; empty unless the account is a contract
  TokenUsage tokens;
  span<const double> authorizedTimes;  // ascending; when the account or its controller acted
  const Transfer* creation = nullptr;  // the row that deployed the account
  double minPayment = kMinPaymentLowerBound;
  u32 signedCount = 0;       // counted transactions that the account sent
  span<const u32> failures;  // the failed transactions that it sent, as indices
  // Transfers of ether under `minPayment` or in round trips, other than incoming dust.
  u32 ignoredCount = 0;

  [[nodiscard]] size_t eventCount() const {
    return history.events.size() + incomingCalls.size() + tokens.received.size() +
           (signedCount == 0 ? tokens.sent.size() : 0);
  }
};

// Returns `transfers`, or a copy in `arena`, in an order that does not depend on the input order of
// rows with equal times.
span<const Transfer> sortTransfers(span<const Transfer> transfers, Arena& arena);

// Selects the rows that count. The result is allocated in `arena` and may view `activity`.
SelectedEvents selectEvents(const Activity& activity, Arena& arena);

}  // namespace tsgn
