// Event selection: keeps the rows that are costly to forge, so that dust, spam tokens, small
// payments and round trips cannot change a score. docs/definitions.md states the rules.
// Preconditions: the transfers are in ascending time.
// Cost: O(rows log rows + counterparties) time and O(rows + counterparties) memory.

#include "describe/event_selection.h"

#include <array>
#include <cmath>
#include <tuple>

#include "describe/flow_row.h"

namespace tsgn {
namespace {

// Two opposite payments with one counterparty form a round trip within these limits.
constexpr double kRoundTripSeconds = kDay;
constexpr double kRoundTripTolerance = 0.05;
// A token receipt under this fraction of the account's largest transfer of the token is dust.
constexpr double kMinTokenFraction = 0.01;
// Without a creation row, this many incoming calls are required to infer a contract.
constexpr size_t kMinInferredContractCallCount = 5;

// An array of bounded size that is filled by appending.
template <class Element>
class BoundedList {
 public:
  BoundedList(size_t capacity, Arena& arena) : storage_(arena.allocate<Element>(capacity)) {}

  void append(const Element& element) { storage_[size_++] = element; }
  [[nodiscard]] span<Element> elements() const { return storage_.first(size_); }

 private:
  span<Element> storage_;
  size_t size_ = 0;
};

Event makeSelectedEvent(const Transfer& transfer, u32 index, EventKind kind, double amount) {
  return makeEvent(std::clamp(transfer.time, -kMaxAbsoluteTime, kMaxAbsoluteTime), amount,
                   transfer.counterparty, index, kind);
}

// Sorts `events`, and keeps one call per time and counterparty: exports without token columns
// repeat a transaction as one zero-value row for each of its token transfers.
span<const Event> sortAndMergeCalls(span<Event> events, EventKind callKind) {
  sortEvents(events);
  const auto isSameCall = [callKind](const Event& a, const Event& b) {
    return a.kind == callKind && b.kind == callKind && a.time == b.time &&
           a.counterparty == b.counterparty;
  };
  return {events.begin(), std::ranges::unique(events, isSameCall).begin()};
}

bool isPaymentCandidate(const Transfer& transfer) {
  return isEffectiveEtherTransfer(transfer) && transfer.amount >= kMinPaymentLowerBound;
}

// Without a call data column, a value of exactly 0 is the only sign of a call.
bool isContractCall(const Transfer& transfer) {
  return isTopLevel(transfer) && !transfer.isSelf &&
         (transfer.isCreation || transfer.callData == CallData::Present ||
          (transfer.callData == CallData::Unknown && transfer.amount == 0));
}

// Returns a flag for each row. Each counterparty has a stack of unmatched payments, so that nested
// round trips cancel too.
span<const bool> findRoundTrips(span<const Transfer> transfers, u32 counterpartyBound,
                                Arena& arena) {
  const span<bool> isRoundTrip = arena.allocateFilled<bool>(transfers.size());
  const span<u32> topByCounterparty = arena.allocateFilled<u32>(counterpartyBound, kNone);
  const span<u32> nextInStack = arena.allocate<u32>(transfers.size());
  const auto isReversal = [](const Transfer& earlier, const Transfer& later) {
    return earlier.isOutgoing != later.isOutgoing &&
           later.time - earlier.time <= kRoundTripSeconds &&
           std::abs(earlier.amount - later.amount) <= kRoundTripTolerance * later.amount;
  };
  for (u32 index = 0; index < transfers.size(); ++index) {
    if (!isPaymentCandidate(transfers[index])) continue;
    u32& top = topByCounterparty[transfers[index].counterparty];
    if (top != kNone && isReversal(transfers[top], transfers[index])) {
      isRoundTrip[index] = isRoundTrip[top] = true;
      top = nextInStack[top];
    } else {
      nextInStack[index] = top;
      top = index;
    }
  }
  return isRoundTrip;
}

double computeMinPayment(span<const Transfer> transfers, span<const bool> isRoundTrip) {
  std::array<double, 2> totals{};
  for (size_t index = 0; index < transfers.size(); ++index) {
    if (isPaymentCandidate(transfers[index]) && !isRoundTrip[index])
      totals[transfers[index].isOutgoing ? 1 : 0] += transfers[index].amount;
  }
  return std::clamp(kMinPaymentFraction * std::ranges::max(totals), kMinPaymentLowerBound,
                    kMinPaymentUpperBound);
}

// Sets the history and the members of `selected` that describe it.
void selectPaymentsAndCalls(SelectedEvents& selected, Arena& arena) {
  const span<const Transfer> transfers = selected.transfers;
  const span<const bool> isRoundTrip =
      findRoundTrips(transfers, selected.history.counterpartyBound, arena);
  selected.minPayment = computeMinPayment(transfers, isRoundTrip);
  BoundedList<Event> events(transfers.size(), arena);
  BoundedList<u32> failures(transfers.size(), arena);
  for (u32 index = 0; index < transfers.size(); ++index) {
    const Transfer& transfer = transfers[index];
    if (!isEtherTransfer(transfer) || transfer.isSelf) continue;
    const bool isLarge = transfer.amount >= selected.minPayment;
    const bool isOwnCall = transfer.isOutgoing && isContractCall(transfer);
    if (transfer.isFailed) {
      if (isOwnCall || (transfer.isOutgoing && isLarge)) failures.append(index);
      continue;
    }
    if (transfer.isCreation && !transfer.isOutgoing) selected.creation = &transfer;
    if (isRoundTrip[index] || !(isLarge || isOwnCall)) {
      selected.ignoredCount += transfer.amount > (transfer.isOutgoing ? 0 : kDust) ? 1 : 0;
    } else if (isLarge) {
      const EventKind kind = transfer.isOutgoing ? EventKind::Out : EventKind::In;
      events.append(makeSelectedEvent(transfer, index, kind, transfer.amount));
    } else {
      events.append(makeSelectedEvent(transfer, index, EventKind::Call, 0));
    }
  }
  selected.failures = failures.elements();
  selected.history.events = sortAndMergeCalls(events.elements(), EventKind::Call);
  for (const Event& event : selected.history.events)
    selected.signedCount += event.kind != EventKind::In && isTopLevel(transfers[event.row]) ? 1 : 0;
}

// A token contract can log a transfer from any address, so only a transfer at one of these times is
// attributed to the account. A contract acts when it is called.
span<const double> findAuthorizedTimes(const SelectedEvents& selected, Arena& arena) {
  const auto isInternalOut = [](const Transfer& transfer) {
    return transfer.kind == TransferKind::Internal && transfer.isOutgoing;
  };
  const bool isContract =
      selected.creation != nullptr ||
      (selected.signedCount == 0 && std::ranges::any_of(selected.transfers, isInternalOut));
  BoundedList<double> times(selected.transfers.size(), arena);
  for (const Transfer& transfer : selected.transfers) {
    if (transfer.isFailed || !isEtherTransfer(transfer)) continue;
    if (transfer.isOutgoing || (isContract && isContractCall(transfer)))
      times.append(transfer.time);
  }
  return times.elements();
}

class TokenSelector {
 public:
  TokenSelector(const SelectedEvents& selected, size_t capacity, Arena& arena)
      : selected_(selected),
        received_(capacity, arena),
        sent_(capacity, arena),
        delays_(capacity, arena),
        solicited_(capacity, arena) {}

  // `indices`: the rows of one token, ascending.
  void addToken(span<const u32> indices) {
    double maxSent = 0;
    for (const u32 index : indices) {
      const Transfer& transfer = selected_.transfers[index];
      if (transfer.isOutgoing && isAuthorized(transfer))
        maxSent = std::max(maxSent, transfer.amount);
    }
    double balance = 0;
    const Transfer* unforwarded = nullptr;
    bool isReceived = false;
    for (const u32 index : indices) {
      const Transfer& transfer = selected_.transfers[index];
      const bool isOwn = isAuthorized(transfer);
      if (transfer.isOutgoing) {
        if (!isOwn) continue;
        sent_.append(makeSelectedEvent(transfer, index, EventKind::Out, 1));
        if (unforwarded != nullptr)
          delays_.append(std::min(transfer.time - unforwarded->time, kMaxAbsoluteTime));
        unforwarded = nullptr;
        usage_.sweepCount += std::abs(transfer.amount - balance) <= 0.05 * balance ? 1 : 0;
        balance = std::max(0.0, balance - transfer.amount);
      } else if (maxSent > 0 ? transfer.amount >= kMinTokenFraction * maxSent : isOwn) {
        if (isOwn)
          solicited_.append(index);
        else
          received_.append(makeSelectedEvent(transfer, index, EventKind::In, 1));
        unforwarded = &transfer;
        balance += transfer.amount;
        isReceived = true;
      }
    }
    usage_.sentTokenCount += maxSent > 0 ? 1 : 0;
    usage_.receivedTokenCount += isReceived ? 1 : 0;
  }

  TokenUsage finish() {
    sortEvents(received_.elements());
    sortEvents(sent_.elements());
    usage_.received = received_.elements();
    usage_.sent = sent_.elements();
    usage_.forwardingDelays = delays_.elements();
    usage_.solicited = solicited_.elements();
    for (const u32 index : usage_.solicited) {
      const double time = selected_.transfers[index].time;
      usage_.swapCount +=
          hasPaymentAt(usage_.sent, time) || hasPaymentAt(selected_.history.events, time) ? 1 : 0;
    }
    return usage_;
  }

 private:
  static bool hasPaymentAt(span<const Event> events, double time) {
    const auto key = [](const Event& event) { return std::pair(event.time, event.kind); };
    return std::ranges::binary_search(events, std::pair(time, EventKind::Out), {}, key);
  }
  [[nodiscard]] bool isAuthorized(const Transfer& transfer) const {
    return std::ranges::binary_search(selected_.authorizedTimes, transfer.time);
  }

  const SelectedEvents& selected_;
  BoundedList<Event> received_, sent_;
  BoundedList<double> delays_;
  BoundedList<u32> solicited_;
  TokenUsage usage_;
};

TokenUsage selectTokenTransfers(const SelectedEvents& selected, Arena& arena) {
  const span<const Transfer> transfers = selected.transfers;
  BoundedList<u32> tokenRows(transfers.size(), arena);
  for (u32 index = 0; index < transfers.size(); ++index) {
    const Transfer& transfer = transfers[index];
    if (!isEtherTransfer(transfer) && !transfer.isSelf && !transfer.isFailed && transfer.amount > 0)
      tokenRows.append(index);
  }
  const span<u32> indices = tokenRows.elements();
  std::ranges::sort(indices, {},
                    [&](u32 index) { return std::pair(transfers[index].token, index); });
  TokenSelector selector(selected, indices.size(), arena);
  for (auto begin = indices.begin(), end = begin; begin != indices.end(); begin = end) {
    while (end != indices.end() && transfers[*end].token == transfers[*begin].token) ++end;
    selector.addToken({begin, end});
  }
  return selector.finish();
}

bool hasRepeatedCaller(span<const Event> calls, u32 counterpartyBound, Arena& arena) {
  const span<u32> callCounts = arena.allocateFilled<u32>(counterpartyBound);
  return std::ranges::any_of(
      calls, [&](const Event& call) { return ++callCounts[call.counterparty] > 1; });
}

// Anyone can call any address, so calls count only for an account that is evidently a contract and
// has no activity of its own to be scored on. A contract that pays out is a wallet, and is
// described like an externally owned account. A source that has call data also has creations, so a
// contract is inferred from its calls only in a source with neither.
span<const Event> selectIncomingCalls(const SelectedEvents& selected, Arena& arena) {
  const span<const Event> events = selected.history.events;
  const auto isOwnAction = [](const Event& event) { return event.kind != EventKind::In; };
  const bool isInferred = selected.creation == nullptr;
  if ((isInferred && events.size() > 1) || !selected.tokens.sent.empty() ||
      std::ranges::any_of(events, isOwnAction))
    return {};
  BoundedList<Event> found(selected.transfers.size(), arena);
  for (u32 index = 0; index < selected.transfers.size(); ++index) {
    const Transfer& transfer = selected.transfers[index];
    if (isInferred && transfer.callData == CallData::Present) continue;
    if (!transfer.isOutgoing && (isContractCall(transfer) || &transfer == selected.creation))
      found.append(makeSelectedEvent(transfer, index, EventKind::In, 1));
  }
  const span<const Event> calls = sortAndMergeCalls(found.elements(), EventKind::In);
  if (isInferred && (calls.size() < kMinInferredContractCallCount ||
                     !hasRepeatedCaller(calls, selected.history.counterpartyBound, arena)))
    return {};
  return calls;
}

}  // namespace

span<const Transfer> sortTransfers(span<const Transfer> transfers, Arena& arena) {
  const auto key = [](const Transfer& transfer) {
    return std::tie(transfer.time, transfer.isOutgoing, transfer.kind, transfer.amount,
                    transfer.counterparty, transfer.isFailed, transfer.nonce, transfer.callData,
                    transfer.isCreation);
  };
  if (std::ranges::is_sorted(transfers, {}, key)) return transfers;
  const span<Transfer> sorted = arena.allocate<Transfer>(transfers.size());
  std::ranges::copy(transfers, sorted.begin());
  for (auto begin = sorted.begin(), end = begin; begin != sorted.end(); begin = end) {
    while (end != sorted.end() && end->time == begin->time) ++end;
    if (end - begin > 1) std::ranges::sort(begin, end, {}, key);
  }
  return sorted;
}

SelectedEvents selectEvents(const Activity& activity, Arena& arena) {
  SelectedEvents selected;
  selected.transfers = sortTransfers(activity.transfers, arena);
  selected.history.counterpartyBound = activity.counterpartyBound;
  selectPaymentsAndCalls(selected, arena);
  selected.authorizedTimes = findAuthorizedTimes(selected, arena);
  selected.tokens = selectTokenTransfers(selected, arena);
  selected.incomingCalls = selectIncomingCalls(selected, arena);
  return selected;
}

}  // namespace tsgn
