// Neighbourhood extraction. The ledger's rows are grouped once by target address (for two hops, by
// counterparty too), and each target's graph is then read from the groups.
// Preconditions: each target is an id in the ledger's address table, or kNone.
// Cost: O(rows + addresses) time and memory to index, plus a CrossLinks index for Form::Net.
// Selecting a graph takes O(r) time for a star of r rows and O(r log r) for two hops, where r
// counts the rows before deduplication.

#include "extract/neighborhoods.h"

#include <tuple>
#include <utility>

#include "extract/assemble.h"
#include "extract/sortable_address.h"
#include "read/summary.h"
#include "runtime/parallel_grouping.h"

namespace tsgn {
namespace {

Groups<> groupRowsByAddress(Task& task, Arena& arena, const Ledger& ledger,
                            span<const bool> isSelected) {
  const auto forEachEndpoint = [&](size_t begin, size_t end, const auto& emit) {
    for (auto row = static_cast<u32>(begin); row < end; ++row) {
      const Transaction& transaction = ledger[row];
      if (isSelected[transaction.from]) emit(transaction.from, row);
      if (isSelected[transaction.to] && transaction.to != transaction.from)
        emit(transaction.to, row);
    }
  };
  return groupByKeyInParallel(task, arena, isSelected.size(), ledger.size(), forEachEndpoint);
}

span<const bool> markCounterparties(Arena& arena, const Ledger& ledger, span<const bool> isTarget) {
  const span<bool> isWithinOneHop = arena.allocateFilled<bool>(isTarget.size());
  for (u32 row = 0; row < ledger.size(); ++row) {
    const Transaction& transaction = ledger[row];
    if (isTarget[transaction.from] || isTarget[transaction.to]) {
      isWithinOneHop[transaction.from] = isWithinOneHop[transaction.to] = true;
    }
  }
  return isWithinOneHop;
}

span<const bool> markTargets(Arena& arena, const Ledger& ledger, span<const u32> targets) {
  const span<bool> isTarget = arena.allocateFilled<bool>(ledger.addresses.size());
  for (const u32 address : targets) {
    if (address != kNone) isTarget[address] = true;
  }
  return isTarget;
}

std::vector<u32> findAddressIds(const Ledger& ledger, span<const std::string> addresses) {
  std::vector<u32> ids;
  ids.reserve(addresses.size());
  for (const std::string& address : addresses) ids.push_back(ledger.addresses.findText(address));
  return ids;
}

}  // namespace

Neighborhoods::Neighborhoods(Task& task, std::shared_ptr<const Ledger> ledger,
                             std::vector<u32> targets, NeighborhoodOptions options)
    : Neighborhoods(task, std::move(ledger), std::move(targets), {}, options) {}

Neighborhoods::Neighborhoods(Task& task, const std::shared_ptr<const Ledger>& ledger,
                             span<const std::string> addresses, NeighborhoodOptions options)
    : Neighborhoods(task, ledger, findAddressIds(*ledger, addresses), addresses, options) {}

Neighborhoods::Neighborhoods(Task& task, std::shared_ptr<const Ledger> ledger,
                             std::vector<u32> targets, span<const std::string> addresses,
                             NeighborhoodOptions options)
    : ledger_(std::move(ledger)), targets_(std::move(targets)), options_(options) {
  const span<const bool> isTarget = markTargets(arena_, *ledger_, targets_);
  const span<const bool> isWithinOneHop =
      options.form == Form::Star ? isTarget : markCounterparties(arena_, *ledger_, isTarget);
  task.checkCancelled();
  rowsByAddress_ = groupRowsByAddress(task, arena_, *ledger_,
                                      options.form == Form::TwoHops ? isWithinOneHop : isTarget);
  if (options.form == Form::Net) crossLinks_.emplace(task, *ledger_, isWithinOneHop);
  if (options.form == Form::TwoHops) partitionHubRows(task);
  if (const Ledger* supplement = ledger_->getSupplement())
    indexSupplement(task, *supplement, addresses);
}

void Neighborhoods::indexSupplement(Task& task, const Ledger& supplement,
                                    span<const std::string> addresses) {
  supplementTargets_ = findAddressIds(supplement, addresses);
  for (auto index = static_cast<u32>(addresses.size()); index < targets_.size(); ++index)
    supplementTargets_.push_back(supplement.addresses.find(HashedAddress(getAddress(index))));
  supplementRowsByAddress_ = groupRowsByAddress(
      task, arena_, supplement, markTargets(arena_, supplement, supplementTargets_));
}

span<const u32> Neighborhoods::getSupplementalRows(u32 targetIndex) const {
  const u32 address =
      targetIndex < supplementTargets_.size() ? supplementTargets_[targetIndex] : kNone;
  return address == kNone ? span<u32>() : supplementRowsByAddress_.getValues(address);
}

void Neighborhoods::partitionHubRows(Task& task) {
  const auto isLater = [&](u32 rowA, u32 rowB) {
    const Transaction& a = (*ledger_)[rowA];
    const Transaction& b = (*ledger_)[rowB];
    if (a.time != b.time) return a.time > b.time;
    const AddressTable& table = ledger_->addresses;
    return std::tuple(table.getText(a.from), table.getText(a.to), a.amount,
                      getBytes(ledger_->getDetails(rowA)),
                      rowA) > std::tuple(table.getText(b.from), table.getText(b.to), b.amount,
                                         getBytes(ledger_->getDetails(rowB)), rowB);
  };
  parallelForBlocks(task, rowsByAddress_.keyCount(), 4096, [&](size_t begin, size_t end) {
    for (size_t address = begin; address < end; ++address) {
      const span<u32> rows = rowsByAddress_.getValues(address);
      if (rows.size() <= options_.hubCap) continue;
      std::ranges::nth_element(rows, rows.begin() + options_.hubCap, isLater);
    }
  });
}

u32 Neighborhoods::getAddressId(u32 targetIndex) const {
  require(targetIndex < targets_.size(), "targetIndex must be less than the target count.");
  return targets_[targetIndex];
}

std::string_view Neighborhoods::getAddress(u32 targetIndex) const {
  return getAddressId(targetIndex) == kNone ? std::string_view()
                                            : ledger_->addresses.getText(getAddressId(targetIndex));
}

u32 Neighborhoods::selectRows(u32 address, Arena& scratch, std::vector<u32>& rows) const {
  if (address == kNone) return 0;
  const span<const u32> targetRows = rowsByAddress_.getValues(address);
  rows.assign(targetRows.begin(), targetRows.end());
  if (options_.form == Form::Star) return 0;

  IdMap<u32> counterpartySet(scratch, targetRows.size());
  span<u32> counterparties = scratch.allocate<u32>(targetRows.size());
  u32 counterpartyCount = 0;
  for (const u32 row : targetRows) {
    const Transaction& transaction = (*ledger_)[row];
    const u32 counterparty = transaction.from == address ? transaction.to : transaction.from;
    if (counterparty != address &&
        counterpartySet.insert(counterparty, counterpartyCount) == counterpartyCount)
      counterparties[counterpartyCount++] = counterparty;
  }
  counterparties = counterparties.first(counterpartyCount);
  if (crossLinks_) {
    crossLinks_->appendRowsAmong(counterparties, counterpartySet, rows);
    return 0;
  }

  u32 cappedHubCount = 0;
  for (const u32 counterparty : counterparties) {
    const span<const u32> allRows = rowsByAddress_.getValues(counterparty);
    const span<const u32> latestRows =
        allRows.first(std::min<size_t>(allRows.size(), options_.hubCap));
    rows.insert(rows.end(), latestRows.begin(), latestRows.end());
    cappedHubCount += latestRows.size() < allRows.size() ? 1 : 0;
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return cappedHubCount;
}

Buffer<NeighborhoodSize> Neighborhoods::measureGraphs(Task& task,
                                                      span<const u32> targetIndices) const {
  Buffer<NeighborhoodSize> sizes(targetIndices.size());
  parallelForBlocks(task, targetIndices.size(), 64, [&](size_t begin, size_t end) {
    Arena scratch;
    std::vector<u32> rows;
    for (size_t i = begin; i < end; ++i) {
      task.checkCancelled();
      const u32 address = getAddressId(targetIndices[i]);
      const u32 targetTransactionCount =
          address == kNone ? 0 : rowsByAddress_.getRange(address).size();
      sizes[i] = {targetTransactionCount, targetTransactionCount, 0,
                  static_cast<u32>(getSupplementalRows(targetIndices[i]).size())};
      if (targetTransactionCount == 0 || options_.form == Form::Star) continue;
      scratch.reset();
      sizes[i].cappedHubCount = selectRows(address, scratch, rows);
      sizes[i].transactionCount = static_cast<u32>(rows.size());
    }
  });
  return sizes;
}

GraphSet Neighborhoods::extractGraphs(Task& task, span<const u32> targetIndices) const {
  const auto selectGraphRows = [&](size_t graph, Arena& scratch, std::vector<u32>& rows) {
    selectRows(getAddressId(targetIndices[graph]), scratch, rows);
  };
  GraphSet set = assembleGraphs(task, *ledger_, targetIndices.size(), selectGraphRows);
  const auto selectSupplementalRows = [&](size_t graph, Arena&, std::vector<u32>& rows) {
    const span<const u32> supplementalRows = getSupplementalRows(targetIndices[graph]);
    rows.assign(supplementalRows.begin(), supplementalRows.end());
  };
  if (const Ledger* supplement = ledger_->getSupplement())
    set.attachSupplements(
        assembleGraphs(task, *supplement, targetIndices.size(), selectSupplementalRows));
  return set;
}

std::vector<u32> listAccounts(Task& task, const Ledger& ledger, const AccountFilter& filter) {
  Arena arena;
  const span<const u32> transactionCounts = countTransactions(ledger, arena);
  span<SortableAddress> accounts = arena.allocate<SortableAddress>(transactionCounts.size());
  size_t accountCount = 0;
  for (u32 address = 0; address < transactionCounts.size(); ++address) {
    const std::string_view text = ledger.addresses.getText(address);
    if (transactionCounts[address] >= std::max(filter.minTransactionCount, 1U) &&
        transactionCounts[address] <= filter.maxTransactionCount && text >= filter.firstAddress &&
        (!filter.endAddress || text < *filter.endAddress)) {
      accounts[accountCount++] = {getLeadingBytes(text), address};
    }
  }
  accounts = accounts.first(accountCount);
  sortAddresses(task, ledger.addresses, accounts, arena);
  std::vector<u32> ids(accountCount);
  std::ranges::transform(accounts, ids.begin(), &SortableAddress::id);
  return ids;
}

}  // namespace tsgn
