// Builds the tables of the skip-gram objective: tokens are assigned to blocks round-robin by count,
// and each block gets an alias table over count^0.75 (negative sampling) or a Huffman tree
// (hierarchical softmax).
//
// Requires counts in [1, 1e12). Time: O(tokens * log tokens). Memory: O(tokens) for negative
// sampling, and the total code length for hierarchical softmax.

#include "embed/objective.h"

#include <cmath>

namespace tsgn {
namespace {

// The leaves come first, then the internal nodes in order of creation. The last node is the root.
struct HuffmanTree {
  std::vector<u32> parent;
  std::vector<bool> isRight;
};

// `tokens` must be sorted by ascending count, which allows the linear two-queue construction.
HuffmanTree buildHuffmanTree(span<const u32> tokens, span<const double> counts) {
  const auto leafCount = static_cast<u32>(tokens.size());
  std::vector<double> weights((2 * tokens.size()) - 1);
  HuffmanTree tree{std::vector<u32>(weights.size(), kNone), std::vector<bool>(weights.size())};
  for (u32 leaf = 0; leaf < leafCount; ++leaf) weights[leaf] = counts[tokens[leaf]];
  u32 nextLeaf = 0;
  u32 nextInternal = leafCount;
  for (u32 node = leafCount; node < weights.size(); ++node) {
    for (const bool isRight : {false, true}) {
      const bool takesLeaf = nextLeaf < leafCount &&
                             (nextInternal == node || weights[nextLeaf] <= weights[nextInternal]);
      const u32 child = takesLeaf ? nextLeaf++ : nextInternal++;
      weights[node] += weights[child];
      tree.parent[child] = node;
      tree.isRight[child] = isRight;
    }
  }
  return tree;
}

// Returns the encoded targets on the path from each token to its root. A block has one internal
// node fewer than tokens, so the internal nodes use the output rows of the block's tokens.
Groups<> buildHuffmanPaths(const Groups<>& blocks, span<const double> counts, Arena& arena) {
  std::vector<HuffmanTree> trees;
  trees.reserve(blocks.keyCount());
  for (u32 block = 0; block < blocks.keyCount(); ++block)
    trees.push_back(buildHuffmanTree(blocks.getValues(block), counts));
  return groupByKey(arena, counts.size(), [&](const auto& emit) {
    for (u32 block = 0; block < blocks.keyCount(); ++block) {
      const span<const u32> tokens = blocks.getValues(block);
      const auto& [parent, isRight] = trees[block];
      for (u32 leaf = 0; leaf < tokens.size(); ++leaf) {
        for (u32 node = leaf; parent[node] != kNone; node = parent[node]) {
          emit(tokens[leaf],
               SgdUpdateQueue::encodeTarget(tokens[parent[node] - tokens.size()], isRight[node]));
        }
      }
    }
  });
}

}  // namespace

SkipGramObjective::SkipGramObjective(span<const double> counts, u32 negativeCount, u32 blockCount)
    : negativeCount_(negativeCount), tokenBlocks_(counts.size()) {
  require(negativeCount <= SgdUpdateQueue::kMaxTargetCount, "negativeCount must be at most 96.");
  require(std::ranges::all_of(counts, [](double count) { return count >= 1 && count < 1e12; }),
          "Each token count must be at least 1 and below 1e12.");
  std::vector<u32> order(counts.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](u32 token) { return counts[token]; });
  for (u32 rank = 0; rank < order.size(); ++rank)
    tokenBlocks_[order[rank]] = static_cast<u8>(rank % blockCount);
  const Groups<> blocks = groupByKey(arena_, blockCount, [&](const auto& emit) {
    for (const u32 token : order) emit(tokenBlocks_[token], token);
  });
  if (!usesNegativeSampling()) {
    huffmanPaths_ = buildHuffmanPaths(blocks, counts, arena_);
    return;
  }
  std::vector<u32> blockIndices;
  std::vector<double> blockWeights;
  for (u32 block = 0; block < blockCount; ++block) {
    std::vector<double> weights;
    // count^0.75 by square roots, which unlike std::pow round identically on every platform.
    for (const u32 token : blocks.getValues(block))
      weights.push_back(std::sqrt(counts[token] * std::sqrt(counts[token])));
    blockIndices.push_back(block);
    blockWeights.push_back(std::accumulate(weights.begin(), weights.end(), 0.0));
    noiseTables_.emplace_back(blocks.getValues(block), std::move(weights));
  }
  noiseBlockTable_.emplace(blockIndices, blockWeights);
}

}  // namespace tsgn
