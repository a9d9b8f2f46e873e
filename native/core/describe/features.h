#pragma once

#include "extract/graph_set.h"
#include "map/variant.h"
#include "runtime/buffer.h"

namespace tsgn {

// The ten features of the TSGN paper, in column order, as defined in docs/definitions.md.
struct Features {
  double nodeCount;
  double edgeCount;
  double averageDegree;
  double leafFraction;
  double density;
  double averageNeighborDegree;
  double averageClustering;
  double largestEigenvalue;
  double averageBetweenness;
  double averageCloseness;
};

// Limits the work for betweenness and closeness, which require all-pairs distances in the worst
// case.
struct DistanceBudget {
  double stepLimit = std::numeric_limits<double>::infinity();
  // Number of nodes from which both features are estimated if `stepLimit` is exceeded. With 0 the
  // graph is not described.
  u32 sampleSize = 0;
};

struct FeatureTable {
  Buffer<Features> rows;  // by graph, and then by mapping
  // For each graph, the index of a mapping that exceeds the step limit, or kNone. Without sampling,
  // such a graph has only that mapping's `nodeCount`.
  Buffer<u32> overLimitMappings;
};

// Computes the features of each graph in `set` under each of `mappings`, without materializing
// edges.
FeatureTable describeGraphs(Task& task, const GraphSet& set, span<const Mapping> mappings,
                            const DistanceBudget& budget);

}  // namespace tsgn
