#pragma once

#include <string>
#include <vector>

#include "describe/completeness.h"

namespace tsgn {

// The inputs of a flow model.
enum class FeatureSet : u8 {
  // The flow features of successful ether transfers above kDust. Model files that store no feature
  // set use it.
  Flow,
  // The account features of the events that selectEvents keeps.
  Account,
};

const std::vector<std::string>& getFeatureNames(FeatureSet featureSet);
// Returns the feature set of trees that were loaded for rows of `featureCount` columns.
FeatureSet findFeatureSet(size_t featureCount);

// An account with fewer counted events gets no score.
inline constexpr u32 kMinScoredEventCount = 2;

// A column or a table that the input lacks, and on which the verdict depends.
enum class MissingInput : u8 {
  None,
  CallData,      // the account is scored as a contract, because zero-value rows count as calls
  Transactions,  // it has only token transfers, so none of them counts
  Creation,      // it receives calls, which do not count
};

// What a verdict needs besides the features.
struct Assessment {
  u32 eventCount;    // the rows that count
  u32 ignoredCount;  // transfers of ether that are too small to count, or that form round trips
  HistoryStatus history;
  MissingInput missingInput;

  [[nodiscard]] bool isScorable() const {
    return history.isLongEnough && eventCount >= kMinScoredEventCount;
  }
};

// Returns the events that `featureSet` is computed from. Event::row indexes the result's transfers.
SelectedEvents selectCountedEvents(FeatureSet featureSet, const Activity& activity, Arena& arena);

// Writes the features of `activity` to `values`, which must have one element per feature name.
Assessment assessActivity(const Task& task, FeatureSet featureSet, const Activity& activity,
                          Arena& arena, span<double> values);

// Returns the same assessment, but writes `values` only if the account is scorable.
Assessment describeIfScorable(const Task& task, FeatureSet featureSet, const Activity& activity,
                              Arena& arena, span<double> values);

}  // namespace tsgn
