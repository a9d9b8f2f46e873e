// Incremental per-account histories with an undo log of the last blocks. A push appends each
// transfer to its sender's and receiver's history, and scores the
// accounts that are due (see rescore_schedule.h), which dominates its time. Block numbers must
// increase and times must not decrease along the chain. LRU eviction bounds the memory.

#include "monitor/chain.h"

#include <cmath>

#include "monitor/backfill.h"
#include "monitor/rescore_schedule.h"
#include "runtime/ordered_file.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

double getNextTime(double time) { return std::nextafter(time, -kUnboundedPast); }

void checkParent(const BlockHeader& parent, const BlockHeader& header,
                 std::string_view parentHash) {
  const bool canCompareHashes =
      parent.number + 1 == header.number && !parent.hash.empty() && !parentHash.empty();
  const bool isOrphan = canCompareHashes && parent.hash != parentHash;
  if (!isOrphan && header.time >= parent.time) return;
  const std::string block = "Block " + std::to_string(header.number);
  const std::string parentBlock = "block " + std::to_string(parent.number);
  if (!isOrphan) {
    TextBuffer message;
    message.appendAll(block, " has an earlier time than ", parentBlock,
                      ": timestamp must be at least ", parent.time, ", received ", header.time,
                      ".");
    throw Error("INVALID_INPUT", std::string(message.text()));
  }
  throw Error("UNKNOWN_PARENT", block + " must have parentHash " + parent.hash + ", the hash of " +
                                    parentBlock + ", received " + std::string(parentHash) +
                                    ". The chain was reorganised: push the new parent first.");
}

}  // namespace

void Chain::addToWatchlist(std::string_view address) {
  if (!isFollowed(address)) accounts_[accounts_.acquire(address)].isOnWatchlist = true;
}

void Chain::allowAccount(std::string_view address) {
  Account& account = accounts_[accounts_.acquire(address)];
  account.isAllowed = true;
  account.isAlerted = false;
}

const BlockHeader* Chain::head() const {
  return blocks_.empty() ? nullptr : &blocks_.back().header;
}

size_t Chain::bytes() const { return accounts_.bytes() + (2 * touchedCount_ * sizeof(u32)); }

const Chain::Block* Chain::findBlockBefore(u64 number) const {
  const auto successor = std::ranges::partition_point(
      blocks_, [&](const Block& block) { return block.header.number < number; });
  if (successor != blocks_.begin()) return &*std::prev(successor);
  if (!isFirstFinal_) return nullptr;
  throw Error("LIMIT_EXCEEDED", "Block " + std::to_string(number) + " is final: only the last " +
                                    std::to_string(kMaxUndoDepth) + " blocks can be replaced.");
}

bool Chain::isFollowed(std::string_view address) const {
  if (!hasWatchlist_) return true;
  const u32 id = accounts_.find(address);
  return id != kNone && accounts_[id].isOnWatchlist;
}

double Chain::getCompleteSince(const Account& account) const {
  return account.epoch == epoch_ ? account.completeSince
                                 : std::max(account.completeSince, gapTime_);
}

void Chain::setCompleteSince(u32 id, double since) {
  accounts_[id].completeSince = since;
  accounts_[id].epoch = epoch_;
}

// A history that is not complete is a window of the stream. It is truncated if it has a gap.
Coverage Chain::getCoverage(const Account& account) const {
  ListedKinds kinds = streamedKinds_;
  kinds.merge(account.backfilledKinds);
  Coverage coverage{kinds.hasInternal, kinds.hasTokens};
  const double since = getCompleteSince(account);
  if (since == kUnboundedPast) return coverage;
  const double startTime =
      account.transfers.empty() ? since : std::min(since, account.transfers[0].time);
  coverage.isTruncated = startTime < since;
  coverage.windowSeconds = head() == nullptr ? 0 : std::max(0.0, head()->time - startTime);
  return coverage;
}

void Chain::track(u32 id, double time) {
  if (!accounts_[id].isTracked)
    setCompleteSince(id, isFollowed(accounts_[id].address) ? std::min(observedSince_, time) : time);
  accounts_.track(id);
}

void Chain::releaseAccounts(const Block& block) {
  for (const u32 id : block.touchedIds) accounts_.release(id);
  for (const u32 id : block.alertedIds) accounts_.release(id);
  touchedCount_ -= block.touchedIds.size();
}

std::vector<std::string> Chain::undoBlocksFrom(u64 number) {
  const Block* const newHead = findBlockBefore(number);
  std::vector<std::string> retracted;
  for (; !blocks_.empty() && &blocks_.back() != newHead; blocks_.pop_back()) {
    const Block& block = blocks_.back();
    // Backfilled transfers may include this block's transactions, and those of skipped blocks.
    accounts_.eraseBackfilledFrom(
        newHead == nullptr ? block.header.time
                           : std::min(block.header.time, getNextTime(newHead->header.time)));
    for (const u32 id : block.touchedIds) {
      accounts_.eraseTransfersIf(id,
                                 findFirstTransferFrom(accounts_[id].transfers, block.header.time),
                                 [&](const StoredTransfer& transfer) {
                                   return transfer.block == static_cast<u32>(block.header.number);
                                 });
    }
    for (const u32 id : block.alertedIds) {
      accounts_[id].isAlerted = false;
      retracted.push_back(accounts_[id].address);
    }
    releaseAccounts(block);
  }
  return retracted;
}

void Chain::appendTransfer(u32 id, const StoredTransfer& transfer, const PackedDetails* details,
                           const AlertRule& alertRule, BlockWork& work) {
  const Transfer row = transfer.toTransfer();
  // The rows that are stored for FeatureSet::Flow have neither dust nor tokens.
  if (alertRule.featureSet != FeatureSet::Flow && mayBeAttempt(row))
    work.attemptCandidates.push_back(
        {id, static_cast<u32>(accounts_[id].transfers.size()), details});
  const double minAmount = row.isOutgoing || row.token != 0 ? 0 : kDust;
  if (row.amount > minAmount && !row.isFailed && !row.isSelf &&
      alertRule.isListed(accounts_[row.counterparty].address))
    work.exposedIds.push_back(id);
  accounts_.append(id, transfer,
                   accounts_.acquireCitation(alertRule.storesCitations ? details : nullptr));
}

Chain::BlockWork Chain::appendBlock(const BlockHeader& header, const Ledger& rows,
                                    const AlertRule& alertRule) {
  BlockWork work;
  Block& block = blocks_.emplace_back(Block{header, {}, {}});
  std::vector<size_t> previousTransferCounts;
  const auto touchAccount = [&](std::string_view address) {
    const u32 id = block.touchedIds.emplace_back(accounts_.acquire(address));
    track(id, header.time);
    previousTransferCounts.push_back(accounts_[id].transfers.size());
    return id;
  };
  // Indexed by the address ids of `rows`, followed by those of its supplement.
  std::vector<u32> accountIds;
  visitWithSupplement(rows, [&](const Ledger& part) {
    const size_t firstSlot = accountIds.size();
    accountIds.resize(firstSlot + part.addresses.size(), kNone);
    const auto appendRow = [&](u32 row, u32 address) {
      StoredTransfer transfer = toStoredTransfer(part, row, address);
      const std::string_view text = part.addresses.getText(address);
      if (!isStored(transfer, alertRule.featureSet)) return;
      u32& id = accountIds[firstSlot + address];
      if (id == kNone && &part != &rows) {
        const u32 edgeAddress = rows.addresses.find(HashedAddress(text));
        if (edgeAddress != kNone) id = accountIds[edgeAddress];
      }
      if (id == kNone && (!isFollowed(text) || text == kUnnamedContract)) return;
      if (id == kNone) id = touchAccount(text);
      transfer.time = header.time;
      transfer.block = static_cast<u32>(header.number);
      transfer.counterparty = accounts_.acquire(part.addresses.getText(transfer.counterparty));
      appendTransfer(id, transfer, part.getDetails(row), alertRule, work);
    };
    for (u32 row = 0; row < part.size(); ++row) {
      appendRow(row, part[row].from);
      if (part[row].to != part[row].from) appendRow(row, part[row].to);
    }
  });
  touchedCount_ += block.touchedIds.size();

  for (size_t i = 0; i < block.touchedIds.size(); ++i) {
    const u32 id = block.touchedIds[i];
    const Account& account = accounts_[id];
    accounts_.sortTransfersFrom(
        id, findFirstTransferFrom(span(account.transfers).first(previousTransferCounts[i]),
                                  header.time));
    if (account.isAlerted || account.isAllowed) continue;
    if (isRescoreDue(previousTransferCounts[i], account.transfers.size()) ||
        alertRule.isListed(account.address))
      work.dueIds.push_back(id);
  }
  return work;
}

void Chain::scoreAccounts(Task& task, AlertRule alertRule, span<const u32> ids) {
  // Bounds the memory that `scratch_` retains to about 10 MB.
  constexpr size_t kMaxScratchTransfers = 32'768;
  // Dispatching to a thread costs as much as scoring a few short histories, so those are batched.
  const auto hasLongHistory = [&](u32 id) { return accounts_[id].transfers.size() > 1024; };
  const auto isAboveThreshold = [&](u32 id, Arena& arena) {
    const span<double> features =
        arena.allocate<double>(getFeatureNames(alertRule.featureSet).size());
    const Activity activity = accounts_.getActivity(id, getCoverage(accounts_[id]), arena);
    return describeIfScorable(task, alertRule.featureSet, activity, arena, features).isScorable() &&
           alertRule.trees->isSumAbove(features, alertRule.threshold);
  };
  const size_t batchSize = std::ranges::any_of(ids, hasLongHistory) ? 1 : 8;
  parallelForBlocks(task, ids.size(), batchSize, [&](size_t begin, size_t end) {
    Arena batchArena;
    for (const u32 id : ids.subspan(begin, end - begin)) {
      Account& account = accounts_[id];
      const bool reusesScratch = begin == 0 && account.transfers.size() <= kMaxScratchTransfers;
      Arena& arena = reusesScratch ? scratch_ : batchArena;
      arena.reset();
      account.isAlerted = !account.isAllowed &&
                          (alertRule.isListed(account.address) || isAboveThreshold(id, arena));
    }
  });
}

void Chain::truncateHistory(u32 id) {
  const std::vector<StoredTransfer>& transfers = accounts_[id].transfers;
  if (transfers.size() <= kMaxTransfersPerAccount) return;
  const double since =
      getNextTime(transfers[transfers.size() - (kMaxTransfersPerAccount / 2) - 1].time);
  accounts_.eraseTransfersIf(id, 0,
                             [&](const StoredTransfer& transfer) { return transfer.time < since; });
  setCompleteSince(id, std::max(since, getCompleteSince(accounts_[id])));
}

void Chain::evictToBudget() {
  while (bytes() > maxBytes_ && accounts_.oldestId() != kNone) {
    const Account& account = accounts_[accounts_.oldestId()];
    const double lastTime =
        account.transfers.empty() ? kUnboundedPast : account.transfers.back().time;
    observedSince_ = std::max({observedSince_, getNextTime(lastTime), getCompleteSince(account)});
    accounts_.evict(accounts_.oldestId());
  }
}

BlockResult Chain::push(Task& task, AlertRule alertRule, const BlockHeader& header,
                        std::string_view parentHash, const Ledger& rows, ListedKinds kinds) {
  const auto isSameBlock = [&](const Block& stored) {
    return stored.header.number == header.number && stored.header.hash == header.hash;
  };
  if (!header.hash.empty() && std::ranges::any_of(blocks_, isSameBlock)) return {};
  const Block* const parent = findBlockBefore(header.number);
  if (parent != nullptr) checkParent(parent->header, header, parentHash);
  const bool skipsBlocks =
      header.number > (parent == nullptr ? firstNumber_ : parent->header.number + 1);
  firstNumber_ = std::min(firstNumber_, header.number);

  BlockResult result;
  if (head() != nullptr && header.number <= head()->number)
    result.firstReplacedNumber = header.number;
  result.retracted = undoBlocksFrom(header.number);
  if (parent == nullptr) accounts_.eraseBackfilledFrom(header.time);
  if (skipsBlocks) {
    ++epoch_;
    gapTime_ = header.time;
  }
  if (skipsBlocks || observedSince_ == -kUnboundedPast) observedSince_ = header.time;
  streamedKinds_.merge(kinds);
  BlockWork work = appendBlock(header, rows, alertRule);
  scoreAccounts(task, alertRule, work.dueIds);
  result.scoredCount = work.dueIds.size();
  result.attempts = findBlockAttempts(task, accounts_, work.attemptCandidates);
  if (!work.exposedIds.empty()) result.exposed = createExposedSnapshot(task, work.exposedIds);

  Block& block = blocks_.back();
  std::vector<std::string> alerted;
  for (const u32 id : work.dueIds) {
    if (!accounts_[id].isAlerted) continue;
    block.alertedIds.push_back(accounts_.acquire(id));
    alerted.push_back(accounts_[id].address);
  }
  if (!alerted.empty()) result.alerted = createSnapshot(task, std::move(alerted));
  for (const u32 id : block.touchedIds) truncateHistory(id);
  if (blocks_.size() > kMaxUndoDepth + 1) {
    releaseAccounts(blocks_.front());
    blocks_.pop_front();
    isFirstFinal_ = true;
  }
  evictToBudget();
  return result;
}

size_t Chain::estimatePushCost(const BlockHeader& header, const Ledger& rows) const {
  constexpr size_t kMaxEstimatedRows = 16;
  constexpr size_t kScoringOverhead = 100;
  constexpr size_t kComparisonsPerTransaction = 32;  // of look-alikes, which may start a scan
  const bool replacesBlocks = head() != nullptr && header.number <= head()->number;
  if (replacesBlocks || rows.countAllRows() > kMaxEstimatedRows ||
      accounts_.wouldRehash(2 * kMaxEstimatedRows))
    return kNone;
  size_t cost = 0;
  visitWithSupplement(rows, [&](const Ledger& part) {
    for (u32 address = 0; address < part.addresses.size(); ++address) {
      const u32 id = accounts_.find(part.addresses.getText(address));
      const size_t transferCount = id == kNone ? 0 : accounts_[id].transfers.size();
      if (isRescoreDue(transferCount, transferCount + rows.countAllRows()))
        cost += transferCount + kScoringOverhead;
      cost += transferCount / kComparisonsPerTransaction;
    }
  });
  // The caller is idle until the push completes, so the break-even point for dispatching to a
  // thread is higher than that of other jobs. The limit is under a millisecond.
  return cost / 16;
}

Snapshot Chain::backfill(Task& task, AlertRule alertRule, std::string_view address,
                         const Ledger& rows, ListedKinds kinds) {
  checkArgument(head() != nullptr,
                "backfill requires at least one pushed block, because it adds the transactions "
                "that precede the stream. Call push first.");
  const u32 id = accounts_.acquire(address);
  Account& account = accounts_[id];
  const double endTime = getNextTime(head()->time);
  track(id, endTime);
  addToWatchlist(address);
  accounts_.release(id);

  const double since = getCompleteSince(account);
  const SourceHistory source =
      readSourceHistory(rows, address, alertRule.featureSet, alertRule.storesCitations);
  account.backfilledKinds.merge(kinds);
  // The source may be ahead of the stream, and a later block may have the same time as the head.
  const double mergeEndTime = since >= endTime ? endTime : head()->time;
  const bool hasAllStoredTransfers = mergeHistory(accounts_, id, source, mergeEndTime);
  // A source that lacks stored transfers still completes the history if it covers the missing
  // period.
  const auto firstEvent = std::ranges::find_if(account.transfers, &StoredTransfer::isFlowEvent);
  const bool coversGaps = source.lastTime >= since && (firstEvent == account.transfers.end() ||
                                                       source.firstTime <= firstEvent->time);
  if (hasAllStoredTransfers || coversGaps) setCompleteSince(id, kUnboundedPast);

  scoreAccounts(task, alertRule, {&id, 1});
  Snapshot result = createSnapshot(task, {std::string(address)});
  truncateHistory(id);
  evictToBudget();
  return result;
}

}  // namespace tsgn
