// Ranks absent links shard by shard: one run of the network computes a shard's gradient factors,
// and rankAbsentLinks searches them.
//
// Requires a program with the outputs "left" and "right". Memory: O(shard rows * width) per thread,
// besides the network's activations.

#include "neural/rank_links.h"

#include "neural/shards.h"
#include "runtime/thread_pool.h"

namespace tsgn {

std::vector<std::vector<AbsentLink>> rankLinks(Task& task, HostNetwork& network,
                                               const SlicedDataset& dataset,
                                               const RankRequest& request) {
  require(request.classWeights.size() == 2 * dataset.countGraphs(),
          "classWeights must have 2 elements for each graph.");
  const size_t width = network.getPrograms().main.outputs.at(0).countFixedElements();
  const std::vector<u32> allGraphs = listGraphs(dataset);
  const auto shards = splitInOrder(dataset, allGraphs, network.getMaxInferenceRows());
  std::vector<std::vector<AbsentLink>> links(allGraphs.size());
  task.addTotalWork(allGraphs.size());
  parallelFor(task, shards.size(), [&](size_t shard, unsigned) {
    const span<const u32> graphs = shards[shard];
    size_t rowCount = 0;
    for (const u32 graph : graphs) rowCount += dataset.countRows(graph);
    const Buffer<float> left(rowCount * width);
    const Buffer<float> right(rowCount * width);
    network.runShard(task, dataset, graphs, [&](Batch& batch, size_t) {
      writeClassWeights(batch, graphs, request.classWeights, 1);
      batch.fields["parameters"] = request.weights;
      batch.fields["left"] = left.view();
      batch.fields["right"] = right.view();
    });
    std::ranges::move(rankAbsentLinks(dataset.getGraphs().subspan(graphs.front(), graphs.size()),
                                      {left.view(), right.view()}, request.count, request.ranking),
                      &links[graphs.front()]);
    task.addCompletedWork(graphs.size());
  });
  return links;
}

}  // namespace tsgn
