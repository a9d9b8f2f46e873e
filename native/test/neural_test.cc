#include <array>
#include <cmath>
#include <numeric>

#include "extract/extend.h"
#include "extract/neighborhoods.h"
#include "harness.h"
#include "neural/absent_links.h"
#include "neural/graph_dataset.h"
#include "neural/pack_graphs.h"
#include "neural/shards.h"
#include "neural/sliced_dataset.h"

namespace tsgn::test {
namespace {

// Calls `pack` on the graphs of random accounts, followed by one empty graph.
template <class Pack>
auto packRandomAccounts(const Pack& pack) {
  Task task(3);
  const auto ledger = createRandomLedger(1, 600, 60);
  const Neighborhoods index(task, ledger, listAccounts(task, *ledger, {}), {Form::Net});
  std::vector<u32> graphIndices(index.size());
  std::iota(graphIndices.begin(), graphIndices.end(), 0U);
  GraphSet set = index.extractGraphs(task, graphIndices);
  std::vector<std::string> targets;
  targets.reserve(set.graphs.size() + 1);
  for (const Graph& graph : set.graphs) targets.emplace_back(graph.addresses.front());
  set.graphs.emplace_back();
  targets.emplace_back();
  return pack(task, set, targets);
}

PackedSet<PackedGraph> packAccounts(Variant variant) {
  return packRandomAccounts([=](Task& task, const GraphSet& set, span<const std::string> targets) {
    return packGraphs(task, set, {variant}, {targets});
  });
}

// Slices the random accounts, after adding a later transaction to each non-empty graph.
PackedSet<SlicedGraph> packSlicedAccounts(u32 sliceCount) {
  return packRandomAccounts([=](Task& task, const GraphSet& set, span<const std::string> targets) {
    std::vector<std::vector<AddedTransaction>> additions(set.graphs.size(), {{1e4, 0, 0, 1}});
    additions.back().clear();
    return packSlices(task, extendGraphs(task, set, additions), {sliceCount, 20}, {targets});
  });
}

// All graphs of a data set as one batch. The memory is prefilled with NaN, an invalid index.
class CollatedBatch {
 public:
  CollatedBatch(const Dataset& dataset, const std::vector<std::string>& fields, bool isPadded) {
    std::vector<TensorSpec> inputs(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) inputs[i].field = fields[i];
    Batch batch(inputs, [&](size_t length) {
      block_.assign(length, 0x7fc00000);
      return span(block_);
    });
    const std::vector<u32> graphs = listGraphs(dataset);
    const Extents capacity = chooseCapacity(dataset.measureExtents(graphs), 1.5);
    dataset.collate(graphs, isPadded ? &capacity : nullptr, batch);
    fields_ = batch.fields;
  }

  template <class T = std::int32_t>
  [[nodiscard]] span<const T> getField(const std::string& field) const {
    return {static_cast<const T*>(fields_.at(field).data), fields_.at(field).length};
  }

  // Returns whether each element of `field` is in [-count, count), as ONNX requires of an index.
  [[nodiscard]] bool hasIndicesBelow(const std::string& field, size_t count) const {
    const auto limit = static_cast<std::int32_t>(count);
    return std::ranges::all_of(getField(field), [=](auto i) { return -limit <= i && i < limit; });
  }

 private:
  std::vector<u32> block_;
  Fields fields_;
};

TEST(rankingWithALargeCountReturnsEveryAbsentLink) {
  const auto set = packSlicedAccounts(3);
  size_t rowCount = 0;
  for (const SlicedGraph& graph : set.graphs) rowCount += graph.members.size();
  const std::vector<float> ones(rowCount, 1.0F);
  const auto ranked = rankAbsentLinks(set.graphs, {ones, ones}, 1'000'000, Ranking::Positive);
  for (size_t index = 0; index + 1 < set.graphs.size(); ++index) {
    const SlicedGraph& graph = set.graphs[index];
    size_t pairCount = 0;
    for (u32 slice = 0; slice < 3; ++slice) {
      pairCount += graph.getMembers(slice).size() * graph.getMembers(slice).size();
      check(graph.getLinks(slice).size() <= 20);
    }
    check(ranked[index].size() == pairCount - graph.links.size());
  }
  check(ranked.back().empty());
}

TEST(everyNodeAttendsToItselfAndItsSampledNeighbors) {
  constexpr u32 kNeighborCount = 3;
  constexpr size_t kKeyCount = 16 + (2 * kNeighborCount);
  for (const Variant variant : {Variant::Tn, Variant::Tsgn, Variant::Directed, Variant::Multiple}) {
    Task task(3);
    const auto set = packAccounts(variant);
    const GraphDataset dataset(task, set.graphs, {kNeighborCount, 1});
    const CollatedBatch batch(dataset, {"degrees", "mask", "sequences"}, false);
    const auto degrees = batch.getField<float>("degrees");
    for (u32 node = 0; node < degrees.size(); ++node) {
      const size_t query = batch.getField<u32>("places")[node];
      const auto mask = batch.getField<float>("mask").subspan(query * kKeyCount, kKeyCount);
      const auto sequence = batch.getField("sequences").subspan(size_t{node} * 4, 4);
      const auto expected = 1 + std::min(kNeighborCount, static_cast<u32>(degrees[node]));
      check(batch.getField<u32>("queries")[query] == node);
      check(std::ranges::count(mask, 0.0F) == expected);
      check(std::ranges::count(sequence, -1) == 4 - expected);
    }
  }
}

TEST(graphBatchHasOnlyValidIndices) {
  for (const Variant variant : {Variant::Tn, Variant::Tsgn, Variant::Directed}) {
    for (const bool isPadded : {false, true}) {
      Task task(3);
      const auto set = packAccounts(variant);
      std::vector<std::string> fields{"degrees",    "owners",  "tiles", "tileGraphs",
                                      "tileBegins", "members", "ends"};
      if (variant == Variant::Tsgn) fields.emplace_back("cliques");
      const CollatedBatch batch(GraphDataset(task, set.graphs, {}), fields, isPadded);
      const size_t nodeCount = batch.getField("degrees").size();
      const size_t graphCount = batch.getField("tileBegins").size();
      check(batch.hasIndicesBelow("tiles", nodeCount));
      check(batch.hasIndicesBelow("members", nodeCount));
      check(batch.hasIndicesBelow("owners", graphCount));
      check(batch.hasIndicesBelow("tileGraphs", graphCount));
      check(batch.hasIndicesBelow("ends", batch.getField("members").size()));
      check(variant != Variant::Tsgn ||
            batch.hasIndicesBelow("cliques", batch.getField("ends").size()));
    }
  }
}

TEST(everyPeriodOfASlicedBatchHasARow) {
  for (const u32 sliceCount : {1U, 3U}) {
    for (const bool isPadded : {false, true}) {
      const auto set = packSlicedAccounts(sliceCount);
      const CollatedBatch batch(SlicedDataset(set.graphs), {"0_tails", "heads"}, isPadded);
      std::vector<bool> hasRow(batch.getField("sizes").size());
      for (const u32 period : batch.getField<u32>("periods")) hasRow.at(period) = true;
      check(std::ranges::count(hasRow, false) == 0);
      check(batch.hasIndicesBelow("nodes", batch.getField("owners").size()));
      check(batch.hasIndicesBelow("heads", batch.getField("nodes").size()));
      check(batch.hasIndicesBelow("0_tails", batch.getField("0_nodes").size()));
      check(std::ranges::all_of(batch.getField<float>("inputs"),
                                [](float x) { return std::isfinite(x); }));
    }
  }
}

TEST(shardsContainEveryGraphOnce) {
  const auto set = packSlicedAccounts(3);
  const SlicedDataset dataset(set.graphs);
  const std::vector<u32> expected = listGraphs(dataset);
  for (const size_t rowLimit : {1, 100, 1'000'000}) {
    std::vector<u32> orderedGraphs;
    for (const auto shard : splitInOrder(dataset, expected, rowLimit)) {
      size_t rowCount = 0;
      for (const u32 graph : shard) rowCount += dataset.countRows(graph);
      check(shard.size() == 1 || rowCount <= rowLimit);
      orderedGraphs.insert(orderedGraphs.end(), shard.begin(), shard.end());
    }
    std::vector<u32> balancedGraphs;
    for (const auto& shard : splitEvenly(dataset, expected, rowLimit)) {
      check(!shard.empty());
      balancedGraphs.insert(balancedGraphs.end(), shard.begin(), shard.end());
    }
    std::ranges::sort(balancedGraphs);
    check(orderedGraphs == expected && balancedGraphs == expected);
  }
}

}  // namespace
}  // namespace tsgn::test
