// Orders transfers into steps, which are sets of simultaneous transfers. Rows of one timestamp are
// divided by block, then by transaction index, and then by their rank in their transaction: the
// top-level transfer, followed by the nested ones in the order of their positions. A column is used
// only where every row that it would divide has a value. A log index, which is unique in its block,
// replaces a missing transaction index.
// Preconditions: `rows` has all or none of the rows of each timestamp.
// Cost: O(n log n) time, and memory for the rows of one timestamp.

#include "investigate/trace_steps.h"

#include <bit>
#include <functional>
#include <tuple>

#include "read/amount_text.h"
#include "read/chain_order.h"
#include "runtime/prefetch.h"
#include "runtime/random.h"

namespace tsgn {
namespace {

// A row whose timestamp is not unique.
struct TiedRow {
  TraceRow row;
  ChainOrder order;
  u64 transactionKey = 0;  // 0 if the transaction is unknown
  std::string_view position;
  PositionKind positionKind = PositionKind::None;
  bool isNested = false;
  u64 rank = 0;

  [[nodiscard]] auto getStepKey() const {
    return std::tie(order.block, order.transactionIndex, rank);
  }
};

// Where the ChainOrder of a transaction with a hash is in its details.
constexpr size_t kChainOrderOffset = sizeof(PackedDetails) + 32 + sizeof(u32);

bool isNestedTransfer(const PackedDetails* details) {
  return details != nullptr && (details->getKind() == TransferKind::Internal ||
                                details->getKind() == TransferKind::Token ||
                                details->getPositionKind() != PositionKind::None);
}

// Calls `visit` for each maximal run of `items` with equal `getKey`.
template <class T, class GetKey, class Visit>
void forEachEqualRun(span<T> items, const GetKey& getKey, const Visit& visit) {
  for (size_t begin = 0, end = 1; begin < items.size(); begin = end++) {
    while (end < items.size() && getKey(items[end]) == getKey(items[begin])) ++end;
    visit(items.subspan(begin, end - begin));
  }
}

// Compares lists of decimal integers, such as "0,9" and "0,10". A call precedes its descendants.
bool isEarlierPosition(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const std::string_view indexOfA = a.substr(0, a.find(','));
    const std::string_view indexOfB = b.substr(0, b.find(','));
    if (indexOfA != indexOfB)
      return std::pair(indexOfA.size(), indexOfA) < std::pair(indexOfB.size(), indexOfB);
    a.remove_prefix(std::min(a.size(), indexOfA.size() + 1));
    b.remove_prefix(std::min(b.size(), indexOfB.size() + 1));
  }
  return !b.empty();
}

// Ranks the rows of one transaction, and gives each the block and index that any of them has.
void rankTransactionRows(span<TiedRow> rows) {
  ChainOrder order;
  unsigned positionKindMask = 0;
  for (const TiedRow& tied : rows) {
    order.block = std::min(order.block, tied.order.block);
    order.transactionIndex = std::min(order.transactionIndex, tied.order.transactionIndex);
    if (tied.isNested && tied.row.movesFunds())
      positionKindMask |= 1U << static_cast<unsigned>(tied.positionKind);
  }
  const bool comparesPositions = std::has_single_bit(positionKindMask);
  const auto isEarlier = [&](const TiedRow& a, const TiedRow& b) {
    if (a.isNested != b.isNested) return b.isNested;
    return comparesPositions && isEarlierPosition(a.position, b.position);
  };
  std::ranges::sort(rows, isEarlier);
  const TiedRow* previous = nullptr;
  for (TiedRow& tied : rows) {
    tied.order = order;
    if (!tied.row.movesFunds()) continue;
    if (previous != nullptr) tied.rank = previous->rank + (isEarlier(*previous, tied) ? 1 : 0);
    previous = &tied;
  }
}

// Clears the transaction indices of one block unless all are known, and then ranks by log index.
void resolveBlockOrder(span<TiedRow> rows) {
  const auto hasIndex = [](const TiedRow& tied) {
    return tied.order.transactionIndex != ChainOrder::kUnknown;
  };
  if (std::ranges::all_of(rows, hasIndex)) return;
  const bool areLogs = std::ranges::all_of(
      rows, [](const TiedRow& tied) { return tied.positionKind == PositionKind::Log; });
  for (TiedRow& tied : rows) {
    tied.order.transactionIndex = 0;
    if (areLogs) tied.rank = ChainOrder::toIndex(parseNumber(tied.position));
  }
}

class StepAssigner {
 public:
  explicit StepAssigner(const AddressTable& addresses) : addresses_(&addresses) {}

  void assignTimestamp(span<TraceRow> rows) {
    const auto mayHaveOrder = [](const TraceRow& row) {
      return row.details != nullptr &&
             (row.details->hasKeptValues() || isNestedTransfer(row.details));
    };
    for (const TraceRow& row : rows.size() > 1 ? rows : span<TraceRow>()) {
      if (row.details == nullptr) continue;
      prefetch(row.details);
      prefetch(reinterpret_cast<const char*>(row.details) + kChainOrderOffset);
    }
    if (rows.size() == 1 || std::ranges::none_of(rows, mayHaveOrder)) {
      assignStep(rows);
      return;
    }
    rankTiedRows(rows);
    // The rows that move no funds form the first step, so their missing values have no effect.
    const auto moving =
        std::ranges::partition(tiedRows_, [](const auto& tied) { return !tied.row.movesFunds(); });
    const span<TiedRow> movingRows(moving.begin(), moving.end());
    sortByStep(movingRows);
    std::ranges::transform(tiedRows_, rows.begin(), &TiedRow::row);
    size_t begin = rows.size() - movingRows.size();
    assignStep(rows.first(begin));
    forEachEqualRun(movingRows, std::mem_fn(&TiedRow::getStepKey), [&](span<TiedRow> step) {
      assignStep(rows.subspan(begin, step.size()));
      begin += step.size();
    });
  }

 private:
  void readTransactionAndPosition(TiedRow& tied) {
    using Field = PackedDetails::Field;
    const PackedDetails* details = tied.row.details;
    if (details == nullptr) return;
    if (details->hasHash()) {
      tied.transactionKey = digestText(details->getText(Field::Hash, textBuffer_)) | 1;
    } else if (tied.order.transactionIndex != ChainOrder::kUnknown) {
      tied.transactionKey = (mixBits(tied.order.block) + (tied.order.transactionIndex << 1)) | 1;
    }
    const std::string_view position = details->getText(Field::Position, textBuffer_);
    const span<char> storedPosition = positionStorage_.allocate<char>(position.size());
    std::ranges::copy(position, storedPosition.begin());
    tied.position = {storedPosition.data(), storedPosition.size()};
    tied.positionKind = details->getPositionKind();
  }

  void rankTiedRows(span<const TraceRow> rows) {
    positionStorage_.reset();
    tiedRows_.clear();
    for (const TraceRow& row : rows) {
      TiedRow& tied = tiedRows_.emplace_back();
      tied.row = row;
      tied.order = ChainOrder::decode(row.details);
      tied.isNested = isNestedTransfer(row.details);
    }
    if (std::ranges::none_of(tiedRows_, &TiedRow::isNested)) return;
    for (TiedRow& tied : tiedRows_) readTransactionAndPosition(tied);
    const auto getKey = std::mem_fn(&TiedRow::transactionKey);
    std::ranges::sort(tiedRows_, {}, getKey);
    forEachEqualRun(span(tiedRows_), getKey, [](span<TiedRow> transaction) {
      if (transaction.size() > 1 && transaction[0].transactionKey != 0)
        rankTransactionRows(transaction);
    });
  }

  static void sortByStep(span<TiedRow> rows) {
    const auto getBlock = [](const TiedRow& tied) { return tied.order.block; };
    if (std::ranges::count(rows, ChainOrder::kUnknown, getBlock) > 0) {
      for (TiedRow& tied : rows) tied.order.block = 0;
    }
    if (!std::ranges::is_sorted(rows, {}, getBlock)) std::ranges::sort(rows, {}, getBlock);
    forEachEqualRun(rows, getBlock, resolveBlockOrder);
    std::ranges::sort(rows, {}, &TiedRow::getStepKey);
  }

  // Sorts simultaneous rows by their contents, which fixes the order of floating-point sums.
  void assignStep(span<TraceRow> rows) {
    ++stepCount_;
    for (TraceRow& row : rows) row.step = stepCount_;
    const auto getContents = [&](const TraceRow& row) {
      return std::tuple(addresses_->getText(row.from), addresses_->getText(row.to),
                        getBytes(row.details));
    };
    if (rows.size() < 2) return;
    std::ranges::sort(rows, [&](const TraceRow& a, const TraceRow& b) {
      if (a.amount != b.amount) return a.amount < b.amount;
      return a.amount > 0 && getContents(a) < getContents(b);
    });
  }

  const AddressTable* addresses_;
  u32 stepCount_ = 0;
  std::vector<TiedRow> tiedRows_;
  Arena positionStorage_;
  std::string textBuffer_;
};

}  // namespace

void orderTraceSteps(span<TraceRow> rows, const AddressTable& addresses, TraceDirection direction) {
  const auto getTime = std::mem_fn(&TraceRow::time);
  if (!std::ranges::is_sorted(rows, {}, getTime)) std::ranges::sort(rows, {}, getTime);
  StepAssigner assigner(addresses);
  forEachEqualRun(rows, getTime, [&](span<TraceRow> tied) { assigner.assignTimestamp(tied); });
  if (direction == TraceDirection::Forward) return;
  std::ranges::reverse(rows);
  for (TraceRow& row : rows) std::swap(row.from, row.to);
}

}  // namespace tsgn
