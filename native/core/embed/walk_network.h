#pragma once

#include "extract/graph_set.h"
#include "runtime/grouping.h"

namespace tsgn {

// The transition rule of a random walk. docs/embeddings.md defines each kind.
enum class WalkKind : u8 { Undirected, Trans2Vec, Tedge };

struct WalkRules {
  WalkKind kind = WalkKind::Undirected;
  // The weight of a step is amount^amountPower * timeRank^timePower.
  double amountPower = 0;
  double timePower = 0;
  // The parameters p and q of node2vec.
  double returnParameter = 1;
  double inOutParameter = 1;
};

// The outgoing steps of each address, excluding self-transfers.
struct WalkNetwork {
  // Target addresses: sorted by address for WalkKind::Undirected, and otherwise by time.
  Groups<> steps;
  // For each step, the sum of its weight and the weights of the later steps of its address, so that
  // any suffix of a list can be sampled. Empty if the weights are uniform.
  span<const double> suffixWeights;
  // For T-EDGE: for each step, the first step of its target address that is not earlier in time.
  span<const u32> firstSuccessors;
};

WalkNetwork buildWalkNetwork(const Task& task, const Graph& graph, const WalkRules& rules,
                             Arena& arena);

}  // namespace tsgn
