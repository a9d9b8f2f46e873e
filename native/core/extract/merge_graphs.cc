// Multiset union of graphs: appends each graph to a ledger as one file, removes the duplicates
// between files, and extracts the ledger as one graph.
// Preconditions: the graphs' total row count fits in a Ledger.
// Cost: O(r log r) time and O(r) memory for r rows in total.

#include "extract/merge_graphs.h"

#include <bit>

#include "extract/assemble.h"
#include "read/duplicates.h"

namespace tsgn {

GraphSet mergeGraphs(Task& task, const GraphSet& set) {
  if (set.graphs.size() == 1) return set;
  Ledger ledger;
  std::vector<u32> addressIds;
  for (u32 file = 0; file < set.graphs.size(); ++file) {
    const Graph& graph = set.graphs[file];
    task.checkCancelled();
    addressIds.clear();
    for (const auto address : graph.addresses)
      addressIds.push_back(ledger.addresses.intern(HashedAddress(address)));
    for (u32 row = 0; row < graph.size(); ++row) {
      const PackedDetails* details = graph.getDetails(row);
      const u64 timeBits = std::bit_cast<u64>(graph.time[row]);
      const u64 identity = combineDigests(timeBits, digestText(getBytes(details)));
      ledger.append({addressIds[graph.from[row]], addressIds[graph.to[row]], graph.amount[row],
                     graph.time[row], identity},
                    file, graph.getDetails(row));
    }
  }
  dropDuplicates(task, ledger);
  GraphSet merged = extractFullLedger(task, ledger);
  // The merged graph's details point into the source graphs' memory.
  if (ledger.hasDetails())
    merged.owners.insert(merged.owners.end(), set.owners.begin(), set.owners.end());
  return merged;
}

}  // namespace tsgn
