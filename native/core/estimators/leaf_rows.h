#pragma once

#include "runtime/large_vector.h"
#include "runtime/task.h"

namespace tsgn {

// The rows of each leaf of a tree with few leaves, as bit masks.
class LeafRows {
 public:
  LeafRows(Task& task, size_t rowCount, size_t maxLeafCount);

  // Starts a tree whose root has the rows for which `flags` is 1. The other flags must be 0.
  void startTree(const u8* flags);
  // Gives node `left` the rows of `parent` whose bin is <= `lastLowerBin`, and node `left + 1` the
  // others. Returns the row count of `left`, which must be the lowest unused node.
  u32 partition(u32 parent, u32 left, const u8* bins, u8 lastLowerBin);
  // Returns the rows of leaf `node` in ascending order. They are valid until the next call.
  span<const u32> listRows(u32 node);

 private:
  [[nodiscard]] size_t countBlocks() const;
  [[nodiscard]] span<u64> getMasks(size_t slot, size_t block);
  [[nodiscard]] span<u32> getCounts(size_t slot);

  Task& task_;
  size_t rowCount_;
  size_t maskCount_;         // per slot
  LargeVector<u64> masks_;   // indexed by [slot][row / 64]
  std::vector<u32> counts_;  // of the set bits, indexed by [slot][block]
  std::vector<size_t> nodeSlots_;
  Buffer<u32> rows_;
};

}  // namespace tsgn
