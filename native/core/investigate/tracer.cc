// Proportional (haircut) tracing in one pass over the transfers, in steps of simultaneous ones. A
// transfer from a source carries its amount. Any other carries
//   traced[from] * amount / max(balance[from], the total that `from` sends in the step),
// with the state before the step. All debits of a step precede its credits. A limit removes the
// carried amount from `traced` too, so that a later transfer cannot carry it.
// Preconditions: the rows come from orderTraceSteps.
// Cost: O(rows + r log r) time for r reached addresses, and O(addresses) memory.

#include "investigate/tracer.h"

#include "runtime/parallel_sort.h"
#include "runtime/prefetch.h"

namespace tsgn {

// An outflow within kAmountTolerance of the balance empties the account. Otherwise the rounding
// error of 0.1 + 0.2 - 0.3 would be traced into all its later transfers.
double Tracer::Account::getPoolAmount() const {
  return stepOutflow >= balance * (1 - kAmountTolerance) ? stepOutflow : balance;
}

Tracer::Tracer(const AddressTable& addresses, const TraceOptions& options)
    : addresses_(&addresses), options_(&options), accounts_(addresses.size()) {
  std::ranges::fill(accounts_.view(), Account{});
  trace_.addressStorage = Buffer<TracedAddress>(addresses.size());
  trace_.log = TraceLog(options.logPath);
  trace_.direction = options.direction;
  trace_.textStorage = addresses.getTextStorage();
  for (const std::string& source : options.sources) {
    if (const u32 id = addresses.findText(source); id != kNone) {
      findOrAddTraced(id).hops = 0;
    } else {
      trace_.missingSources.push_back(source);
    }
  }
  trace_.sourceCount = static_cast<u32>(trace_.addresses.size());
}

TracedAddress& Tracer::findOrAddTraced(u32 id) {
  u32& index = accounts_[id].tracedIndex;
  if (index != kNone) return trace_.addresses[index];
  index = static_cast<u32>(trace_.addresses.size());
  trace_.addresses = trace_.addressStorage.view(0, index + size_t{1});
  TracedAddress& address = *std::construct_at(&trace_.addresses.back());
  address.text = addresses_->getText(id);
  address.isStop =
      options_->stops.size() > 0 && options_->stops.find(HashedAddress(address.text)) != kNone;
  address.isListed = options_->isListed && options_->isListed(address.text);
  return address;
}

void Tracer::prefetchTraced(u32 id) const {
  const u32 index = accounts_[id].tracedIndex;
  if (index == kNone) {
    addresses_->prefetchView(id);
    return;
  }
  const TracedAddress& traced = trace_.addresses[index];
  prefetch(&traced.received);
  prefetch(&traced.hasForwarded);
}

void Tracer::applyRows(span<const TraceRow> rows) {
  // Each endpoint has two dependent cache misses: its account, and its traced address.
  constexpr size_t kPrefetchDistance = 12;
  const auto getRowAhead = [&](size_t index) -> const TraceRow& {
    return rows[std::min(index, rows.size() - 1)];
  };
  size_t stepBegin = 0;
  for (size_t index = 0; index < rows.size(); ++index) {
    const TraceRow& farRow = getRowAhead(index + (2 * kPrefetchDistance));
    const TraceRow& nearRow = getRowAhead(index + kPrefetchDistance);
    prefetch(&accounts_[farRow.from]);
    prefetch(&accounts_[farRow.to]);
    if (nearRow.movesFunds() && accounts_[nearRow.from].tracedIndex != kNone) {
      prefetchTraced(nearRow.from);
      prefetchTraced(nearRow.to);
    }
    if (index + 1 < rows.size() && rows[index + 1].step == rows[index].step) continue;
    applyStep(rows.subspan(stepBegin, index + 1 - stepBegin));
    stepBegin = index + 1;
  }
}

void Tracer::applyStep(span<const TraceRow> rows) {
  for (const TraceRow& row : rows) {
    Account& sender = accounts_[row.from];
    ++sender.onwardRowCount;
    if (row.movesFunds()) sender.stepOutflow += row.amount;
  }
  credits_.clear();
  for (const TraceRow& row : rows) {
    if (row.movesFunds() && accounts_[row.from].tracedIndex != kNone) computeCredit(row);
  }
  for (const TraceRow& row : rows) debitAccount(accounts_[row.from]);
  for (const TraceRow& row : rows) {
    if (row.movesFunds()) accounts_[row.to].balance += row.amount;
  }
  for (const Credit& credit : credits_) applyCredit(credit);
}

void Tracer::computeCredit(const TraceRow& row) {
  const Account& account = accounts_[row.from];
  TracedAddress& sender = trace_.addresses[account.tracedIndex];
  Credit credit{&row, row.amount, row.amount, sender.hops + 1};
  if (sender.isSource()) {
    const bool isForward = options_->direction == TraceDirection::Forward;
    if (isForward ? row.time < options_->startTime : row.time > options_->startTime) return;
    trace_.sent += row.amount;
  } else {
    // Both forms are exact for the common cases: a whole balance, and a wholly traced one.
    const double pool = account.getPoolAmount();
    const auto getShare = [&](double funds) {
      return std::min(row.amount, row.amount == pool ? funds : row.amount * (funds / pool));
    };
    credit.carried = getShare(sender.remaining);
    credit.unlisted = getShare(sender.unlisted);
    if (credit.carried == 0) return;
  }
  const bool isStopped = sender.isStop && !sender.isSource();
  if (isStopped || sender.hops >= options_->maxHops || credit.carried < options_->minAmount) {
    sender.cutOff += credit.carried;
    return;
  }
  sender.hasForwarded = true;
  credits_.push_back(credit);
}

void Tracer::debitAccount(Account& account) {
  if (account.stepOutflow == 0) return;
  const double pool = account.getPoolAmount();
  account.balance = pool - account.stepOutflow;
  account.stepOutflow = 0;
  if (account.tracedIndex == kNone) return;
  TracedAddress& sender = trace_.addresses[account.tracedIndex];
  if (sender.isSource()) return;
  sender.remaining = account.balance * (sender.remaining / pool);
  sender.unlisted = account.balance * (sender.unlisted / pool);
}

void Tracer::applyCredit(const Credit& credit) {
  const TraceRow& row = *credit.row;
  TracedAddress& receiver = findOrAddTraced(row.to);
  receiver.hops = std::min(receiver.hops, credit.hops);
  receiver.received += credit.carried;
  receiver.remaining += credit.carried;
  receiver.firstTime = std::min(receiver.firstTime, row.time);
  receiver.lastTime = std::max(receiver.lastTime, row.time);
  const bool countsAsListed = receiver.isListed && !receiver.isSource();
  (countsAsListed ? trace_.listedAmount : receiver.unlisted) += credit.unlisted;
  ++trace_.transferCount;
  if (!options_->logsTransfers) return;
  trace_.log.append({accounts_[row.from].tracedIndex, accounts_[row.to].tracedIndex, credit.hops,
                     row.amount, credit.carried, row.time, row.details});
}

void Tracer::sortRows(Task& task) {
  struct SortKey {
    double received;
    u32 hops;
    u32 index;
  };
  const auto& addresses = trace_.addresses;
  Arena arena;
  span<SortKey> keys = arena.allocate<SortKey>(addresses.size());
  size_t keyCount = 0;
  for (u32 index = 0; index < addresses.size(); ++index) {
    const TracedAddress& address = addresses[index];
    if (address.received > 0 || address.remaining > 0)
      keys[keyCount++] = {address.received, address.hops, index};
  }
  keys = keys.first(keyCount);
  parallelSort(task, arena, keys, [&](const SortKey& a, const SortKey& b) {
    if (a.hops != b.hops) return a.hops < b.hops;
    if (a.received != b.received) return a.received > b.received;
    return addresses[a.index].text < addresses[b.index].text;
  });
  trace_.rows.resize(keyCount);
  trace_.rowByAddress.assign(addresses.size(), kNone);
  for (u32 row = 0; row < keyCount; ++row) {
    trace_.rows[row] = keys[row].index;
    trace_.rowByAddress[keys[row].index] = row;
  }
}

Trace Tracer::finish(Task& task) && {
  trace_.log.flush();
  for (const Account& account : accounts_.view()) {
    if (account.tracedIndex != kNone)
      trace_.addresses[account.tracedIndex].onwardRowCount = account.onwardRowCount;
  }
  accounts_ = {};
  // The order of `addresses` is that of the sources and the credits, so these sums are
  // reproducible.
  for (TracedAddress& address : trace_.addresses) {
    // The first form avoids the rounding errors of moving amounts to `cutOff`.
    const bool retainsAll = !address.hasForwarded && !address.isSource();
    address.remaining = retainsAll ? address.received : address.remaining + address.cutOff;
    address.cutOff = std::min(address.cutOff, address.remaining);
    trace_.cutOff += address.cutOff;
    if (address.isSource()) continue;
    ++trace_.reachedCount;
    if (address.onwardRowCount > 0) continue;
    ++trace_.openEndedCount;
    trace_.openEndedAmount += address.remaining;
  }
  sortRows(task);
  for (u32 index = 0; options_->isListed && index < trace_.addresses.size(); ++index) {
    const u32 row = trace_.rowByAddress[index];
    if (row != kNone && trace_.addresses[index].isListed) trace_.listedRows.push_back(row);
  }
  std::ranges::sort(trace_.listedRows);
  return std::move(trace_);
}

}  // namespace tsgn
