#pragma once

#include "describe/assessment.h"
#include "estimators/ranked_trees.h"
#include "estimators/tree_walker.h"
#include "extract/graph_set.h"

namespace tsgn {

struct TargetScores {
  Buffer<double> sums;  // the trees' summed output; 0 for a target that is not scorable
  Buffer<Assessment> assessments;
};

// Scores the target of each graph. `rankedTrees`, which may be null, must hold the same trees as
// `walker`, whose features must be those of `featureSet`.
TargetScores scoreTargets(Task& task, const GraphSet& set, span<const std::string> targets,
                          FeatureSet featureSet, const TreeWalker& walker,
                          const RankedTrees* rankedTrees);

}  // namespace tsgn
