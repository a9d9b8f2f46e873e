// Completeness: tells an entire history from a fragment, by the account's first nonce, its balance
// and what the reader knows about the input.
// Preconditions: `selected` is a result of selectEvents.
// Cost: O(rows) time and O(1) memory.

#include "describe/completeness.h"

#include "describe/flow_row.h"

namespace tsgn {
namespace {

// A shorter window shows too little of an account to score it. A contract needs a longer one: for
// days, a router or a token looks like a drainer.
constexpr double kMinWindowSeconds = kDay;
constexpr double kMinContractWindowSeconds = 30 * kDay;
// Up to this fraction of the spending may lack a source. It allows for rounded amounts and for
// refunds by internal transfer, which an ether-only export omits.
constexpr double kMaxUnfundedFraction = 0.1;

// Returns kNone if the account sent no transaction with a known nonce.
u32 findMinOwnNonce(span<const Transfer> transfers) {
  u32 minNonce = kNone;
  for (const Transfer& transfer : transfers) {
    if (transfer.isOutgoing && isTopLevel(transfer)) minNonce = std::min(minNonce, transfer.nonce);
  }
  return minNonce;
}

// Small receipts fund later payments, but small payments are ignored, so that padding cannot make a
// history partial.
bool hasUnfundedSpending(const SelectedEvents& selected) {
  double balance = 0;
  double spent = 0;
  double unfunded = 0;
  for (const Transfer& transfer : selected.transfers) {
    if (!isEffectiveEtherTransfer(transfer)) continue;
    if (!transfer.isOutgoing) {
      balance += transfer.amount;
    } else if (transfer.amount >= selected.minPayment) {
      spent += transfer.amount;
      unfunded += std::max(0.0, transfer.amount - balance);
      balance = std::max(0.0, balance - transfer.amount);
    }
  }
  return unfunded > std::max(kMinPaymentLowerBound, kMaxUnfundedFraction * spent);
}

bool startsWithReceipt(span<const Transfer> transfers) {
  const auto first = std::ranges::find_if(transfers, isEffectiveEtherTransfer);
  return first != transfers.end() && !first->isOutgoing;
}

// Whether the account signs nothing and mostly receives calls.
bool isUsedAsContract(const SelectedEvents& selected) {
  if (selected.signedCount > 0) return false;
  const span<const Event> events = selected.history.events;
  const auto isPaidCall = [&](const Event& event) {
    return selected.transfers[event.row].callData == CallData::Present;
  };
  const auto paidCallCount = static_cast<size_t>(std::ranges::count_if(events, isPaidCall));
  return !selected.incomingCalls.empty() || 2 * paidCallCount > events.size();
}

// Returns the seconds for which the account was observed. Of a busy account, an export that ends at
// a row cap covers only the time that its rows span.
double getObservedSeconds(span<const Transfer> transfers, const Coverage& coverage) {
  constexpr size_t kMinRowCap = 1000;
  if (!coverage.isTruncated || transfers.size() < kMinRowCap) return coverage.windowSeconds;
  return std::min(coverage.windowSeconds, transfers.back().time - transfers.front().time);
}

bool hasOptionalInput(span<const Transfer> transfers, const Coverage& coverage) {
  const auto hasOptionalColumn = [](const Transfer& transfer) {
    return transfer.nonce != kNone || transfer.callData != CallData::Unknown;
  };
  return coverage.hasInternal || coverage.hasTokens ||
         std::ranges::any_of(transfers, hasOptionalColumn);
}

}  // namespace

HistoryStatus assessHistory(const SelectedEvents& selected, const Coverage& coverage) {
  const u32 minNonce = findMinOwnNonce(selected.transfers);
  const bool isCreated = selected.creation != nullptr;
  const bool isShortWindow =
      getObservedSeconds(selected.transfers, coverage) <
      (isUsedAsContract(selected) ? kMinContractWindowSeconds : kMinWindowSeconds);
  PartialCause cause = PartialCause::None;
  if (hasUnfundedSpending(selected)) cause = PartialCause::UnfundedSpending;
  if (minNonce != kNone && minNonce > 0) cause = PartialCause::FirstNonce;
  // Without nonces, an account that is funded and then acts may start here, but that is not proven.
  const bool mayHoldStart =
      cause == PartialCause::None && (isCreated || ((minNonce == 0 || selected.signedCount > 0) &&
                                                    startsWithReceipt(selected.transfers)));
  const bool holdsStart = mayHoldStart && (isCreated || minNonce == 0);
  if (isShortWindow) cause = PartialCause::ShortWindow;
  if (coverage.isTruncated) cause = PartialCause::Truncated;

  if (cause != PartialCause::None)
    return {Completeness::Partial, cause, CalibrationGroup::Partial,
            mayHoldStart || !isShortWindow};
  const CalibrationGroup group = hasOptionalInput(selected.transfers, coverage)
                                     ? CalibrationGroup::Default
                                     : CalibrationGroup::EtherOnly;
  return {holdsStart ? Completeness::Complete : Completeness::Unknown, cause, group, true};
}

}  // namespace tsgn
