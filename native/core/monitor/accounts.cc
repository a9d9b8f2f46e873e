#include "monitor/accounts.h"

#include <cmath>
#include <tuple>
#include <utility>

#include "extract/sortable_address.h"
#include "runtime/id_map.h"

namespace tsgn {
namespace {

// The 104 bytes cover the account's hash node and bucket in `ids_`, and malloc's overhead.
size_t estimateEntryBytes(std::string_view address) {
  return sizeof(Account) + 104 + address.size();
}
size_t getTransferBytes(const Account& account) {
  return (account.transfers.capacity() * sizeof(StoredTransfer)) +
         (account.citations.capacity() * sizeof(Citation));
}

template <class Element>
void truncateVector(std::vector<Element>& elements, size_t size) {
  elements.resize(std::min(size, elements.size()));
  if (elements.size() <= elements.capacity() / 4) elements.shrink_to_fit();
}

}  // namespace

u32 Accounts::find(std::string_view address) const {
  const auto match = ids_.find(address);
  return match == ids_.end() ? kNone : match->second;
}

u32 Accounts::acquire(std::string_view address) {
  if (const u32 existingId = find(address); existingId != kNone) return acquire(existingId);
  if (freeIds_.empty()) {
    freeIds_.push_back(idBound());
    entries_.emplace_back();
  }
  const u32 id = freeIds_.back();
  freeIds_.pop_back();
  ids_.emplace(entries_[id].address = std::string(address), id);
  bytes_ += estimateEntryBytes(address);
  return acquire(id);
}

u32 Accounts::acquire(u32 id) {
  ++entries_[id].referenceCount;
  return id;
}

void Accounts::release(u32 id) {
  if (--entries_[id].referenceCount > 0) return;
  ids_.erase(entries_[id].address);
  bytes_ -= estimateEntryBytes(entries_[id].address);
  std::ignore = std::exchange(entries_[id], {});
  freeIds_.push_back(id);
}

void Accounts::unlinkFromLru(u32 id) {
  const Account& account = entries_[id];
  (account.olderId == kNone ? oldestId_ : entries_[account.olderId].newerId) = account.newerId;
  (account.newerId == kNone ? newestId_ : entries_[account.newerId].olderId) = account.olderId;
}

void Accounts::track(u32 id) {
  Account& account = entries_[id];
  if (std::exchange(account.isTracked, true)) {
    unlinkFromLru(id);
  } else {
    acquire(id);
    ++trackedCount_;
  }
  (newestId_ == kNone ? oldestId_ : entries_[newestId_].newerId) = id;
  account.olderId = std::exchange(newestId_, id);
  account.newerId = kNone;
}

void Accounts::evict(u32 id) {
  eraseTransfersIf(id, 0, [](const StoredTransfer&) { return true; });
  unlinkFromLru(id);
  entries_[id].isTracked = false;
  entries_[id].backfilledKinds = {};
  --trackedCount_;
  release(id);
}

Citation Accounts::acquireCitation(const PackedDetails* details) {
  Citation citation;
  if (details == nullptr) return citation;
  std::string buffer;
  citation.setHash(details->getText(PackedDetails::Field::Hash, buffer));
  const std::string_view token = details->getText(PackedDetails::Field::Token, buffer);
  if (isAccountAddress(token)) citation.tokenId = acquire(token);
  return citation;
}

void Accounts::append(u32 id, const StoredTransfer& transfer, const Citation& citation) {
  Account& account = entries_[id];
  bytes_ -= getTransferBytes(account);
  account.transfers.emplace_back(transfer).counterpartyEnds =
      AddressEnds(entries_[transfer.counterparty].address);
  if (!account.citations.empty() || citation != Citation{}) {
    account.citations.resize(account.transfers.size());
    account.citations.back() = citation;
  }
  bytes_ += getTransferBytes(account);
  if (transfer.block == kBackfilled) maxBackfillTime_ = std::max(maxBackfillTime_, transfer.time);
}

void Accounts::sortTransfersFrom(u32 id, size_t firstIndex) {
  const span<StoredTransfer> suffix = span(entries_[id].transfers).subspan(firstIndex);
  if (std::ranges::is_sorted(suffix, {}, &StoredTransfer::time)) return;
  if (std::vector<Citation>& citations = entries_[id].citations; !citations.empty()) {
    using TimedCitation = std::pair<double, Citation>;
    std::vector<TimedCitation> timed(suffix.size());
    for (size_t index = 0; index < suffix.size(); ++index)
      timed[index] = {suffix[index].time, citations[firstIndex + index]};
    std::ranges::stable_sort(timed, {}, &TimedCitation::first);
    std::ranges::transform(timed, span(citations).subspan(firstIndex).begin(),
                           &TimedCitation::second);
  }
  std::ranges::stable_sort(suffix, {}, &StoredTransfer::time);
}

// The text order of the counterparties only breaks ties, so they are sorted only if there is one.
Activity Accounts::getActivity(u32 id, const Coverage& coverage, Arena& arena) const {
  const span<const StoredTransfer> stored = entries_[id].transfers;
  const span<u32> counterparties = arena.allocate<u32>(stored.size());
  const span<Transfer> transfers = arena.allocate<Transfer>(stored.size());
  IdMap<u32> denseIds(arena, stored.size());
  u32 counterpartyCount = 0;
  bool hasTie = false;
  for (size_t index = 0; index < stored.size(); ++index) {
    const StoredTransfer& transfer = stored[index];
    const u32 denseId = denseIds.insert(transfer.counterparty, counterpartyCount);
    if (denseId == counterpartyCount) counterparties[counterpartyCount++] = transfer.counterparty;
    hasTie = hasTie || (index > 0 && stored[index - 1].time == transfer.time &&
                        stored[index - 1].counterparty != transfer.counterparty);
    transfers[index] = transfer.toTransfer();
    transfers[index].counterparty = denseId;
  }
  if (hasTie) {
    const span<SortableAddress> sorted = arena.allocate<SortableAddress>(counterpartyCount);
    const auto getText = [&](u32 denseId) -> std::string_view {
      return entries_[counterparties[denseId]].address;
    };
    for (u32 denseId = 0; denseId < counterpartyCount; ++denseId)
      sorted[denseId] = {getLeadingBytes(getText(denseId)), denseId};
    std::ranges::sort(sorted, [&](const SortableAddress& a, const SortableAddress& b) {
      return a.leadingBytes != b.leadingBytes ? a.leadingBytes < b.leadingBytes
                                              : getText(a.id) < getText(b.id);
    });
    const span<u32> ranks = arena.allocate<u32>(counterpartyCount);
    for (u32 rank = 0; rank < counterpartyCount; ++rank) ranks[sorted[rank].id] = rank;
    for (Transfer& transfer : transfers) transfer.counterparty = ranks[transfer.counterparty];
  }
  return {transfers, counterpartyCount, coverage};
}

void Accounts::eraseTransfersIf(u32 id, size_t firstIndex,
                                const std::function<bool(const StoredTransfer&)>& isErased) {
  std::vector<StoredTransfer>& transfers = entries_[id].transfers;
  std::vector<Citation>& citations = entries_[id].citations;
  const bool hasCitations = !citations.empty();
  size_t keptCount = firstIndex;
  for (size_t index = firstIndex; index < transfers.size(); ++index) {
    if (isErased(transfers[index])) {
      release(transfers[index].counterparty);
      if (hasCitations && citations[index].tokenId != kNone) release(citations[index].tokenId);
    } else {
      if (hasCitations) citations[keptCount] = citations[index];
      transfers[keptCount++] = transfers[index];
    }
  }
  bytes_ -= getTransferBytes(entries_[id]);
  truncateVector(transfers, keptCount);
  truncateVector(citations, keptCount);
  bytes_ += getTransferBytes(entries_[id]);
}

// Scans every tracked account. Backfills usually end long before the blocks that can be undone, so
// most calls return early.
void Accounts::eraseBackfilledFrom(double time) {
  if (maxBackfillTime_ < time) return;
  for (u32 id = oldestId_; id != kNone; id = entries_[id].newerId) {
    eraseTransfersIf(id, findFirstTransferFrom(entries_[id].transfers, time),
                     [](const StoredTransfer& transfer) { return transfer.block == kBackfilled; });
  }
  maxBackfillTime_ = std::nextafter(time, -std::numeric_limits<double>::infinity());
}

}  // namespace tsgn
