#pragma once

#include "describe/bidirectional_index.h"

namespace tsgn {

// Returns the mean local clustering coefficient, using Fagiolo's definition for directed variants.
double computeAverageClustering(Task& task, const BidirectionalIndex& index, Arena& arena);

}  // namespace tsgn
