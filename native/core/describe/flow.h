#pragma once

#include <string>
#include <vector>

#include "describe/history.h"

namespace tsgn {

// Returns the flow feature names in column order. docs/definitions.md defines the features.
const std::vector<std::string>& getFlowFeatureNames();

// Writes the flow features of `history` to `values`, which must have one element per feature name.
void describeHistory(const Task& task, const History& history, Arena& arena, span<double> values);

// Returns the flow features of each graph's target, as a row-major matrix.
Buffer<double> describeFlows(Task& task, const GraphSet& set, span<const std::string> targets);

}  // namespace tsgn
