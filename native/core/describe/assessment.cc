// Computes one account's features and the status of its history, under either feature set.
// Preconditions: the transfers are in ascending time.
// Cost: O(rows log rows + counterparties) time and O(rows + counterparties) memory.

#include "describe/assessment.h"

#include "describe/account_features.h"
#include "describe/flow.h"

namespace tsgn {
namespace {

// Selects the events that buildHistory finds in a graph of the successful ether transfers.
SelectedEvents selectFlowEvents(const Activity& activity, Arena& arena) {
  SelectedEvents selected;
  selected.transfers = sortTransfers(activity.transfers, arena);
  selected.minPayment = kDust;
  const span<Event> events = arena.allocate<Event>(selected.transfers.size());
  size_t count = 0;
  for (u32 index = 0; index < selected.transfers.size(); ++index) {
    const Transfer& transfer = selected.transfers[index];
    // A deployment whose contract address is unknown is no row of the graph.
    if (!isEffectiveEtherTransfer(transfer) ||
        (transfer.isCreation && transfer.row >= kSupplementRowFlag))
      continue;
    if (transfer.isCreation && !transfer.isOutgoing) selected.creation = &transfer;
    const auto [from, to] = transfer.isOutgoing ? std::pair(kNone, transfer.counterparty)
                                                : std::pair(transfer.counterparty, kNone);
    const auto event = toAccountEvent(kNone, from, to, transfer.amount, transfer.time, index);
    if (event) events[count++] = clearCallAmount(*event);
  }
  sortEvents(events.first(count));
  selected.history = {events.first(count), activity.counterpartyBound};
  return selected;
}

MissingInput findMissingInput(const SelectedEvents& selected) {
  if (selected.creation != nullptr) return MissingInput::None;
  if (!selected.incomingCalls.empty()) return MissingInput::CallData;
  const span<const Transfer> transfers = selected.transfers;
  if (selected.eventCount() >= kMinScoredEventCount || transfers.empty()) return MissingInput::None;
  if (std::ranges::none_of(transfers, isEtherTransfer)) return MissingInput::Transactions;
  const auto isIncomingCall = [](const Transfer& transfer) {
    return !transfer.isOutgoing && transfer.callData == CallData::Present;
  };
  const bool isCalled = std::ranges::count_if(transfers, isIncomingCall) >= kMinScoredEventCount;
  return isCalled && selected.authorizedTimes.empty() ? MissingInput::Creation : MissingInput::None;
}

Assessment assessEvents(FeatureSet featureSet, const SelectedEvents& selected,
                        const Coverage& coverage) {
  HistoryStatus history = assessHistory(selected, coverage);
  if (featureSet == FeatureSet::Flow) history.isLongEnough = true;
  return {static_cast<u32>(selected.eventCount()), selected.ignoredCount, history,
          findMissingInput(selected)};
}

void describeEvents(const Task& task, FeatureSet featureSet, const SelectedEvents& selected,
                    Arena& arena, span<double> values) {
  if (featureSet == FeatureSet::Flow) {
    describeHistory(task, selected.history, arena, values);
  } else {
    describeAccount(task, selected, arena, values);
  }
}

}  // namespace

const std::vector<std::string>& getFeatureNames(FeatureSet featureSet) {
  return featureSet == FeatureSet::Flow ? getFlowFeatureNames() : getAccountFeatureNames();
}

FeatureSet findFeatureSet(size_t featureCount) {
  return featureCount == getFlowFeatureNames().size() ? FeatureSet::Flow : FeatureSet::Account;
}

SelectedEvents selectCountedEvents(FeatureSet featureSet, const Activity& activity, Arena& arena) {
  return featureSet == FeatureSet::Flow ? selectFlowEvents(activity, arena)
                                        : selectEvents(activity, arena);
}

Assessment assessActivity(const Task& task, FeatureSet featureSet, const Activity& activity,
                          Arena& arena, span<double> values) {
  const SelectedEvents selected = selectCountedEvents(featureSet, activity, arena);
  describeEvents(task, featureSet, selected, arena, values);
  return assessEvents(featureSet, selected, activity.coverage);
}

Assessment describeIfScorable(const Task& task, FeatureSet featureSet, const Activity& activity,
                              Arena& arena, span<double> values) {
  const SelectedEvents selected = selectCountedEvents(featureSet, activity, arena);
  const Assessment assessment = assessEvents(featureSet, selected, activity.coverage);
  if (assessment.isScorable()) describeEvents(task, featureSet, selected, arena, values);
  return assessment;
}

}  // namespace tsgn
