#pragma once

#include "estimators/trees.h"

namespace tsgn {

// Fits a random forest to labels 0 and 1. A leaf's output is its fraction of label 1. Each tree has
// its own random stream, so the result depends on `seed` and not on the thread count. Throws
// INVALID_ARGUMENT for invalid `labels`.
Trees fitForest(Task& task, const Matrix& rows, span<const u8> labels, size_t treeCount, u64 seed);

}  // namespace tsgn
