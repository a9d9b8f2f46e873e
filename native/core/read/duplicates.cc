// Hash-partitions the rows by (identity, sender, receiver), finds the rows with colliding keys in
// each partition in parallel, and sorts only those to resolve them. For n rows, of which d collide,
// it takes O(n + d log d) expected time and O(n) memory.

#include "read/duplicates.h"

#include <atomic>
#include <tuple>

#include "runtime/constants.h"
#include "runtime/id_map.h"
#include "runtime/parallel_grouping.h"
#include "runtime/random.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// The partition size at which a hash table fits in the CPU cache.
constexpr size_t kRowsPerPartition = size_t{1} << 14;

struct KeyedRow {
  u64 key;  // a hash of the identity, the sender and the receiver
  u32 row;
};

// A copy of a row whose key is not unique. Sorting copies avoids cache misses in the ledger.
struct CollidingRow : Transaction {
  u32 row;
};

// Requires first.amount <= next.amount.
bool isEqualTransfer(const Transaction& first, const Transaction& next) {
  return first.identity == next.identity && first.from == next.from && first.to == next.to &&
         next.amount - first.amount <= kAmountTolerance * next.amount;
}

// Selects the rows to keep among rows with equal identity, addresses and amount.
class DuplicateResolver {
 public:
  explicit DuplicateResolver(const Ledger& ledger)
      : ledger_(&ledger),
        // Either every row has kept values, or none has.
        hasKeptValues_(ledger.getDetails(0) != nullptr && ledger.getDetails(0)->hasKeptValues()) {}

  // Sets `isDuplicate` for the rows to remove, and returns their count.
  u32 markDuplicates(span<const CollidingRow> rows, span<bool> isDuplicate) {
    for (const CollidingRow& collidingRow : rows) isDuplicate[collidingRow.row] = true;
    // Fast path: no row's details are read, each of which would be a cache miss.
    if (ledger_->identifiesOnlyTransactions() && !hasKeptValues_) {
      isDuplicate[std::ranges::min_element(rows, {}, &CollidingRow::time)->row] = false;
      return static_cast<u32>(rows.size() - 1);
    }
    for (auto& list : {&transactions_, &nested_, &unknown_}) list->clear();
    for (const CollidingRow& collidingRow : rows) {
      const u32 row = collidingRow.row;
      const PackedDetails* details = ledger_->getDetails(row);
      const bool hasHash = details != nullptr && details->hasHash();
      const TransferKind kind = hasHash ? details->getKind() : TransferKind::Unknown;
      auto& list = kind == TransferKind::Transaction ? transactions_
                   : kind == TransferKind::Unknown   ? unknown_
                                                     : nested_;
      list.push_back({row, ledger_->getFile(row),
                      hasHash ? details->getPositionKind() : PositionKind::None,
                      details == nullptr ? std::string_view() : details->getIdentityBytes(),
                      getBytes(details)});
    }
    keptRows_.clear();
    if (!transactions_.empty()) {
      const auto getOrder = [&](const Candidate& candidate) {
        return std::pair((*ledger_)[candidate.row].time, candidate.allBytes);
      };
      keptRows_.push_back(std::ranges::min(transactions_, {}, getOrder).row);
    }
    appendDistinct(nested_, keptRows_);
    // A row of unknown kind may duplicate either a transaction or a nested transfer.
    alternativeRows_.clear();
    appendDistinct(unknown_, alternativeRows_);
    if (alternativeRows_.size() > keptRows_.size()) std::swap(keptRows_, alternativeRows_);
    for (const u32 row : keptRows_) isDuplicate[row] = false;
    return static_cast<u32>(rows.size() - keptRows_.size());
  }

 private:
  struct Candidate {
    u32 row;
    u32 file;
    PositionKind positionKind;
    std::string_view details;
    // With the kept values, which break ties, so that the choice does not depend on the row order.
    std::string_view allBytes;
  };

  // Appends the largest set of rows that are known to be distinct: those with different positions
  // of one kind, or those of one file.
  void appendDistinct(std::vector<Candidate>& candidates, std::vector<u32>& rows) {
    largestGroup_.clear();
    findLargestGroup(candidates, [](const Candidate& candidate) {
      return candidate.positionKind == PositionKind::None
                 ? kNone
                 : static_cast<u32>(candidate.positionKind);
    });
    findLargestGroup(candidates, [](const Candidate& candidate) { return candidate.file; });
    rows.insert(rows.end(), largestGroup_.begin(), largestGroup_.end());
  }

  // Replaces `largestGroup_` by any larger group of distinct rows. The group kNone is ignored.
  template <class GetGroup>
  void findLargestGroup(std::vector<Candidate>& candidates, const GetGroup& getGroup) {
    std::ranges::sort(candidates, {}, [&](const Candidate& candidate) {
      return std::tuple(getGroup(candidate), candidate.details, (*ledger_)[candidate.row].time,
                        candidate.allBytes, candidate.row);
    });
    for (size_t i = 0; i < candidates.size() && getGroup(candidates[i]) != kNone; ++i) {
      const Candidate& candidate = candidates[i];
      if (i == 0 || getGroup(candidate) != getGroup(candidates[i - 1])) currentGroup_.clear();
      if (currentGroup_.empty() || candidate.positionKind == PositionKind::None ||
          candidate.details != candidates[i - 1].details) {
        currentGroup_.push_back(candidate.row);
      }
      const bool isLast =
          i + 1 == candidates.size() || getGroup(candidate) != getGroup(candidates[i + 1]);
      if (isLast && currentGroup_.size() > largestGroup_.size())
        std::swap(currentGroup_, largestGroup_);
    }
  }

  const Ledger* ledger_;
  bool hasKeptValues_;
  std::vector<Candidate> transactions_, nested_, unknown_;
  std::vector<u32> keptRows_, alternativeRows_, largestGroup_, currentGroup_;
};

// Copies the facts that only the removed ones of `rows` have to the kept ones. The result does not
// depend on the order of `rows`.
void mergeDuplicateFacts(Ledger& ledger, span<const CollidingRow> rows,
                         span<const bool> isDuplicate) {
  RowFacts merged;
  for (const CollidingRow& collidingRow : rows) {
    if (!isDuplicate[collidingRow.row]) continue;
    const RowFacts facts = ledger.getFacts(collidingRow.row);
    merged.nonce = std::min(merged.nonce, facts.nonce);
    merged.callData = std::max(merged.callData, facts.callData);
    merged.isCreation = merged.isCreation || facts.isCreation;
  }
  for (const CollidingRow& collidingRow : rows) {
    const PackedDetails* details = ledger.getDetails(collidingRow.row);
    if (details == nullptr || details->getKind() != TransferKind::Internal)
      ledger.fillFacts(collidingRow.row, merged);
  }
}

// Duplicates are rare, so one pass finds the rows that share a key, and only those are sorted.
u32 markDuplicates(Ledger& ledger, span<const KeyedRow> entries, span<bool> isDuplicate,
                   Arena& scratch) {
  IdMap<u64> firstEntryByKey(scratch, entries.size());
  const span<bool> isCollected = scratch.allocateFilled<bool>(entries.size());
  std::vector<u32> collidingIndices;
  for (u32 i = 0; i < entries.size(); ++i) {
    const u32 first = firstEntryByKey.insert(entries[i].key, i);
    if (first == i) continue;
    if (!isCollected[first]) collidingIndices.push_back(entries[first].row);
    isCollected[first] = true;
    collidingIndices.push_back(entries[i].row);
  }
  const span<CollidingRow> collidingRows = scratch.allocate<CollidingRow>(collidingIndices.size());
  std::ranges::transform(collidingIndices, collidingRows.begin(),
                         [&](u32 row) { return CollidingRow{ledger[row], row}; });
  std::ranges::sort(collidingRows, [](const CollidingRow& a, const CollidingRow& b) {
    if (a.identity != b.identity) return a.identity < b.identity;
    return std::tie(a.from, a.to, a.amount, a.time) < std::tie(b.from, b.to, b.amount, b.time);
  });
  u32 duplicateCount = 0;
  DuplicateResolver resolver(ledger);
  for (size_t begin = 0, end = 1; begin < collidingRows.size(); begin = end++) {
    while (end < collidingRows.size() && isEqualTransfer(collidingRows[begin], collidingRows[end]))
      ++end;
    if (end - begin == 1) continue;
    const span<const CollidingRow> equalRows = collidingRows.subspan(begin, end - begin);
    duplicateCount += resolver.markDuplicates(equalRows, isDuplicate);
    if (ledger.hasFacts()) mergeDuplicateFacts(ledger, equalRows, isDuplicate);
  }
  return duplicateCount;
}

u32 dropOwnDuplicates(Task& task, Ledger& ledger) {
  Arena arena;
  const size_t partitionCount = std::bit_ceil(ledger.size() / kRowsPerPartition);
  const auto partitions = partitionByKey<KeyedRow>(
      task, arena, partitionCount, ledger.size(), [&](size_t begin, size_t end, const auto& emit) {
        for (auto row = static_cast<u32>(begin); row < end; ++row) {
          const Transaction& transaction = ledger[row];
          if (transaction.identity == 0) continue;
          const u64 key =
              mixBits(transaction.identity + (u64{transaction.from} << 32) + transaction.to);
          emit(key & (partitionCount - 1), KeyedRow{key, row});
        }
      });
  if (partitions.values.empty()) return 0;
  const span<bool> isDuplicate = arena.allocateFilled<bool>(ledger.size());
  std::vector<Arena> scratch(task.threadCount());
  std::atomic<u32> duplicateCount{0};
  parallelFor(task, partitionCount, [&](size_t partition, unsigned slot) {
    scratch[slot].reset();
    duplicateCount +=
        markDuplicates(ledger, partitions.getValues(partition), isDuplicate, scratch[slot]);
  });
  if (duplicateCount > 0) ledger.remove(isDuplicate);
  return duplicateCount;
}

}  // namespace

u32 dropDuplicates(Task& task, Ledger& ledger) {
  if (Ledger* supplement = ledger.getSupplement()) dropOwnDuplicates(task, *supplement);
  return dropOwnDuplicates(task, ledger);
}

}  // namespace tsgn
