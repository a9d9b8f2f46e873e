#include "extract/graph_set.h"

#include "read/cell.h"
#include "runtime/thread_pool.h"

namespace tsgn {

GraphSet GraphSet::selectGraphs(span<const u32> indices) const {
  GraphSet subset{{}, owners};
  for (const u32 index : indices) {
    require(index < graphs.size(), "A graph index must be less than the set's graph count.");
    subset.graphs.push_back(graphs[index]);
  }
  return subset;
}

GraphSet GraphSet::selectSupplements() const {
  GraphSet supplements{{}, owners};
  for (const Graph& graph : graphs)
    supplements.graphs.push_back(graph.supplement == nullptr ? Graph{} : *graph.supplement);
  return supplements;
}

void GraphSet::attachSupplements(GraphSet supplements) {
  require(supplements.graphs.size() == graphs.size(), "supplements must have one graph per graph.");
  const auto owner = std::make_shared<const GraphSet>(std::move(supplements));
  owners.push_back(owner);
  for (size_t index = 0; index < graphs.size(); ++index) {
    if (owner->graphs[index].size() > 0) graphs[index].supplement = &owner->graphs[index];
  }
}

size_t GraphSet::bytes() const {
  constexpr size_t kBytesPerTransaction = (2 * sizeof(u32)) + (2 * sizeof(double));
  constexpr size_t kBytesPerAddress = 64;
  constexpr size_t kBytesPerDetails = 48;
  const auto getOwnBytes = [](const Graph& graph) {
    return sizeof(Graph) + (graph.size() * kBytesPerTransaction) +
           (graph.addressCount() * kBytesPerAddress) + (graph.details.size() * kBytesPerDetails) +
           graph.facts.size_bytes();
  };
  size_t totalBytes = 0;
  for (const Graph& graph : graphs)
    totalBytes +=
        getOwnBytes(graph) + (graph.supplement == nullptr ? 0 : getOwnBytes(*graph.supplement));
  return totalBytes;
}

void forEachGraph(Task& task, const GraphSet& set,
                  const std::function<void(size_t graph, unsigned slot)>& body) {
  // Costs are in transactions. A batch takes about 20 microseconds in the cheapest kernel, which
  // amortizes its scheduling overhead.
  constexpr size_t kBatchCost = 1024;
  constexpr size_t kGraphCost = 8;
  struct Batch {
    size_t begin, end, cost, transactionCount;
  };
  std::vector<Batch> batches;
  for (size_t graph = 0; graph < set.graphs.size(); ++graph) {
    if (batches.empty() || batches.back().cost >= kBatchCost) batches.push_back({graph, 0, 0, 0});
    batches.back().end = graph + 1;
    batches.back().cost += set.graphs[graph].size() + kGraphCost;
    batches.back().transactionCount += set.graphs[graph].size();
  }
  // Schedule the largest batches first, to balance the load at the end of the loop.
  std::ranges::sort(batches, std::greater{}, &Batch::cost);
  for (const Batch& batch : batches) task.addTotalWork(batch.transactionCount);
  parallelFor(task, batches.size(), [&](size_t index, unsigned slot) {
    const Batch& batch = batches[index];
    for (size_t graph = batch.begin; graph < batch.end; ++graph) body(graph, slot);
    task.addCompletedWork(batch.transactionCount);
  });
}

u32 countAddressTransactions(const Graph& graph, u32 address) {
  u32 count = 0;
  for (u32 row = 0; row < graph.size(); ++row) {
    count +=
        static_cast<u32>(graph.from[row] == address) | static_cast<u32>(graph.to[row] == address);
  }
  return count;
}

u32 findCommonAddress(const Graph& graph) {
  if (graph.size() == 0) return kNone;
  const auto isInEveryRow = [&](u32 address) {
    return countAddressTransactions(graph, address) == graph.size();
  };
  const u32 sender = graph.from[0];
  const u32 receiver = graph.to[0];
  const bool isSenderCommon = isInEveryRow(sender);
  const bool isReceiverCommon = receiver != sender && isInEveryRow(receiver);
  if (isSenderCommon == isReceiverCommon) return kNone;
  return isSenderCommon ? sender : receiver;
}

u32 findAddress(const Graph& graph, std::string_view address) {
  std::string buffer;
  const std::string_view canonical = canonicalizeAddress(address, buffer);
  const auto match = std::ranges::lower_bound(graph.addresses, canonical);
  const bool isPresent = match != graph.addresses.end() && *match == canonical;
  return isPresent ? static_cast<u32>(match - graph.addresses.begin()) : kNone;
}

}  // namespace tsgn
