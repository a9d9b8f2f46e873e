#pragma once

#include <string>
#include <vector>

#include "describe/event_selection.h"

namespace tsgn {

// Returns the account feature names in column order: the flow features, then those of contracts,
// failures, internal transfers, nonces and tokens. docs/definitions.md defines them.
const std::vector<std::string>& getAccountFeatureNames();

// Writes the account features to `values`, which must have one element per feature name.
void describeAccount(const Task& task, const SelectedEvents& selected, Arena& arena,
                     span<double> values);

}  // namespace tsgn
