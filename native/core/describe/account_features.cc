// Account features: the flow features of the selected payments and calls, and statistics of the
// optional inputs. No feature states whether an input was supplied: a missing input yields the
// values of an account that has no such rows.
// Preconditions: `selected` is a result of selectEvents.
// Cost: O(e log e + counterparties) time and O(e + counterparties) memory for e selected events.

#include "describe/account_features.h"

#include <array>
#include <utility>

#include "describe/flow.h"
#include "describe/flow_row.h"

namespace tsgn {
namespace {

// Returns numerator / denominator, or 0 if `denominator` is 0.
double computeShareOrZero(auto numerator, auto denominator) {
  return std::max(0.0, computeRatio(numerator, denominator));
}

// The count and the total amount of some payments.
struct PaymentSum {
  size_t count = 0;
  double amount = 0;
};

// Returns the significant digits of an amount of at least kMinPaymentLowerBound, or 20 if it has
// more than 8 decimal places. Unlike decimal places, they do not depend on the price of ether.
int countSignificantDigits(const Event& payment) {
  if (payment.decimals > 8) return 20;
  int digitCount = payment.decimals - 2;
  for (const double power : {0.01, 0.1, 1.0, 10.0, 100.0, 1e3, 1e4, 1e5})
    digitCount += payment.amount >= power ? 1 : 0;
  return digitCount;
}

class AccountDescriber {
 public:
  AccountDescriber(const SelectedEvents& selected, Arena& arena, FlowRow row)
      : selected_(selected),
        arena_(arena),
        row_(row),
        counterpartyBound_(selected.history.counterpartyBound),
        incoming_(filterEvents([](const Event& event) { return event.kind == EventKind::In; })),
        outgoing_(filterEvents([](const Event& event) { return event.kind == EventKind::Out; })) {}

  void describe(const Task& task) {
    describeDigits("inflow", incoming_);
    describeDigits("outflow", outgoing_);
    describeContract();
    describeUsage();
    describeInternalTransfers();
    task.checkCancelled();
    describePayerNonces();
    describeTokens();
    describeSources();
    task.checkCancelled();
    describeActions();
  }

 private:
  [[nodiscard]] const Transfer& getTransfer(const Event& event) const {
    return selected_.transfers[event.row];
  }

  span<Event> filterEvents(const auto& isIncluded) {
    const span<const Event> events = selected_.history.events;
    const span<Event> included = arena_.allocate<Event>(events.size());
    return {included.begin(), std::ranges::copy_if(events, included.begin(), isIncluded).out};
  }

  // Sums the `payments` whose transfer satisfies `isIncluded`.
  PaymentSum sumPayments(span<const Event> payments, const auto& isIncluded) const {
    PaymentSum sum;
    for (const Event& payment : payments) {
      if (isIncluded(getTransfer(payment))) sum = {sum.count + 1, sum.amount + payment.amount};
    }
    return sum;
  }

  [[nodiscard]] double sumAmounts(span<const Event> payments) const {
    return sumPayments(payments, [](const Transfer&) { return true; }).amount;
  }

  void describeDigits(const char* topic, span<const Event> payments) {
    size_t oneDigitCount = 0;
    size_t fewDigitCount = 0;
    PaymentSum round;
    for (const Event& payment : payments) {
      const int digitCount = countSignificantDigits(payment);
      oneDigitCount += digitCount <= 1 ? 1 : 0;
      fewDigitCount += digitCount > 2 && digitCount <= 5 ? 1 : 0;
      if (digitCount <= 2) round = {round.count + 1, round.amount + payment.amount};
    }
    row_.startTopic(topic);
    row_.add("OneDigitShare", computeRatio(oneDigitCount, payments.size()));
    row_.add("TwoDigitShare", computeRatio(round.count, payments.size()));
    row_.add("FewDigitShare", computeRatio(fewDigitCount, payments.size()));
    row_.add("TwoDigitAmountShare", computeRatio(round.amount, sumAmounts(payments)));
    row_.add("FirstDigits", payments.empty() ? kUndefined : countSignificantDigits(payments[0]));
  }

  void describeContract() {
    const span<const Event> calls = selected_.incomingCalls;
    const Transfer* creation = outgoing_.empty() ? selected_.creation : nullptr;
    const auto computeCallerShare = [&](u32 caller) {
      return computeRatio(std::ranges::count(calls, caller, &Event::counterparty), calls.size());
    };
    const size_t failedCount =
        sumPayments(calls, [](const Transfer& call) { return call.isFailed; }).count;
    row_.startTopic("contract");
    row_.add("IsCreated", creation != nullptr);
    row_.add("Calls", calls.size());
    row_.add("FailedShare", computeRatio(failedCount, calls.size()));
    row_.add("CreatorShare",
             creation == nullptr ? kUndefined : computeCallerShare(creation->counterparty));
    row_.add("CreatorNonce",
             creation == nullptr || creation->nonce == kNone ? kUndefined : creation->nonce);
    row_.add("FirstCallerShare",
             calls.empty() ? kUndefined : computeCallerShare(calls[0].counterparty));
    row_.add("FirstPaymentDelay",
             creation == nullptr || incoming_.empty()
                 ? kUndefined
                 : std::clamp(incoming_[0].time - creation->time, 0.0, kMaxAbsoluteTime));
    row_.add("CallsPerPayment",
             calls.empty() ? kUndefined : computeRatio(calls.size(), incoming_.size() + 1));
    row_.startTopic("contractCallers");
    describeCounterparties(calls, counterpartyBound_, arena_, row_);
    row_.startTopic("contractCalls");
    describeTiming(calls, arena_, row_);
  }

  void describeUsage() {
    const auto hasCallData = [](const Transfer& transfer) {
      return transfer.callData == CallData::Present;
    };
    const auto isDeployment = [](const Transfer& transfer) {
      return transfer.isCreation && transfer.isOutgoing;
    };
    const PaymentSum paidCalls = sumPayments(outgoing_, hasCallData);
    const size_t failedCount = selected_.failures.size();
    row_.startTopic("failures");
    row_.add("Count", failedCount);
    row_.add("Share", computeShareOrZero(failedCount, failedCount + selected_.signedCount));
    row_.startTopic("usage");
    row_.add("PaidCalls", paidCalls.count);
    row_.add("PaidCallShare", computeShareOrZero(paidCalls.count, outgoing_.size()));
    row_.add("PaidCallAmountShare", computeShareOrZero(paidCalls.amount, sumAmounts(outgoing_)));
    row_.add("IncomingCallShare",
             computeShareOrZero(sumPayments(incoming_, hasCallData).count, incoming_.size()));
    row_.add("Deployments", sumPayments(selected_.history.events, isDeployment).count);
  }

  void describeInternalTransfers() {
    const auto isInternal = [](const Transfer& transfer) { return !isTopLevel(transfer); };
    const auto isSolicited = [&](const Transfer& transfer) {
      return isInternal(transfer) &&
             std::ranges::binary_search(selected_.authorizedTimes, transfer.time);
    };
    const PaymentSum internal = sumPayments(incoming_, isInternal);
    row_.startTopic("internal");
    row_.add("InShare", computeShareOrZero(internal.count, incoming_.size()));
    row_.add("InAmountShare", computeShareOrZero(internal.amount, sumAmounts(incoming_)));
    row_.add("SolicitedShare",
             computeShareOrZero(sumPayments(incoming_, isSolicited).count, incoming_.size()));
  }

  // A nonce tells an individual's wallet from an exchange's. Each payer counts once, with the nonce
  // of its first payment.
  void describePayerNonces() {
    const span<bool> isSeen = arena_.allocateFilled<bool>(counterpartyBound_);
    const span<double> transactionCounts = arena_.allocate<double>(incoming_.size());
    std::array<size_t, 4> countByRange{};  // nonces of 0, under 10, under 1,000, and higher
    size_t payerCount = 0;
    for (const Event& payment : incoming_) {
      const u32 nonce = getTransfer(payment).nonce;
      if (nonce == kNone || std::exchange(isSeen[payment.counterparty], true)) continue;
      transactionCounts[payerCount++] = nonce + 1.0;
      ++countByRange[nonce == 0 ? 0 : nonce < 10 ? 1 : nonce < 1000 ? 2 : 3];
    }
    const auto sumByNonce = [&](u32 begin, u32 end) {
      const auto isInRange = [=](const Transfer& transfer) {
        return transfer.nonce >= begin && transfer.nonce < end;
      };
      return sumPayments(incoming_, isInRange).amount;
    };
    const double total = sumByNonce(0, kNone);
    row_.startTopic("payers");
    row_.add("FirstTransactions", payerCount == 0 ? kUndefined : transactionCounts[0]);
    row_.add("LowNonceAmountShare", computeRatio(sumByNonce(0, 100), total));
    row_.add("HighNonceAmountShare", computeRatio(sumByNonce(10'000, kNone), total));
    row_.add("ZeroNonceShare", computeRatio(countByRange[0], payerCount));
    row_.add("LowNonceShare", computeRatio(countByRange[1], payerCount));
    row_.add("MediumNonceShare", computeRatio(countByRange[2], payerCount));
    row_.add("HighNonceShare", computeRatio(countByRange[3], payerCount));
    row_.add("Individuals",
             payerCount == 0 ? kUndefined : static_cast<double>(payerCount - countByRange[3]));
    row_.addDistribution("Transactions", transactionCounts.first(payerCount), arena_);
  }

  // Returns the fraction of `events` whose counterparty also occurs in `payments`.
  double computeOverlap(span<const Event> events, span<const Event> payments) {
    if (events.empty()) return kUndefined;
    const span<bool> isCounterparty = arena_.allocateFilled<bool>(counterpartyBound_);
    for (const Event& payment : payments) isCounterparty[payment.counterparty] = true;
    const auto isShared = [&](const Event& event) { return isCounterparty[event.counterparty]; };
    return computeRatio(std::ranges::count_if(events, isShared), events.size());
  }

  void describeTokens() {
    const TokenUsage& tokens = selected_.tokens;
    const span<const Event> events = selected_.history.events;
    const size_t receivedCount = tokens.received.size();
    const size_t sentCount = tokens.sent.size();
    const auto isEarly = [&](const Event& receipt) {
      return events.empty() || receipt.time < events[0].time;
    };
    row_.startTopic("tokens");
    row_.add("Received", receivedCount);
    row_.add("Sent", sentCount);
    row_.add("Solicited", tokens.solicited.size());
    row_.add("Swaps", tokens.swapCount);
    row_.add("SwapShare", computeRatio(tokens.swapCount, tokens.solicited.size() + receivedCount));
    row_.add("DistinctSent", tokens.sentTokenCount);
    row_.add("DistinctReceived", tokens.receivedTokenCount);
    row_.add("ReceivedBeforeEther", std::ranges::count_if(tokens.received, isEarly));
    row_.add("SweepShare", computeRatio(tokens.sweepCount, sentCount));
    row_.add("ReceivedPerSent", computeRatio(receivedCount, sentCount));
    row_.add("SentPerToken", computeRatio(sentCount, tokens.sentTokenCount));
    row_.add("SentPerTransaction", computeShareOrZero(sentCount, selected_.signedCount));
    row_.add("ReceivedShare", computeShareOrZero(receivedCount, receivedCount + incoming_.size()));
    row_.addDistribution("Delay", tokens.forwardingDelays, arena_);
    row_.add("FromPayersShare", computeOverlap(tokens.received, incoming_));
    row_.add("ToPayeesShare", computeOverlap(tokens.sent, outgoing_));
    row_.add("ToPayersShare", computeOverlap(tokens.sent, incoming_));
  }

  // The senders of ether and of tokens together.
  void describeSources() {
    const span<const Event> tokens = selected_.tokens.received;
    const span<Event> receipts = arena_.allocate<Event>(incoming_.size() + tokens.size());
    std::ranges::merge(incoming_, tokens, receipts.begin(), {}, &Event::time, &Event::time);
    for (Event& receipt : receipts) receipt.amount = 1;
    row_.startTopic("sendersWithTokens");
    describeCounterparties(receipts, counterpartyBound_, arena_, row_);
  }

  // Outgoing payments and calls together.
  void describeActions() {
    const span<Event> actions =
        filterEvents([](const Event& event) { return event.kind != EventKind::In; });
    for (Event& action : actions) action.amount = 1;
    row_.startTopic("actionsTargets");
    describeCounterparties(actions, counterpartyBound_, arena_, row_);
    row_.startTopic("actions");
    describeTiming(actions, arena_, row_);
  }

  const SelectedEvents& selected_;
  Arena& arena_;
  FlowRow row_;
  u32 counterpartyBound_;
  span<const Event> incoming_, outgoing_;
};

}  // namespace

const std::vector<std::string>& getAccountFeatureNames() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names = getFlowFeatureNames();
    Arena arena;
    const SelectedEvents empty{};
    AccountDescriber(empty, arena, FlowRow(names)).describe(Task(1));
    return names;
  }();
  return kNames;
}

void describeAccount(const Task& task, const SelectedEvents& selected, Arena& arena,
                     span<double> values) {
  const size_t flowFeatureCount = getFlowFeatureNames().size();
  describeHistory(task, selected.history, arena, values.first(flowFeatureCount));
  AccountDescriber(selected, arena, FlowRow(values.subspan(flowFeatureCount))).describe(task);
}

}  // namespace tsgn
