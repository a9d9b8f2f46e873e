#pragma once

#include "describe/activity.h"
#include "estimators/tree_walker.h"

namespace tsgn {

// Returns each account's maximum sum of tree outputs over the monitor's rescoring schedule,
// treating each timestamp as a block, or -Infinity if it is never scored. `trees` read the account
// features.
Buffer<double> computePeakOutputs(Task& task, const TreeWalker& trees,
                                  span<const Activity> activities);

}  // namespace tsgn
