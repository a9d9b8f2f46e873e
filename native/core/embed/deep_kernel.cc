// Deep Graph Kernels (Yanardag and Vishwanathan, 2015): skip-gram treats the Weisfeiler-Lehman
// labels of a graph as a sentence, and the graph's vector is the sum of their token vectors.
//
// Requires window > 0. Training time: O(epochs * label occurrences * window * targets per pair *
// dimensions). Memory: O(terms + tokens * dimensions).

#include "embed/deep_kernel.h"

#include "embed/sentences.h"
#include "runtime/thread_pool.h"

namespace tsgn {

TokenVectors fitDeepKernel(Task& task, span<const Document> documents,
                           Vocabulary::Thresholds thresholds, u32 window,
                           const SkipGramOptions& options) {
  Vocabulary vocabulary = Vocabulary::fromDocuments(task, documents, thresholds);
  const std::vector<Vocabulary::Bag> bags = vocabulary.createBags(task, documents);
  const std::vector<float> keepProbabilities =
      computeKeepProbabilities(vocabulary.counts(), options.subsample);
  const auto estimatePairCount = [&](u32 graph) {
    return estimateRetainedCount(bags[graph], keepProbabilities) * (window + 1);
  };
  const auto appendPairs = [&](Range graphs, Random& random, std::vector<TrainingPair>& pairs) {
    std::vector<u32> sentence;
    for (u32 graph = graphs.begin; graph < graphs.end; ++graph) {
      sentence.clear();
      for (const auto [token, count] : bags[graph]) sentence.insert(sentence.end(), count, token);
      appendWindowPairs(sentence, keepProbabilities, window, random, pairs);
    }
  };
  SkipGramModel trained =
      trainSkipGram(task,
                    {keepProbabilities.size(), vocabulary.counts(), static_cast<u32>(bags.size()),
                     estimatePairCount, appendPairs},
                    options);
  return {std::move(vocabulary), std::move(trained.inputs)};
}

VectorTable sumTokenVectors(Task& task, const TokenVectors& model, span<const Document> documents) {
  VectorTable sums(documents.size(), model.vectors.dimensions());
  parallelForBlocks(task, documents.size(), 64, [&](size_t begin, size_t end) {
    for (size_t graph = begin; graph < end; ++graph) {
      const span<float> sum = sums.row(graph);
      for (const auto [token, count] : model.vocabulary.createBag(documents[graph])) {
        const span<const float> vector = model.vectors.row(token);
        for (size_t i = 0; i < sum.size(); ++i) sum[i] += static_cast<float>(count) * vector[i];
      }
    }
  });
  return sums;
}

}  // namespace tsgn
