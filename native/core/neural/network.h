#pragma once

#include "neural/dataset.h"
#include "runtime/buffer.h"
#include "tensor/session.h"

namespace tsgn {

// The programs of a network, for inference or for training.
struct NetworkPrograms {
  // Reads a batch and the field "parameters". For inference, each output has a row for each graph.
  // For training, the outputs are the parts of the field "gradient".
  Program main;
  // For training: sums the rows of "gradients", and updates "parameters", "firstMoment" and
  // "secondMoment" in place, with the step size "rate".
  std::optional<Program> update;
  size_t weightCount = 0;
};

struct Epoch {
  span<const u32> order;
  // The loss weights of the two classes, for each graph of the data set.
  span<const float> classWeights;
  u32 batchSize;
  span<const float> learningRates;  // one per step

  [[nodiscard]] span<const u32> getBatch(size_t step) const {
    const span<const u32> rest = order.subspan(step * batchSize);
    return rest.first(std::min<size_t>(batchSize, rest.size()));
  }
};

// A network on a device. It holds no weights, so it serves every model of its architecture.
// Thread-safe.
class Network {
 public:
  explicit Network(NetworkPrograms programs) : programs_(std::move(programs)) {}
  virtual ~Network() = default;

  // Trains for one epoch. `state` and the result are the concatenation of the weights and Adam's
  // first and second moments.
  Buffer<float> train(Task& task, const Dataset& dataset, const Epoch& epoch,
                      span<const float> state);

  // Returns each output for every graph, and counts graphs as the task's progress.
  std::vector<Buffer<float>> infer(Task& task, const Dataset& dataset, span<const float> weights);

  [[nodiscard]] const NetworkPrograms& getPrograms() const { return programs_; }

 protected:
  // Updates `state` in place.
  virtual void runEpoch(Task& task, const Dataset& dataset, const Epoch& epoch,
                        span<float> state) = 0;
  virtual void runInference(Task& task, const Dataset& dataset, span<const float> weights,
                            span<const Buffer<float>> outputs) = 0;

  // Returns the fields "parameters", "firstMoment" and "secondMoment" as views of `state`.
  [[nodiscard]] Fields splitState(ArrayView state) const;

  // Returns the rows of output `index` that belong to `graphs`, which must be consecutive.
  [[nodiscard]] ArrayView getOutputRows(span<const Buffer<float>> outputs, size_t index,
                                        span<const u32> graphs) const;

 private:
  NetworkPrograms programs_;
};

// Writes `scale` times the class weights of `graphs` into a batch, and zeros for its padding.
void writeClassWeights(Batch& batch, span<const u32> graphs, span<const float> classWeights,
                       float scale);

}  // namespace tsgn
