// Induced-subgraph lookup. Each transaction between two counterparties is stored under its
// lower-degree endpoint, sorted by the other endpoint, so a query does not scan a hub's history.
// Preconditions: `isCounterparty` has one element per ledger address.
// Cost: O(r log r) time and O(r + addresses) memory to index r rows. A query takes at most one hash
// lookup and one binary search per distinct neighbour stored under its addresses, plus the output.

#include "extract/cross_links.h"

#include <utility>

#include "read/summary.h"
#include "runtime/thread_pool.h"

namespace tsgn {

CrossLinks::CrossLinks(Task& task, const Ledger& ledger, span<const bool> isCounterparty) {
  const span<const u32> transactionCounts = countTransactions(ledger, arena_);
  links_ = groupByKey<Link>(arena_, isCounterparty.size(), [&](const auto& emit) {
    for (u32 row = 0; row < ledger.size(); ++row) {
      u32 lowDegreeEnd = ledger[row].from;
      u32 highDegreeEnd = ledger[row].to;
      if (lowDegreeEnd == highDegreeEnd || !isCounterparty[lowDegreeEnd] ||
          !isCounterparty[highDegreeEnd])
        continue;
      if (std::pair(transactionCounts[lowDegreeEnd], lowDegreeEnd) >
          std::pair(transactionCounts[highDegreeEnd], highDegreeEnd))
        std::swap(lowDegreeEnd, highDegreeEnd);
      emit(lowDegreeEnd, Link{highDegreeEnd, row});
    }
  });
  parallelForBlocks(task, isCounterparty.size(), 4096, [&](size_t begin, size_t end) {
    for (size_t address = begin; address < end; ++address) {
      std::ranges::sort(links_.getValues(address), {}, &Link::neighbor);
    }
  });
}

void CrossLinks::appendRowsAmong(span<const u32> addresses, const IdMap<u32>& addressSet,
                                 std::vector<u32>& rows) const {
  for (const u32 address : addresses) {
    const span<const Link> links = links_.getValues(address);
    for (auto link = links.begin(); link != links.end();) {
      const u32 neighbor = link->neighbor;
      if (addressSet.find(neighbor) != kNone) {
        for (; link != links.end() && link->neighbor == neighbor; ++link) rows.push_back(link->row);
      } else if (++link; link != links.end() && link->neighbor == neighbor) {
        link = std::ranges::upper_bound(link, links.end(), neighbor, {}, &Link::neighbor);
      }
    }
  }
}

}  // namespace tsgn
