// Greedy grouping for masked attention: consecutive nodes join a group until its query slots or key
// slots are full.
//
// Requires each sequence to start with its own node. Time and memory:
// O(groups * 16 * keys per group), with at most one group per node.

#include "neural/attention.h"

#include <algorithm>

namespace tsgn {

AttentionGroups::AttentionGroups(u32 sequenceLength, size_t nodeCount)
    : sequenceLength_(sequenceLength),
      keyCount_(kAttentionQueryCount + (2 * (sequenceLength - 1))),
      keyIndices_(nodeCount, kNone) {}

void AttentionGroups::appendGraph(span<const u32> sequences) {
  const size_t firstNode = queryIndices.size();
  startGroup();
  for (size_t start = 0; start < sequences.size(); start += sequenceLength_) {
    const span<const u32> row = sequences.subspan(start, sequenceLength_);
    appendNode({row.begin(), std::ranges::find(row, kNone)}, firstNode);
  }
}

void AttentionGroups::startGroup() {
  constexpr float kMasked = -1e9F;
  firstKey_ = nextKey_ = keys.size();
  nextQuery_ = queries.size();
  queries.resize(queries.size() + kAttentionQueryCount, kNone);
  keys.resize(keys.size() + keyCount_, kNone);
  mask.resize(queries.size() * keyCount_, kMasked);
}

void AttentionGroups::appendNode(span<const u32> sequence, size_t firstNode) {
  const auto isNew = [&](u32 node) {
    const size_t index = keyIndices_[firstNode + node];
    return index == kNone || index < firstKey_;
  };
  const auto newCount = static_cast<size_t>(std::ranges::count_if(sequence, isNew));
  if (nextQuery_ == queries.size() || nextKey_ + newCount > keys.size()) startGroup();
  for (const u32 node : sequence) {
    if (isNew(node)) {
      keyIndices_[firstNode + node] = nextKey_;
      keys[nextKey_++] = static_cast<u32>(firstNode + node);
    }
    mask[(nextQuery_ * keyCount_) + keyIndices_[firstNode + node] - firstKey_] = 0;
  }
  queries[nextQuery_] = static_cast<u32>(firstNode + sequence.front());
  queryIndices.push_back(static_cast<u32>(nextQuery_++));
}

}  // namespace tsgn
