#pragma once

#include <optional>

#include "embed/alias_table.h"
#include "embed/sgd_update_queue.h"
#include "runtime/grouping.h"

namespace tsgn {

// Converts an (input, token) pair into labeled targets for logistic regression. Tokens are
// partitioned into blocks, and each update touches one block, so that each thread can own a block.
//
// With negative sampling, a pair gives two updates: one for its token, and one for noise tokens
// from a block that is drawn in proportion to its noise probability. The expected gradient equals
// that of word2vec. Hierarchical softmax has one Huffman tree per block, and so predicts a token
// within its block.
class SkipGramObjective {
 public:
  // A `negativeCount` of 0 selects hierarchical softmax. Requires blockCount <= counts.size().
  SkipGramObjective(span<const double> counts, u32 negativeCount, u32 blockCount);

  [[nodiscard]] bool usesNegativeSampling() const { return negativeCount_ > 0; }
  [[nodiscard]] u32 getBlock(u32 token) const { return tokenBlocks_[token]; }
  u32 drawNoiseBlock(Random& random) const { return noiseBlockTable_->draw(random); }

  // Enqueues the update that makes `input` predict `token`.
  void enqueueToken(u32 input, u32 token, SgdUpdateQueue& queue) const {
    if (usesNegativeSampling()) {
      queue.addTarget(SgdUpdateQueue::encodeTarget(token, true));
    } else {
      for (const u32 target : huffmanPaths_.getValues(token)) queue.addTarget(target);
    }
    queue.finishUpdate(input);
  }

  // Enqueues the update for the negative samples of a pair, which are drawn from `block`. Samples
  // equal to `token` are skipped.
  void enqueueNoise(u32 input, u32 token, u32 block, Random& random, SgdUpdateQueue& queue) const {
    for (u32 i = 0; i < negativeCount_; ++i) {
      const u32 noise = noiseTables_[block].draw(random);
      if (noise != token) queue.addTarget(SgdUpdateQueue::encodeTarget(noise, false));
    }
    queue.finishUpdate(input);
  }

 private:
  u32 negativeCount_;
  Arena arena_;
  std::vector<u8> tokenBlocks_;
  std::optional<AliasTable> noiseBlockTable_;
  std::vector<AliasTable> noiseTables_;  // one per block
  Groups<> huffmanPaths_;                // the encoded targets of each token
};

}  // namespace tsgn
