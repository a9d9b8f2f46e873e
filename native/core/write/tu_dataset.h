#pragma once

#include <filesystem>

#include "map/plan.h"

namespace tsgn {

struct TuFiles {
  std::filesystem::path edges;
  std::filesystem::path edgeAttributes;  // written only for a weighted plan, `teg` and `transfers`
  std::filesystem::path graphIndicator;
  std::filesystem::path nodeAttributes;
  std::filesystem::path transfers;  // written only if the plan has text columns
};

// Appends `plan` to a TUDataset that already contains `graphOffset` graphs and `nodeOffset` nodes.
// An undirected edge is written in both directions. A node's attributes are log(1 + amount) and the
// seconds since its graph's first transaction, and so are those of an edge of `transfers`. The file
// `transfers` gets one CSV line per transfer, with its graph's index and its text cells.
//
// PyTorch Geometric sums parallel edges and drops self-loops, so `teg` has one edge per ordered
// pair. Its attributes are log(1 + amount) for each of `sliceCount` slices, then a 0/1 presence
// flag for each. A node's self-transfers are appended to its attributes in the same column layout.
void appendTuDataset(Task& task, const Plan& plan, u32 sliceCount, u64 graphOffset, u64 nodeOffset,
                     const TuFiles& files);

// Returns the number of edges that appendTuDataset writes for each graph of a `teg` plan.
std::vector<double> countTuEdges(const Plan& plan);

}  // namespace tsgn
