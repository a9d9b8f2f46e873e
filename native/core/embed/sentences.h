#pragma once

// The preprocessing of word2vec: subsampling of frequent tokens, and context windows of random
// size.
//
// Requires window > 0. A sentence takes O(length * window) time and gives as many pairs.

#include <cmath>
#include <numeric>

#include "embed/skip_gram.h"
#include "embed/vocabulary.h"

namespace tsgn {

// Returns, for each token, the probability that subsampling retains one of its occurrences.
inline std::vector<float> computeKeepProbabilities(span<const double> counts, double subsample) {
  const double threshold = subsample * std::accumulate(counts.begin(), counts.end(), 0.0);
  std::vector<float> probabilities(counts.size(), 1);
  for (size_t token = 0; threshold > 0 && token < counts.size(); ++token) {
    const double ratio = threshold / counts[token];
    probabilities[token] = static_cast<float>(std::min(1.0, std::sqrt(ratio) + ratio));
  }
  return probabilities;
}

// Returns the expected number of occurrences in `bag` that subsampling retains.
inline double estimateRetainedCount(const Vocabulary::Bag& bag,
                                    span<const float> keepProbabilities) {
  double retainedCount = 0;
  for (const auto [token, count] : bag)
    retainedCount += static_cast<double>(keepProbabilities[token]) * count;
  return retainedCount;
}

// Subsamples `sentence` in place, and pairs each retained token with those within a random radius
// of 1 to `window`.
inline void appendWindowPairs(span<u32> sentence, span<const float> keepProbabilities, u32 window,
                              Random& random, std::vector<TrainingPair>& pairs) {
  size_t retainedCount = 0;
  for (const u32 token : sentence) {
    sentence[retainedCount] = token;
    retainedCount += random.nextDouble() < keepProbabilities[token] ? 1 : 0;
  }
  for (size_t center = 0; center < retainedCount; ++center) {
    const size_t radius = 1 + random.nextBelow(window);
    for (size_t context = center - std::min(center, radius); context < center; ++context)
      pairs.push_back({sentence[center], sentence[context]});
    for (size_t context = center + 1; context < std::min(retainedCount, center + radius + 1);
         ++context)
      pairs.push_back({sentence[center], sentence[context]});
  }
}

}  // namespace tsgn
