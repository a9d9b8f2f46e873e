#pragma once

#include "estimators/binning.h"
#include "estimators/split.h"
#include "estimators/trees.h"

namespace tsgn {

struct Leaf {
  u32 node = 0;
  u32 depth = 0;
  u32 rowCount = 0;
  Totals totals;
  Split split = {};  // split.feature is kNone if the leaf has no valid split
};

// kNone means no limit.
struct TreeLimits {
  u32 maxLeafCount = kNone;
  u32 maxDepth = kNone;
};

// Tracks the training rows of each leaf of one tree, and chooses the splits.
class Splitter {
 public:
  virtual ~Splitter() = default;

  // Sets `split` in each of `leaves`: the root if `parent` is kNone, else the children of `parent`.
  virtual void findSplits(u32 parent, span<Leaf> leaves) = 0;
  // Divides the rows of `leaf` between the nodes `left` and `left + 1` by `leaf.split`, and returns
  // the row count of `left`.
  virtual u32 partitionRows(const Leaf& leaf, u32 left) = 0;
};

// Grows one tree from `root`, which must be node 0. Nodes are numbered in order of creation.
Trees growTree(Task& task, span<const BinnedColumn> columns, Leaf root, TreeLimits limits,
               Regularization regularization, Splitter& splitter);

}  // namespace tsgn
