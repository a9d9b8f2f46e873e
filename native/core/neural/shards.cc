// Partitions graphs into shards by row count. splitInOrder is one greedy pass, in O(graphs) time.
// splitEvenly assigns each graph, largest first, to the smallest shard, in O(graphs * log graphs)
// time.
//
// Requires positive row limits. Memory: O(graphs).

#include "neural/shards.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <queue>

namespace tsgn {
namespace {

// A network's layers after pooling cost about as much as this many rows for each graph.
constexpr size_t kRowsPerGraph = 4;

size_t getCost(const Dataset& dataset, u32 graph) {
  return dataset.countRows(graph) + kRowsPerGraph;
}

size_t sumCosts(const Dataset& dataset, span<const u32> graphs) {
  size_t totalCost = 0;
  for (const u32 graph : graphs) totalCost += getCost(dataset, graph);
  return totalCost;
}

}  // namespace

std::vector<u32> listGraphs(const Dataset& dataset) {
  std::vector<u32> graphs(dataset.countGraphs());
  std::iota(graphs.begin(), graphs.end(), 0U);
  return graphs;
}

std::vector<span<const u32>> splitInOrder(const Dataset& dataset, span<const u32> graphs,
                                          size_t maxRows) {
  const size_t totalCost = sumCosts(dataset, graphs);
  const size_t targetRowCount = totalCost / (1 + (totalCost / maxRows));
  std::vector<span<const u32>> shards;
  for (size_t first = 0, end = 0; first < graphs.size(); first = end) {
    size_t rowCount = getCost(dataset, graphs[end++]);
    while (end < graphs.size() && rowCount < targetRowCount &&
           rowCount + getCost(dataset, graphs[end]) <= maxRows) {
      rowCount += getCost(dataset, graphs[end++]);
    }
    shards.push_back(graphs.subspan(first, end - first));
  }
  return shards;
}

std::vector<std::vector<u32>> splitEvenly(const Dataset& dataset, span<const u32> graphs,
                                          size_t minRows) {
  using Load = std::pair<size_t, size_t>;  // a row count, and the index of a graph or a shard
  std::vector<Load> costs;
  for (const u32 graph : graphs) costs.emplace_back(getCost(dataset, graph), graph);
  std::ranges::sort(costs, std::greater{});
  const size_t unitCount = sumCosts(dataset, graphs) / minRows;
  // The second term keeps the shards of a very large batch in the cache.
  const size_t shardCount =
      std::max(std::bit_floor(static_cast<size_t>(2 * std::sqrt(unitCount))), 1 + (unitCount / 16));
  std::vector<std::vector<u32>> shards(std::min(shardCount, graphs.size()));
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (size_t shard = 0; shard < shards.size(); ++shard) loads.emplace(0, shard);
  for (const auto& [cost, graph] : costs) {
    const auto [rowCount, shard] = loads.top();
    loads.pop();
    loads.emplace(rowCount + cost, shard);
    shards[shard].push_back(static_cast<u32>(graph));
  }
  return shards;
}

Extents chooseCapacity(const Extents& required, double headroom) {
  constexpr size_t kMultiple = 64;
  Extents capacity{};
  std::ranges::transform(required, capacity.begin(), [=](size_t extent) {
    return ((static_cast<size_t>(static_cast<double>(extent) * headroom) / kMultiple) + 1) *
           kMultiple;
  });
  return capacity;
}

}  // namespace tsgn
