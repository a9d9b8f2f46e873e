// Merges transactions into links. A counting sort groups the rows by sender, and a table indexed by
// receiver merges the rows of each pair, so no hashing is needed.
// Preconditions: the graph's rows are sorted by time.
// Cost: O(rows + addresses) time and memory.

#include "map/links.h"

#include "runtime/grouping.h"

namespace tsgn {
namespace {

template <class T>
span<const T> copyToArena(Arena& arena, span<T> values) {
  const span<T> copy = arena.allocate<T>(values.size());
  std::ranges::copy(values, copy.begin());
  return copy;
}

Links createTransactionLinks(const Graph& graph, Arena& arena) {
  const auto [starts, rows] = groupByKey(arena, graph.addressCount(), [&](const auto& emit) {
    for (u32 row = 0; row < graph.size(); ++row) emit(graph.from[row], row);
  });
  return {starts, gatherRows(arena, graph.from, rows),   gatherRows(arena, graph.to, rows),
          rows,   gatherRows(arena, graph.amount, rows), gatherRows(arena, graph.time, rows)};
}

// Iterates over each address's transactions in reverse time order, so a link is created with its
// latest time, and fills the arrays from the end, so the links are in ascending order. A row joins
// its pair's current link if `canMerge(row, lastRow)`.
template <class CanMerge>
Links createPairLinks(const Graph& graph, Variant variant, const CanMerge& canMerge, Arena& arena,
                      Arena& scratch) {
  struct Entry {
    u32 to;
    u32 row;
  };
  const bool isOrdered = isDirected(variant);
  const bool keepsLoops = variant != Variant::Tn;
  const auto entries = groupByKey<Entry>(scratch, graph.addressCount(), [&](const auto& emit) {
    for (u32 row = 0; row < graph.size(); ++row) {
      const u32 from = graph.from[row];
      const u32 to = graph.to[row];
      if (from == to && !keepsLoops) continue;
      emit(isOrdered ? from : std::min(from, to), Entry{isOrdered ? to : std::max(from, to), row});
    }
  });

  const span<u32> starts = arena.allocate<u32>(graph.addressCount() + size_t{1});
  const span<u32> linkByReceiver = scratch.allocateFilled<u32>(graph.addressCount(), kNone);
  const span<u32> from = scratch.allocate<u32>(graph.size());
  const span<u32> to = scratch.allocate<u32>(graph.size());
  const span<u32> lastRow = scratch.allocate<u32>(graph.size());
  const span<double> amount = scratch.allocate<double>(graph.size());
  u32 firstLink = graph.size();
  starts.back() = firstLink;
  for (u32 address = graph.addressCount(); address-- > 0;) {
    const u32 groupEnd = firstLink;
    const span<const Entry> group = entries.getValues(address);
    for (size_t i = group.size(); i-- > 0;) {
      const Entry entry = group[i];
      u32& link = linkByReceiver[entry.to];
      if (link < groupEnd && canMerge(entry.row, lastRow[link])) {
        amount[link] += graph.amount[entry.row];
        continue;
      }
      link = --firstLink;
      from[link] = address;
      to[link] = entry.to;
      lastRow[link] = entry.row;
      amount[link] = graph.amount[entry.row];
    }
    starts[address] = firstLink;
  }
  for (u32& start : starts) start -= firstLink;
  return {starts,
          copyToArena(arena, from.subspan(firstLink)),
          copyToArena(arena, to.subspan(firstLink)),
          copyToArena(arena, lastRow.subspan(firstLink)),
          copyToArena(arena, amount.subspan(firstLink)),
          gatherRows(arena, graph.time, lastRow.subspan(firstLink))};
}

}  // namespace

Links mergeLinks(const Graph& graph, Variant variant, Arena& arena, Arena& scratch) {
  return hasTransferLinks(variant)
             ? createTransactionLinks(graph, arena)
             : createPairLinks(graph, variant, [](u32, u32) { return true; }, arena, scratch);
}

Links mergeLinksBySlice(const Graph& graph, span<const u32> rowSlices, Arena& arena,
                        Arena& scratch) {
  const auto isSameSlice = [&](u32 row, u32 otherRow) {
    return rowSlices[row] == rowSlices[otherRow];
  };
  Links links = createPairLinks(graph, Variant::Teg, isSameSlice, arena, scratch);
  links.slice = gatherRows(arena, rowSlices, links.lastRow);
  return links;
}

}  // namespace tsgn
