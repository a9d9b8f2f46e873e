// Merges a fetched history into a stored one. Transfers are grouped by createGroupKey in
// an ordered map, and matched within a group by nearest amount. For n transfers in both histories
// it takes O(n log n) time and O(n) memory.

#include "monitor/backfill.h"

#include <map>
#include <set>
#include <tuple>

namespace tsgn {
namespace {

struct TransferGroup {
  std::multiset<double> storedAmounts;
  size_t storedFlowEventCount = 0;
  std::vector<StoredTransfer> sourceTransfers;
};

// Matches each stored amount to the closest unmatched source transfer, and returns the unmatched
// ones.
std::vector<StoredTransfer> findUnmatchedTransfers(const TransferGroup& group) {
  if (group.sourceTransfers.size() <= group.storedAmounts.size()) return {};
  std::multimap<double, StoredTransfer> unmatched;
  for (const StoredTransfer& transfer : group.sourceTransfers)
    unmatched.emplace(transfer.amount, transfer);
  for (const double amount : group.storedAmounts) {
    auto closest = unmatched.lower_bound(amount);
    if (closest == unmatched.end() ||
        (closest != unmatched.begin() &&
         amount - std::prev(closest)->first < closest->first - amount)) {
      --closest;
    }
    unmatched.erase(closest);
  }
  std::vector<StoredTransfer> transfers;
  transfers.reserve(unmatched.size());
  for (const auto& entry : unmatched) transfers.push_back(entry.second);
  return transfers;
}

auto createGroupKey(const StoredTransfer& transfer, std::string_view counterparty) {
  const u32 token = transfer.getFacts().token;
  return std::tuple(transfer.time, transfer.isOutgoing, token,
                    token == 0 && transfer.amount <= kDust, counterparty);
}

}  // namespace

SourceHistory readSourceHistory(const Ledger& rows, std::string_view address, FeatureSet featureSet,
                                bool storesCitations) {
  SourceHistory source;
  visitWithSupplement(rows, [&](const Ledger& part) {
    const u32 account = part.addresses.find(HashedAddress(address));
    for (u32 row = 0; row < part.size(); ++row) {
      if (part[row].from != account && part[row].to != account) continue;
      source.firstTime = std::min(source.firstTime, part[row].time);
      source.lastTime = std::max(source.lastTime, part[row].time);
      StoredTransfer transfer = toStoredTransfer(part, row, account);
      if (!isStored(transfer, featureSet)) continue;
      source.counterparties.push_back(part.addresses.getText(transfer.counterparty));
      source.details.push_back(storesCitations ? part.getDetails(row) : nullptr);
      transfer.counterparty = static_cast<u32>(source.transfers.size());
      source.transfers.push_back(transfer);
    }
  });
  return source;
}

bool mergeHistory(Accounts& accounts, u32 id, const SourceHistory& source, double endTime) {
  std::map<decltype(createGroupKey({}, {})), TransferGroup> groups;
  for (const StoredTransfer& transfer : accounts[id].transfers) {
    TransferGroup& group =
        groups[createGroupKey(transfer, accounts[transfer.counterparty].address)];
    group.storedAmounts.insert(transfer.amount);
    group.storedFlowEventCount += transfer.isFlowEvent() ? 1 : 0;
  }
  for (const StoredTransfer& transfer : source.transfers) {
    groups[createGroupKey(transfer, source.counterparties[transfer.counterparty])]
        .sourceTransfers.push_back(transfer);
  }

  bool hasAllStoredTransfers = true;
  for (const auto& entry : groups) {
    const TransferGroup& group = entry.second;
    hasAllStoredTransfers =
        hasAllStoredTransfers && group.sourceTransfers.size() >= group.storedFlowEventCount;
    for (StoredTransfer transfer : findUnmatchedTransfers(group)) {
      if (transfer.time >= endTime) continue;
      const Citation citation = accounts.acquireCitation(source.details[transfer.counterparty]);
      transfer.counterparty = accounts.acquire(source.counterparties[transfer.counterparty]);
      accounts.append(id, transfer, citation);
    }
  }
  accounts.sortTransfersFrom(id, 0);
  for (StoredTransfer& transfer : accounts[id].transfers) transfer.hasNoEarlierLookalike = false;
  return hasAllStoredTransfers;
}

}  // namespace tsgn
