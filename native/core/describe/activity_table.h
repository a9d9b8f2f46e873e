#pragma once

#include "describe/activity_views.h"
#include "describe/assessment.h"

namespace tsgn {

struct ActivityTable {
  Buffer<double> values;           // row-major
  Buffer<Assessment> assessments;  // one per row
};

// Returns one row of `featureSet` for each graph's target.
ActivityTable describeTargets(Task& task, const GraphSet& set, span<const std::string> targets,
                              FeatureSet featureSet);

// The target's rows for each graph, and the arenas that own them.
struct Activities {
  std::vector<Activity> byGraph;
  std::vector<Arena> storage;
};

struct ViewTable {
  Buffer<double> values;       // row-major account features
  Buffer<ViewWeight> weights;  // one per row; 0 for a view with too few events to score
  Buffer<u32> firstRows;       // first row of each graph, then the row count
  Activities activities;
};

// Returns the training rows of each graph's target: its calibration views, and those of its other
// views that have enough events to score.
ViewTable describeTargetViews(Task& task, const GraphSet& set, span<const std::string> targets);

}  // namespace tsgn
