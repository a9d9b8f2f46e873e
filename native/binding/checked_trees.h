#pragma once

#include <mutex>
#include <optional>

#include "estimators/ranked_trees.h"
#include "estimators/tree_shap.h"
#include "estimators/tree_walker.h"

namespace tsgn::binding {

// The object behind a handle of trees. The trees must have passed Trees::validate.
class CheckedTrees {
 public:
  CheckedTrees(Trees trees, size_t width)
      : trees_(std::move(trees)), width_(width), walker_(trees_) {}

  // Returns the walker for rows of `width` features. Throws INVALID_ARGUMENT for any width but that
  // of the training rows.
  [[nodiscard]] const TreeWalker& getWalker(size_t width) const {
    checkMatrixWidth(width, width_);
    return walker_;
  }

  [[nodiscard]] size_t getWidth() const { return width_; }

  // Returns the TreeSHAP tables, which the first call builds. Thread-safe.
  [[nodiscard]] const TreeShap& getTreeShap() const {
    const std::lock_guard lock(mutex_);
    return treeShap_ ? *treeShap_ : treeShap_.emplace(trees_, width_);
  }

  // Returns the layout for many rows, which the first call builds, or null if the trees are too
  // large for it. Thread-safe.
  [[nodiscard]] const RankedTrees* findRankedTrees() const {
    std::call_once(rankingFlag_, [&] { rankedTrees_ = RankedTrees::create(trees_, width_); });
    return rankedTrees_ ? &*rankedTrees_ : nullptr;
  }

  // Estimates the memory use, for the garbage collector's external memory accounting.
  [[nodiscard]] size_t estimateBytes() const { return trees_.left.size() * 72; }

 private:
  Trees trees_;
  size_t width_;
  TreeWalker walker_;
  mutable std::mutex mutex_;
  mutable std::optional<TreeShap> treeShap_;
  mutable std::once_flag rankingFlag_;
  mutable std::optional<RankedTrees> rankedTrees_;
};

}  // namespace tsgn::binding
