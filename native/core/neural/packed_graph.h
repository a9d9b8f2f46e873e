#pragma once

#include "map/adjacency.h"

namespace tsgn {

class PackedChunk;

// The input features of one node. docs/neural.md defines each value.
struct NodeInputs {
  float logAmount;
  float logInDegree;
  float logOutDegree;
  float paysTarget;
  float isPaidByTarget;
  float logPaidToTarget;
  float logPaidByTarget;
  float isTarget;
  float relativeTime;
  float logAge;
};

// One variant of one graph, in the input format of a network.
struct PackedGraph {
  span<const NodeInputs> inputs;
  span<const float> degrees;
  // A node's ranges contain each of its neighbours once, and may contain the node itself, which
  // keeps an address's list contiguous. `degrees` does not count the node itself.
  Adjacency neighbors;
  // The transpose of `neighbors`. Empty for an undirected graph.
  Adjacency reversed;
  const PackedChunk* chunk = nullptr;

  [[nodiscard]] u32 nodeCount() const { return static_cast<u32>(inputs.size()); }

  template <class Visit>
  void forEachArray(const Visit& visit) {
    visit(inputs);
    visit(degrees);
    for (Adjacency* adjacency : {&neighbors, &reversed}) {
      visit(adjacency->members);
      visit(adjacency->ranges);
    }
  }
};

}  // namespace tsgn
