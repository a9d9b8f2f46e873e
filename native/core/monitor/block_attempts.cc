// Finds the attempts at address poisoning in a new block. PoisoningScan runs on the stored history
// of each account that has a new look-alike, so there is no state to undo, evict or save.
// Preconditions: the candidates are the last transfers of their accounts.
// Cost: for an account with n stored transfers, at most n comparisons of two bytes per candidate,
// and O(n) for the scan if one resembles a counterparty.

#include "monitor/block_attempts.h"

#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// Whether another counterparty in `transfers` resembles that of `candidate`, which is one of them.
bool hasStoredLookalike(const Accounts& accounts, span<const StoredTransfer> transfers,
                        const StoredTransfer& candidate) {
  const std::string_view address = accounts[candidate.counterparty].address;
  if (!isAccountAddress(address)) return false;
  for (size_t index = transfers.size(); index-- > 0;) {
    const StoredTransfer& other = transfers[index];
    if (!candidate.counterpartyEnds.mayResemble(other.counterpartyEnds)) continue;
    if (other.counterparty == candidate.counterparty) {
      if (other.hasNoEarlierLookalike) return false;
      continue;
    }
    const std::string_view otherAddress = accounts[other.counterparty].address;
    if (isAccountAddress(otherAddress) && matchAddresses(address, otherAddress).isLookalike())
      return true;
  }
  return false;
}

// Whether a counterparty of the account may resemble that of one of its `candidates`.
bool mayHaveLookalike(Accounts& accounts, span<const NewTransfer> candidates) {
  // Above this count, a scan is faster than the comparisons.
  constexpr size_t kMaxComparedCandidates = 64;
  if (candidates.size() > kMaxComparedCandidates) return true;
  const span<StoredTransfer> transfers = accounts[candidates[0].account].transfers;
  for (const NewTransfer& candidate : candidates) {
    if (hasStoredLookalike(accounts, transfers, transfers[candidate.index])) return true;
    transfers[candidate.index].hasNoEarlierLookalike = true;
  }
  return false;
}

std::vector<PoisoningRecord> scanCandidates(const Accounts& accounts,
                                            span<const NewTransfer> candidates) {
  Arena arena;
  const u32 id = candidates[0].account;
  Activity activity = accounts.getActivity(id, {}, arena);
  const span<std::string_view> addresses =
      arena.allocate<std::string_view>(activity.counterpartyBound);
  for (size_t index = 0; index < activity.transfers.size(); ++index) {
    addresses[activity.transfers[index].counterparty] =
        accounts[accounts[id].transfers[index].counterparty].address;
  }
  activity.addresses = addresses;
  const PoisoningScan scan(activity, arena);
  std::vector<PoisoningRecord> records;
  for (const PoisoningRow& row : scan.getRows()) {
    const auto match = std::ranges::lower_bound(candidates, row.transfer, {}, &NewTransfer::index);
    if (match != candidates.end() && match->index == row.transfer &&
        row.kind != PoisoningKind::Payment)
      records.emplace_back(row, activity, match->details);
  }
  return records;
}

}  // namespace

BlockAttempts findBlockAttempts(Task& task, Accounts& accounts, span<NewTransfer> candidates) {
  std::ranges::sort(candidates, {}, [](const NewTransfer& candidate) {
    return std::pair(candidate.account, candidate.index);
  });
  std::vector<span<const NewTransfer>> groups;
  for (auto first = candidates.begin(); first != candidates.end();) {
    const auto last =
        std::ranges::upper_bound(candidates, first->account, {}, &NewTransfer::account);
    if (mayBeVictim(accounts[first->account].address) && mayHaveLookalike(accounts, {first, last}))
      groups.emplace_back(first, last);
    first = last;
  }
  if (groups.empty()) return {};
  // Account ids depend on earlier evictions, and the order of the results must not.
  std::ranges::sort(groups, {}, [&](span<const NewTransfer> group) {
    return std::string_view(accounts[group[0].account].address);
  });
  std::vector<std::vector<PoisoningRecord>> recordsByGroup(groups.size());
  parallelFor(task, groups.size(), [&](size_t index, unsigned) {
    recordsByGroup[index] = scanCandidates(accounts, groups[index]);
  });

  BlockAttempts attempts;
  for (size_t index = 0; index < groups.size(); ++index) {
    if (recordsByGroup[index].empty()) continue;
    for (PoisoningRecord& record : recordsByGroup[index])
      attempts.records.emplace_back(std::move(record)).account = attempts.victims.size();
    attempts.victims.push_back(accounts[groups[index][0].account].address);
  }
  return attempts;
}

}  // namespace tsgn
