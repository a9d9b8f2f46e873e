// Copies stored histories into graphs, the input of batch scoring. Time and memory: O(transfers of
// the requested accounts).

#include <set>

#include "extract/assemble.h"
#include "monitor/chain.h"
#include "read/known_tokens.h"

namespace tsgn {
namespace {

// Returns the details of transfer `index` of `account`, which belong to `ledger`, or null.
const PackedDetails* packStoredDetails(const Accounts& accounts, const Account& account,
                                       size_t index, Ledger& ledger) {
  const Citation citation = account.citations.empty() ? Citation{} : account.citations[index];
  const Transfer transfer = account.transfers[index].toTransfer();
  const std::string hash = citation.formatHash();
  TransferDetails details;
  details.kind = transfer.kind;
  details.hash = hash;
  if (citation.tokenId != kNone) {
    details.token = accounts[citation.tokenId].address;
  } else if (const KnownToken* const token = findKnownToken(transfer.token)) {
    details.token = token->contract;
  }
  return ledger.packDetails(details);
}

}  // namespace

Snapshot Chain::createExposedSnapshot(Task& task, span<const u32> ids) const {
  std::set<std::string_view> addresses;
  for (const u32 id : ids) addresses.insert(accounts_[id].address);
  return createSnapshot(task, {addresses.begin(), addresses.end()});
}

Snapshot Chain::createSnapshot(Task& task, std::vector<std::string> addresses) const {
  Snapshot result{std::move(addresses), {}, {}, hasStatus_};
  Ledger ledger;
  std::vector<Coverage> coverages;
  for (u32 index = 0; index < result.addresses.size(); ++index) {
    task.checkCancelled();
    const std::string& address = result.addresses[index];
    const u32 id = accounts_.find(address);
    Account untracked;
    untracked.completeSince = isFollowed(address) ? observedSince_ : -kUnboundedPast;
    const Account& account = id != kNone && accounts_[id].isTracked ? accounts_[id] : untracked;
    result.isComplete.push_back(static_cast<u8>(getCompleteSince(account) == kUnboundedPast));
    coverages.push_back(getCoverage(account));
    for (size_t row = 0; row < account.transfers.size(); ++row) {
      const StoredTransfer& transfer = account.transfers[row];
      const RowFacts facts = transfer.getFacts();
      Ledger& part = ledger.selectLedger(facts);
      u32 from = part.addresses.intern(HashedAddress(accounts_[transfer.counterparty].address));
      u32 to = part.addresses.intern(HashedAddress(address));
      if (transfer.isOutgoing) std::swap(from, to);
      part.append({from, to, transfer.amount, transfer.time, 0}, index,
                  packStoredDetails(accounts_, account, row, part), facts);
    }
  }
  result.graphs = extractFiles(task, ledger, static_cast<u32>(result.addresses.size()));
  for (size_t index = 0; index < coverages.size(); ++index)
    result.graphs.graphs[index].coverage = coverages[index];
  return result;
}

}  // namespace tsgn
