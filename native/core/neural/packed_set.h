#pragma once

#include <string>
#include <vector>

#include "extract/graph_set.h"
#include "neural/packed_storage.h"

namespace tsgn {

// Graphs in the input format of a network. The set owns their arrays, so it may outlive its
// GraphSet.
template <class Packed>
struct PackedSet {
  std::vector<Packed> graphs;
  std::shared_ptr<PackedStorage> storage;
  size_t bytes = 0;
};

struct PackOptions {
  // An address or an empty string for each graph.
  span<const std::string> targets;
  // The GPU that gets a copy of the packed graphs.
  std::optional<SessionOptions> device = std::nullopt;
};

// Copies the arrays that `graph.forEachArray` visits into `storage`, and sets `graph.chunk`.
template <class Packed>
void moveToStorage(Packed& graph, PackedStorage& storage, unsigned slot) {
  size_t length = 0;
  graph.forEachArray([&](auto array) { length += ArrayView(array).length; });
  const PackedStorage::Allocation allocation = storage.allocate(slot, length);
  u32* next = allocation.elements.data();
  graph.chunk = allocation.chunk;
  graph.forEachArray([&]<class T>(span<const T>& array) {
    static_assert(alignof(T) == alignof(u32));
    T* const copy = reinterpret_cast<T*>(next);
    std::ranges::copy(array, copy);
    array = {copy, array.size()};
    next += ArrayView(array).length;
  });
}

// Calls `pack(graph, target, arena)` for every graph, and stores the results.
template <class Packed, class Pack>
PackedSet<Packed> packEachGraph(Task& task, const GraphSet& set, const PackOptions& options,
                                const Pack& pack) {
  require(options.targets.size() == set.graphs.size(), "targets must have one element per graph.");
  PackedSet<Packed> packed{std::vector<Packed>(set.graphs.size()),
                           std::make_shared<PackedStorage>(task.threadCount(), options.device)};
  std::vector<Arena> scratch(task.threadCount());
  forEachGraph(task, set, [&](size_t index, unsigned slot) {
    const Graph& graph = set.graphs[index];
    scratch[slot].reset();
    packed.graphs[index] = pack(graph, findAddress(graph, options.targets[index]), scratch[slot]);
    moveToStorage(packed.graphs[index], *packed.storage, slot);
  });
  packed.storage->finish(task);
  for (Packed& graph : packed.graphs) {
    packed.bytes += sizeof graph;
    graph.forEachArray([&](const auto& array) { packed.bytes += array.size_bytes(); });
  }
  return packed;
}

}  // namespace tsgn
