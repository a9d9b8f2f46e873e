// Time slicing for transaction evolution graphs (`teg`): divides a graph's duration into equal
// slices or at the multiples of a duration in Unix time, merges the rows of each ordered pair
// within a slice, and limits each slice to its latest links by selection. Preconditions: the
// graph's rows are sorted by time, and there are 1 to 10,000 slices. Cost: O(rows + addresses +
// slices) expected time, and the same memory.

#include "map/slices.h"

#include <cmath>

#include "runtime/constants.h"
#include "runtime/grouping.h"

namespace tsgn {
namespace {

span<const u32> computeCalendarSlices(const Graph& graph, double sliceSeconds, Arena& arena) {
  const span<u32> slices = arena.allocate<u32>(graph.size());
  if (graph.size() == 0) return slices;
  const double firstSlice = std::floor(graph.time.front() / sliceSeconds);
  std::ranges::transform(graph.time, slices.begin(), [&](double time) {
    const double slice = std::floor(time / sliceSeconds) - firstSlice;
    return slice < kMaxSliceCount ? static_cast<u32>(slice) : kMaxSliceCount - 1;
  });
  return slices;
}

// Returns, for each slice, the minimum `lastRow` among its latest `slicing.maxLinks` links, or 0 if
// the slice is within the limit.
span<const u32> findMinLastRows(const Links& links, Slicing slicing, Arena& scratch) {
  const Groups<> lastRows = groupByKey(scratch, slicing.count, [&](const auto& emit) {
    for (u32 link = 0; link < links.size(); ++link) emit(links.slice[link], links.lastRow[link]);
  });
  const span<u32> minLastRows = scratch.allocateFilled<u32>(slicing.count);
  for (u32 slice = 0; slice < slicing.count; ++slice) {
    const span<u32> rows = lastRows.getValues(slice);
    if (rows.size() <= slicing.maxLinks) continue;
    const auto oldestRetained = rows.end() - slicing.maxLinks;
    std::ranges::nth_element(rows, oldestRetained);
    minLastRows[slice] = *oldestRetained;
  }
  return minLastRows;
}

Links retainLatestLinks(const Links& links, Slicing slicing, Arena& arena, Arena& scratch) {
  const span<const u32> minLastRows = findMinLastRows(links, slicing, scratch);
  const auto [starts, retainedLinks] =
      groupByKey(arena, links.addressCount(), [&](const auto& emit) {
        for (u32 link = 0; link < links.size(); ++link) {
          if (links.lastRow[link] >= minLastRows[links.slice[link]]) emit(links.from[link], link);
        }
      });
  return {starts,
          gatherRows(arena, links.from, retainedLinks),
          gatherRows(arena, links.to, retainedLinks),
          gatherRows(arena, links.lastRow, retainedLinks),
          gatherRows(arena, links.amount, retainedLinks),
          gatherRows(arena, links.time, retainedLinks),
          gatherRows(arena, links.slice, retainedLinks)};
}

}  // namespace

span<const u32> computeRowSlices(const Graph& graph, u32 sliceCount, Arena& arena) {
  require(sliceCount > 0 && sliceCount <= kMaxSliceCount,
          "sliceCount must be from 1 to kMaxSliceCount.");
  const span<u32> slices = arena.allocateFilled<u32>(graph.size());
  if (graph.size() == 0 || graph.time.front() == graph.time.back()) return slices;
  const double duration = graph.time.back() - graph.time.front();
  // Multiply before dividing: the product is exact for integer seconds, so rounding cannot move a
  // row across a slice boundary.
  std::ranges::transform(graph.time, slices.begin(), [&](double time) {
    const double position = (time - graph.time.front()) * sliceCount / duration;
    return position < sliceCount ? static_cast<u32>(position) : sliceCount - 1;
  });
  return slices;
}

Links sliceLinks(const Graph& graph, Slicing slicing, Arena& arena, Arena& scratch) {
  require(slicing.maxLinks > 0, "maxLinks must be at least 1.");
  const span<const u32> rowSlices = slicing.seconds > 0
                                        ? computeCalendarSlices(graph, slicing.seconds, scratch)
                                        : computeRowSlices(graph, slicing.count, scratch);
  const Links links = mergeLinksBySlice(graph, rowSlices, arena, scratch);
  if (links.size() <= slicing.maxLinks) return links;
  slicing.count = rowSlices.back() + 1;
  return retainLatestLinks(links, slicing, arena, scratch);
}

Graph moveTargetFirst(const Graph& graph, u32 target, Arena& arena) {
  if (target == kNone || target == 0) return graph;
  const span<std::string_view> addresses = arena.allocate<std::string_view>(graph.addressCount());
  std::ranges::copy(graph.addresses, addresses.begin());
  std::rotate(addresses.begin(), addresses.begin() + target, addresses.begin() + target + 1);
  const auto renumberEndpoints = [&](span<const u32> endpoints) {
    const span<u32> renumbered = arena.allocate<u32>(endpoints.size());
    std::ranges::transform(endpoints, renumbered.begin(), [=](u32 address) {
      return address == target ? 0 : address + static_cast<u32>(address < target);
    });
    return renumbered;
  };
  return {addresses, renumberEndpoints(graph.from), renumberEndpoints(graph.to), graph.amount,
          graph.time};
}

}  // namespace tsgn
