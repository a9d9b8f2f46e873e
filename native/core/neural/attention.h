#pragma once

#include <vector>

#include "runtime/constants.h"
#include "runtime/types.h"

namespace tsgn {

// The sampled neighbours in the input format of an exported U2GNN. Standard ONNX operators are slow
// on two small matrix products per node, and consecutive nodes sample mostly the same neighbours,
// so a group of nodes attends to one list of keys through a mask. kNone marks an unused slot.
class AttentionGroups {
 public:
  AttentionGroups(u32 sequenceLength, size_t nodeCount);

  // `sequences` has a row for each node of the next graph. No group spans two graphs.
  void appendGraph(span<const u32> sequences);

  std::vector<u32> queries;  // kAttentionQueryCount for each group
  std::vector<u32> keys;     // kAttentionQueryCount + 2 * (sequenceLength - 1) for each group
  // For each query and key of a group: 0 if the key is in the query's sequence, else -1e9.
  std::vector<float> mask;
  std::vector<u32> queryIndices;  // the index of each node in `queries`

 private:
  void startGroup();
  void appendNode(span<const u32> sequence, size_t firstNode);

  u32 sequenceLength_;
  u32 keyCount_;
  std::vector<size_t> keyIndices_;  // the latest index of each node in `keys`
  size_t firstKey_ = 0;
  size_t nextKey_ = 0;
  size_t nextQuery_ = 0;
};

}  // namespace tsgn
