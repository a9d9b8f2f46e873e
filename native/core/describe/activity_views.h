#pragma once

#include "describe/activity.h"

namespace tsgn {

// A view's training weight for each class label of its account.
struct ViewWeight {
  double ordinary;
  double phishing;
};

// A partial, masked or perturbed copy of an account's rows, as it might be observed when scoring.
struct ActivityView {
  Activity activity;
  ViewWeight weight;
};

inline constexpr size_t kCalibrationViewCount = 3;

// Returns the views that an account is trained on, allocated in `arena`. The first three always
// exist, and their held-out scores calibrate the thresholds, in the order of CalibrationGroup: all
// rows, their ether-only form, and a fragment. The others are prefixes, suffixes, a rescaled copy
// and padded copies, each with a random subset of the optional inputs. The views do not depend on
// absolute dates.
span<const ActivityView> createActivityViews(const Activity& activity, Arena& arena);

}  // namespace tsgn
