#pragma once

#include "map/plan.h"
#include "runtime/buffer.h"

namespace tsgn {

// Every node and edge of a plan, as compressed sparse rows. Nodes and addresses are numbered within
// their graph. `from`, `to`, `amount` and `time` describe the edges of `transfers`, are empty for
// `tn` and `teg`, and describe the nodes of the other variants.
struct GraphArrays {
  Buffer<u32> nodeOffsets;  // first node of each graph, then the node count
  Buffer<u32> from;
  Buffer<u32> to;
  Buffer<double> amount;
  Buffer<double> time;
  Buffer<u32> row;          // if hasTransferLinks: the graph row of each link
  Buffer<u32> edgeOffsets;  // first edge of each node, then the edge count
  Buffer<u32> target;
  Buffer<float> weight32;   // filled for WeightType::Float32
  Buffer<double> weight64;  // filled for WeightType::Float64
  Buffer<u32> slice;        // `teg` only: slice index of each edge
};

GraphArrays buildGraphArrays(Task& task, const Plan& plan);

}  // namespace tsgn
