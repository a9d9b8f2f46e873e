// Bottom-k neighbour sampling, with a segment tree of minimum hashes over the shared member list.
//
// Requires length > 0. Time: O(members), plus O(length * (length + log members)) per node, for any
// degree. Memory: O(members + nodes * length).

#include "neural/sequences.h"

#include <array>
#include <bit>
#include <limits>

#include "runtime/random.h"

namespace tsgn {
namespace {

// The hash of a node's inputs in the high 32 bits, and the node's index in the low 32 bits.
using SampleKey = u64;
constexpr SampleKey kNoSampleKey = std::numeric_limits<SampleKey>::max();

SampleKey computeSampleKey(const NodeInputs& inputs, u32 node, u32 seed) {
  u64 hash = seed;
  for (const u64 bits : std::bit_cast<std::array<u64, sizeof(inputs) / sizeof(u64)>>(inputs)) {
    hash = mixBits(hash + bits);
  }
  return (hash >> 32 << 32) | node;
}

// Inserts `key` into the ascending `minKeys` and drops the last key, unless `key` is a duplicate or
// exceeds all of them.
void insertSortedKey(span<SampleKey> minKeys, SampleKey key) {
  if (key >= minKeys.back()) return;
  size_t index = 0;
  for (const SampleKey other : minKeys) index += other < key ? 1 : 0;
  if (minKeys[index] == key) return;
  for (size_t i = minKeys.size() - 1; i > index; --i) minKeys[i] = minKeys[i - 1];
  minKeys[index] = key;
}

// A segment tree over the members' keys, in which each entry is the minimum of its two children.
class MinKeyTree {
 public:
  MinKeyTree(const PackedGraph& graph, u32 seed, Arena& arena)
      : leafCount_(graph.neighbors.members.size()),
        entries_(arena.allocate<SampleKey>(2 * leafCount_)) {
    for (size_t i = 0; i < leafCount_; ++i) {
      const u32 node = graph.neighbors.members[i];
      entries_[leafCount_ + i] = computeSampleKey(graph.inputs[node], node, seed);
    }
    for (size_t i = leafCount_; i-- > 1;) {
      entries_[i] = std::min(entries_[2 * i], entries_[(2 * i) + 1]);
    }
  }

  void collectRange(Range range, span<SampleKey> minKeys) const {
    size_t left = leafCount_ + range.begin;
    for (size_t right = leafCount_ + range.end; left < right; left /= 2, right /= 2) {
      if (left % 2 == 1) collectSubtree(left++, minKeys);
      if (right % 2 == 1) collectSubtree(--right, minKeys);
    }
  }

 private:
  void collectSubtree(size_t entry, span<SampleKey> minKeys) const {
    if (entries_[entry] >= minKeys.back()) return;
    if (entry >= leafCount_) {
      insertSortedKey(minKeys, entries_[entry]);
      return;
    }
    const size_t minChild = (2 * entry) + (entries_[2 * entry] == entries_[entry] ? 0 : 1);
    collectSubtree(minChild, minKeys);
    collectSubtree(minChild ^ 1, minKeys);
  }

  size_t leafCount_;
  span<SampleKey> entries_;
};

}  // namespace

span<const u32> sampleSequences(const PackedGraph& graph, u32 length, u32 seed, Arena& storage,
                                Arena& scratch) {
  const span<u32> rows = storage.allocateFilled<u32>(size_t{graph.nodeCount()} * length, kNone);
  const MinKeyTree tree(graph, seed, scratch);
  // One more key than there are slots for neighbours, since the node itself may be among them.
  const span<SampleKey> minKeys = scratch.allocate<SampleKey>(length);
  // Consecutive nodes often have the same hub's list, so cache the keys of the longest range.
  const span<SampleKey> cachedKeys = scratch.allocateFilled<SampleKey>(length, kNoSampleKey);
  Range cachedRange{0, 0};
  for (u32 node = 0; node < graph.nodeCount(); ++node) {
    const span<const Range> ranges = graph.neighbors.getRanges(node);
    const auto longest = std::ranges::max_element(ranges, {}, &Range::size);
    if (longest->begin != cachedRange.begin || longest->end != cachedRange.end) {
      cachedRange = *longest;
      std::ranges::fill(cachedKeys, kNoSampleKey);
      tree.collectRange(cachedRange, cachedKeys);
    }
    std::ranges::copy(cachedKeys, minKeys.begin());
    for (const Range& range : ranges) {
      if (&range != &*longest) tree.collectRange(range, minKeys);
    }
    const span<u32> row = rows.subspan(size_t{node} * length, length);
    size_t filledCount = 0;
    row[filledCount++] = node;
    for (const SampleKey key : minKeys) {
      const auto neighbor = static_cast<u32>(key);
      if (key != kNoSampleKey && neighbor != node && filledCount < length)
        row[filledCount++] = neighbor;
    }
  }
  return rows;
}

}  // namespace tsgn
