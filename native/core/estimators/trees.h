#pragma once

#include "estimators/matrix.h"
#include "runtime/task.h"

namespace tsgn {

// Decision trees as flat arrays, as a model file stores them. All but `roots` are indexed by node.
struct Trees {
  std::vector<u32> roots;
  std::vector<u32> feature;
  // The child for values <= the threshold; the other child is `left + 1`. 0 for a leaf.
  std::vector<u32> left;
  // The threshold of an internal node, or the output of a leaf.
  std::vector<double> value;
  // The number of training rows that reached the node. Only TreeShap needs it; it may be empty.
  std::vector<u32> cover;

  void append(const Trees& other);

  // Returns the sorted distinct thresholds of each feature. The trees must be valid.
  [[nodiscard]] std::vector<std::vector<double>> listThresholds(size_t featureCount) const;

  // Throws INVALID_MODEL for inconsistent lengths, an index out of bounds, a non-finite value, a
  // cover of 0, a cycle, or a node with two parents. O(nodes).
  void validate(size_t featureCount) const;
};

}  // namespace tsgn
