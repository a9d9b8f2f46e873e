#include "neural/network.h"

namespace tsgn {

Buffer<float> Network::train(Task& task, const Dataset& dataset, const Epoch& epoch,
                             span<const float> state) {
  const auto isValidIndex = [&](u32 graph) { return graph < dataset.countGraphs(); };
  require(programs_.update.has_value(), "The network has no update program.");
  require(state.size() == 3 * programs_.weightCount, "state must have 3 elements for each weight.");
  require(epoch.classWeights.size() == 2 * dataset.countGraphs(),
          "classWeights must have 2 elements for each graph.");
  require(std::ranges::all_of(epoch.order, isValidIndex),
          "Each index in order must be below the graph count.");
  require(epoch.batchSize > 0 && epoch.learningRates.size() ==
                                     (epoch.order.size() + epoch.batchSize - 1) / epoch.batchSize,
          "learningRates must have one element per batch.");
  Buffer<float> result(state);
  runEpoch(task, dataset, epoch, result.view());
  return result;
}

std::vector<Buffer<float>> Network::infer(Task& task, const Dataset& dataset,
                                          span<const float> weights) {
  require(weights.size() == programs_.weightCount, "weights must have weightCount elements.");
  std::vector<Buffer<float>> outputs;
  outputs.reserve(programs_.main.outputs.size());
  for (const TensorSpec& output : programs_.main.outputs) {
    outputs.emplace_back(dataset.countGraphs() * output.countFixedElements());
  }
  task.addTotalWork(dataset.countGraphs());
  if (dataset.countGraphs() > 0) runInference(task, dataset, weights, outputs);
  return outputs;
}

Fields Network::splitState(ArrayView state) const {
  const size_t count = programs_.weightCount;
  return {{"parameters", state.slice(0, count)},
          {"firstMoment", state.slice(count, count)},
          {"secondMoment", state.slice(2 * count, count)}};
}

ArrayView Network::getOutputRows(span<const Buffer<float>> outputs, size_t index,
                                 span<const u32> graphs) const {
  const size_t width = programs_.main.outputs[index].countFixedElements();
  return outputs[index].view(graphs.front() * width, graphs.size() * width);
}

void writeClassWeights(Batch& batch, span<const u32> graphs, span<const float> classWeights,
                       float scale) {
  require(batch.classWeights.size() >= 2 * graphs.size(), "The program reads no class weights.");
  std::ranges::fill(batch.classWeights, 0.0F);
  for (size_t index = 0; index < 2 * graphs.size(); ++index) {
    batch.classWeights[index] = scale * classWeights[(size_t{2} * graphs[index / 2]) + (index % 2)];
  }
}

}  // namespace tsgn
