#pragma once

#include <functional>
#include <vector>

#include "embed/objective.h"
#include "runtime/task.h"

namespace tsgn {

struct SkipGramOptions {
  u32 dimensions;
  u32 epochCount;
  u32 negativeCount;  // 0 for hierarchical softmax
  double learningRate;
  double subsample;  // the corpus frequency above which tokens are subsampled; 0 disables it
  u64 seed;
  double maxBytes;  // the memory limit for the input and output vectors

  // Decays linearly from `learningRate` to at most 1e-4 as `progress` goes from 0 to 1.
  [[nodiscard]] float computeLearningRate(double progress) const {
    return static_cast<float>(learningRate -
                              (progress * (learningRate - std::min(learningRate, 1e-4))));
  }
};

// An input (a token or a document), and the token that it is trained to predict.
struct TrainingPair {
  u32 input;
  u32 token;
};

// A source of training pairs. Pairs are generated on demand, so their total may exceed memory.
struct Corpus {
  size_t inputCount;
  span<const double> tokenCounts;
  u32 sentenceCount;
  // Returns the approximate number of pairs that `sentence` gives.
  std::function<double(u32 sentence)> estimatePairCount;
  // Appends the pairs of `sentences` to `pairs`. Must be thread-safe.
  std::function<void(Range sentences, Random& random, std::vector<TrainingPair>& pairs)>
      appendPairs;
};

struct SkipGramModel {
  VectorTable inputs;
  VectorTable outputs;
};

// Trains the vectors of `model` in place. The result does not depend on the thread count. Throws
// INVALID_ARGUMENT if training diverges.
void trainSkipGram(Task& task, const Corpus& corpus, const SkipGramOptions& options,
                   const SkipGramModel& model);

// Trains a new model from the initialization of word2vec: small random inputs and zero outputs.
SkipGramModel trainSkipGram(Task& task, const Corpus& corpus, const SkipGramOptions& options);

// Throws LIMIT_EXCEEDED if `rowCount` vectors exceed options.maxBytes, or rowCount >= 2^31.
void checkVectorMemory(size_t rowCount, const SkipGramOptions& options);

}  // namespace tsgn
