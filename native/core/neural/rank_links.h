#pragma once

#include "neural/absent_links.h"
#include "neural/host_network.h"
#include "neural/sliced_dataset.h"

namespace tsgn {

struct RankRequest {
  span<const float> weights;
  span<const float> classWeights;  // two for each graph
  u32 count;
  Ranking ranking;
};

// Runs rankAbsentLinks on every graph, with the factors "left" and "right" that `network` computes.
// Reports progress in graphs.
std::vector<std::vector<AbsentLink>> rankLinks(Task& task, HostNetwork& network,
                                               const SlicedDataset& dataset,
                                               const RankRequest& request);

}  // namespace tsgn
