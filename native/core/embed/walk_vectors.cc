// Address embeddings (DeepWalk, node2vec, trans2vec, T-EDGE): skip-gram with random walks as
// sentences. Walks are regenerated in each epoch instead of being stored.
//
// Requires window > 0. Time: O(epochs * walks * length * window * targets per pair * dimensions).
// Memory: O(transactions + addresses * dimensions).

#include "embed/walk_vectors.h"

#include <atomic>

#include "embed/sentences.h"

namespace tsgn {
namespace {

template <class Visit>
void visitWalks(const Walker& walker, Range walks, const Visit& visit) {
  std::vector<u32> rows(size_t{walks.size()} * walker.length());
  walker.generateWalks(walks, rows);
  for (auto row = rows.begin(); row != rows.end(); row += walker.length()) {
    visit(span(row, std::find(row, row + walker.length(), kNone)));
  }
}

std::vector<double> countVisits(Task& task, const Walker& walker, size_t addressCount) {
  std::vector<u64> visitCounts(addressCount);
  walker.forEachWalkRange(task, [&](Range walks) {
    visitWalks(walker, walks, [&](span<u32> walk) {
      for (const u32 address : walk)
        std::atomic_ref(visitCounts[address]).fetch_add(1, std::memory_order_relaxed);
    });
  });
  return {visitCounts.begin(), visitCounts.end()};
}

}  // namespace

Buffer<u32> listWalks(Task& task, const Graph& graph, const WalkOptions& options) {
  const Walker walker(task, graph, options);
  const size_t length = walker.length();
  if (walker.walkCount() * length > size_t{1} << 30) {
    throw Error("LIMIT_EXCEEDED",
                "The walks must have at most 2^30 steps in total, received " +
                    std::to_string(walker.walkCount() * length) + ".",
                "walks");
  }
  Buffer<u32> rows(walker.walkCount() * length);
  task.addTotalWork(walker.walkCount());
  walker.forEachWalkRange(task, [&](Range walks) {
    walker.generateWalks(walks, rows.view(walks.begin * length, walks.size() * length));
    task.addCompletedWork(walks.size());
  });
  return rows;
}

VectorTable embedAddresses(Task& task, const Graph& graph, const WalkOptions& walkOptions,
                           u32 window, const SkipGramOptions& options) {
  const Walker walker(task, graph, walkOptions);
  const std::vector<double> counts = countVisits(task, walker, graph.addressCount());
  const std::vector<float> keepProbabilities = computeKeepProbabilities(counts, options.subsample);
  const double meanLength =
      std::inner_product(counts.begin(), counts.end(), keepProbabilities.begin(), 0.0) /
      std::max(walker.walkCount(), 1U);
  const double pairsPerWalk = meanLength * std::clamp(meanLength - 1, 1.0, window + 1.0);
  const auto appendPairs = [&](Range range, Random& random, std::vector<TrainingPair>& pairs) {
    visitWalks(walker, range, [&](span<u32> walk) {
      appendWindowPairs(walk, keepProbabilities, window, random, pairs);
    });
  };
  return trainSkipGram(task,
                       {counts.size(), counts, walker.walkCount(),
                        [=](u32) { return pairsPerWalk; }, appendPairs},
                       options)
      .inputs;
}

VectorTable selectAddressRows(const VectorTable& vectors, const Graph& graph,
                              span<const std::string> addresses) {
  VectorTable selected(addresses.size(), vectors.dimensions());
  for (size_t i = 0; i < addresses.size(); ++i) {
    const u32 row = findAddress(graph, addresses[i]);
    if (row != kNone) std::ranges::copy(vectors.row(row), selected.row(i).begin());
  }
  return selected;
}

}  // namespace tsgn
