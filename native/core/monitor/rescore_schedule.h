#pragma once

// The schedule on which a growing history is scored. Training and the monitor share it, so that
// the threshold is calibrated on the same evaluations as the monitor makes. Above 128 events the
// schedule is geometric, so n events cause O(log n) evaluations, on O(n) events in total.

#include "describe/history.h"
#include "estimators/tree_walker.h"

namespace tsgn {

// Whether to score a history that a block grew from `oldCount` events to `newCount`. True from 2 to
// 128 events, and then at each 2 to 3% of growth, which keeps the amortised cost per transaction
// constant. From 16,384 events, where scoring takes milliseconds, at each 6 to 12%.
bool isRescoreDue(size_t oldCount, size_t newCount);

// Returns the sum of the tree outputs for the flow features of `history`.
double scoreHistory(const Task& task, const TreeWalker& trees, const History& history,
                    Arena& arena);

}  // namespace tsgn
