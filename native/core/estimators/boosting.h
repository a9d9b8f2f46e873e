#pragma once

#include "estimators/tree_grower.h"

namespace tsgn {

struct BoostingOptions {
  size_t treeCount;
  TreeLimits limits;
  size_t binCount;
  double learningRate;
  double featureFraction;  // the fraction of the features that each tree samples
  double rowFraction;  // upper bound on the expected fraction of the rows that each tree samples
  Regularization regularization;  // in units of the Hessian
};

// Fits gradient-boosted trees whose outputs sum to the log-odds of label 1. The result depends on
// `seed`, and not on the thread count. Throws INVALID_ARGUMENT for invalid `labels` or `weights`.
Trees fitBoostedTrees(Task& task, const Matrix& rows, span<const u8> labels,
                      span<const double> weights, const BoostingOptions& options, u64 seed);

}  // namespace tsgn
