// Bindings that pack graphs and collate them into the data sets of networks.

#include "device.h"
#include "handle.h"
#include "job.h"
#include "neural/graph_dataset.h"
#include "neural/pack_graphs.h"
#include "neural/shards.h"
#include "neural/sliced_dataset.h"
#include "programs.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

size_t countRows(const PackedGraph& graph) { return graph.nodeCount(); }
size_t countRows(const SlicedGraph& graph) { return graph.members.size(); }

template <class Packed>
Napi::Value deliverPackedSet(Napi::Env env, const std::shared_ptr<PackedSet<Packed>>& set) {
  std::vector<u32> nodeCounts;
  std::vector<u32> rowCounts;
  for (const Packed& graph : set->graphs) {
    nodeCounts.push_back(graph.nodeCount());
    rowCounts.push_back(static_cast<u32>(countRows(graph)));
  }
  return toObject(env, {{"handle", wrap(env, set)},
                        {"bytes", toNumber(env, set->bytes)},
                        {"nodeCounts", copyToArray<u32>(env, nodeCounts)},
                        {"rowCounts", copyToArray<u32>(env, rowCounts)}});
}

std::optional<SessionOptions> readUploadDevice(Napi::Value value) {
  return value.IsUndefined() ? std::nullopt : std::optional(readDevice(value).options);
}

Napi::Value startPackGraphs(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const Mapping mapping = readMapping(info[2]);
  const auto targets = readList(info[3], readString);
  const auto device = readUploadDevice(info[4]);
  return startJob(
      info, [=](Task& task) { return packGraphs(task, *set, mapping, {targets, device}); },
      deliverPackedSet<PackedGraph>);
}

Napi::Value startPackSlices(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const Slicing slicing = readSlicing(info[2]);
  const auto targets = readList(info[3], readString);
  const auto device = readUploadDevice(info[4]);
  return startJob(
      info, [=](Task& task) { return packSlices(task, *set, slicing, {targets, device}); },
      deliverPackedSet<SlicedGraph>);
}

// Calls `create(task, graphs)` with the graphs that the selection in `info[1]` names.
template <class Packed, class Create>
Napi::Value startDataset(const Napi::CallbackInfo& info, const Create& create) {
  const auto sets = readList(getField(info[1], "sets"), unwrap<PackedSet<Packed>>);
  const auto setIndices = copyTypedArray<u32>(getField(info[1], "setIndices"));
  const auto graphIndices = copyTypedArray<u32>(getField(info[1], "graphIndices"));
  require(setIndices.size() == graphIndices.size(),
          "setIndices and graphIndices must have equal lengths.");
  const auto work = [=](Task& task) -> ResultConverter {
    std::vector<Packed> graphs;
    graphs.reserve(setIndices.size());
    for (size_t row = 0; row < setIndices.size(); ++row) {
      require(
          setIndices[row] < sets.size() && graphIndices[row] < sets[setIndices[row]]->graphs.size(),
          "An element of setIndices or graphIndices is out of range.");
      graphs.push_back(sets[setIndices[row]]->graphs[graphIndices[row]]);
    }
    const std::shared_ptr<Dataset> dataset = create(task, std::move(graphs));
    for (const auto& set : sets) dataset->storages.push_back(set->storage);
    return [dataset](Napi::Env env) { return wrap(env, dataset); };
  };
  // A sliced data set copies only views, and 16 of those cost about as much as one transaction.
  return startJob(info, work, std::is_same_v<Packed, SlicedGraph> ? setIndices.size() / 16 : kNone);
}

Napi::Value createGraphDataset(const Napi::CallbackInfo& info) {
  const Sampling sampling{readClampedU32(getField(info[2], "neighborCount")),
                          readClampedU32(getField(info[2], "seed"))};
  return startDataset<PackedGraph>(info, [=](Task& task, const std::vector<PackedGraph>& graphs) {
    return std::make_shared<GraphDataset>(task, graphs, sampling);
  });
}

Napi::Value createSlicedDataset(const Napi::CallbackInfo& info) {
  return startDataset<SlicedGraph>(info, [](Task&, std::vector<SlicedGraph> graphs) {
    return std::make_shared<SlicedDataset>(std::move(graphs));
  });
}

Napi::Value collateDataset(const Napi::CallbackInfo& info) {
  const auto dataset = unwrap<Dataset>(info[1]);
  const auto inputs = readList(info[2], readTensorSpec);
  const auto collate = [=](Task&) {
    require(dataset->countGraphs() > 0, "The data set must have at least one graph.");
    Buffer<u32> block;
    Batch batch(inputs, [&](size_t length) { return (block = Buffer<u32>(length)).view(); });
    dataset->collate(listGraphs(*dataset), nullptr, batch);
    std::vector<Buffer<u32>> arrays;
    for (const TensorSpec& input : inputs) {
      require(batch.fields.contains(input.field), "Each input must name a field of the batch.");
      const ArrayView array = batch.fields[input.field];
      arrays.emplace_back(span(static_cast<const u32*>(array.data), array.length));
    }
    return arrays;
  };
  return startJob(info, collate, [inputs](Napi::Env env, const auto& arrays) {
    return toList(env, inputs.size(), [&](u32 index) {
      Buffer<u32>& array = (*arrays)[index];
      return inputs[index].isFloat ? moveToArray<float>(env, std::move(array))
                                   : moveToArray<int32_t>(env, std::move(array));
    });
  });
}

}  // namespace

void defineNeural(Napi::Object exports) {
  defineFunction(exports, "packGraphs", startPackGraphs);
  defineFunction(exports, "packSlices", startPackSlices);
  defineFunction(exports, "createGraphDataset", createGraphDataset);
  defineFunction(exports, "createSlicedDataset", createSlicedDataset);
  defineFunction(exports, "collateDataset", collateDataset);
}

}  // namespace tsgn::binding
