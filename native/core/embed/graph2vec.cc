// graph2vec (Narayanan et al., 2017): each graph's vector is trained to predict its
// Weisfeiler-Lehman labels. An SGD step only adds multiples of vectors to other vectors, so if the
// graph vectors start at zero, all vectors stay in the span of the initial token vectors. With
// fewer tokens than dimensions, training runs on coordinates in that subspace, and the model stores
// those.
//
// Requires negative sampling. With width = min(dimensions, tokens), time is
// O(epochs * retained occurrences * negatives * width), and memory
// O(tokens * width + graphs * dimensions).

#include "embed/graph2vec.h"

#include <numbers>

#include "embed/sentences.h"
#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// Appends the subsampled tokens of `bag` as pairs, in random order. One draw per distinct token
// replaces a draw per occurrence, so the cost is proportional to the retained occurrences.
void appendBagPairs(u32 graph, const Vocabulary::Bag& bag, span<const float> keepProbabilities,
                    Random& random, std::vector<TrainingPair>& pairs) {
  const size_t first = pairs.size();
  for (const auto [token, count] : bag) {
    const auto copyCount = static_cast<u64>(
        (static_cast<double>(keepProbabilities[token]) * count) + random.nextDouble());
    for (u64 copy = 0; copy < copyCount; ++copy) {
      pairs.push_back({graph, token});
      std::swap(pairs.back(),
                pairs[first + random.nextBelow(static_cast<u32>(pairs.size() - first))]);
    }
  }
}

// Graph vectors start at zero. Each token starts on its own axis, with the expected norm of a
// random word2vec vector.
SkipGramModel initializeSubspaceModel(size_t graphCount, size_t tokenCount, size_t width,
                                      const SkipGramOptions& options) {
  SkipGramModel model{{graphCount, width}, {tokenCount, width}};
  for (size_t token = 0; token < tokenCount; ++token) {
    model.outputs.row(token)[token] = static_cast<float>(1 / std::sqrt(3.0 * options.dimensions));
  }
  return model;
}

}  // namespace

// The subspace axes are DCT-IV basis vectors, which are orthonormal.
VectorTable expandCoordinates(Task& task, VectorTable coordinates, size_t dimensions) {
  const size_t width = coordinates.dimensions();
  if (width == dimensions) return coordinates;
  require(width < dimensions, "coordinates must have at most `dimensions` columns.");
  const auto size = static_cast<double>(dimensions);
  std::vector<float> cosines(8 * dimensions);
  for (size_t i = 0; i < cosines.size(); ++i) {
    cosines[i] = static_cast<float>(
        std::sqrt(2 / size) * std::cos(std::numbers::pi * static_cast<double>(i) / (4 * size)));
  }
  const VectorTable axes(width, dimensions);
  for (size_t axis = 0; axis < width; ++axis) {
    const size_t frequency = (2 * (axis * dimensions / width)) + 1;
    for (size_t i = 0; i < dimensions; ++i)
      axes.row(axis)[i] = cosines[frequency * ((2 * i) + 1) % cosines.size()];
  }
  VectorTable vectors(coordinates.rowCount(), dimensions);
  parallelFor(task, vectors.rowCount(), [&](size_t row, unsigned) {
    runVectorized([&, sum = vectors.row(row)]() TSGN_INLINE {
      for (size_t axis = 0; axis < width; ++axis) {
        const float coordinate = coordinates.row(row)[axis];
        const span<const float> direction = axes.row(axis);
        for (size_t i = 0; i < sum.size(); ++i) sum[i] += coordinate * direction[i];
      }
    });
  });
  return vectors;
}

std::pair<TokenVectors, VectorTable> fitGraph2Vec(Task& task, span<const Document> documents,
                                                  Vocabulary::Thresholds thresholds,
                                                  const SkipGramOptions& options) {
  Vocabulary vocabulary = Vocabulary::fromDocuments(task, documents, thresholds);
  const std::vector<Vocabulary::Bag> bags = vocabulary.createBags(task, documents);
  const std::vector<float> keepProbabilities =
      computeKeepProbabilities(vocabulary.counts(), options.subsample);
  const auto estimatePairCount = [&](u32 graph) {
    return estimateRetainedCount(bags[graph], keepProbabilities);
  };
  const auto appendPairs = [&](Range graphs, Random& random, std::vector<TrainingPair>& pairs) {
    for (u32 graph = graphs.begin; graph < graphs.end; ++graph)
      appendBagPairs(graph, bags[graph], keepProbabilities, random, pairs);
  };
  const Corpus corpus{bags.size(), vocabulary.counts(), static_cast<u32>(bags.size()),
                      estimatePairCount, appendPairs};
  checkVectorMemory(bags.size() + keepProbabilities.size(), options);
  // SgdUpdateQueue is fastest for multiples of 64 dimensions.
  const size_t width = ((keepProbabilities.size() / 64) + 1) * 64;
  const bool usesSubspace = width < options.dimensions;
  SkipGramModel trained =
      usesSubspace ? initializeSubspaceModel(bags.size(), keepProbabilities.size(), width, options)
                   : trainSkipGram(task, corpus, options);
  if (usesSubspace) trainSkipGram(task, corpus, options, trained);
  return {TokenVectors{std::move(vocabulary), std::move(trained.outputs)},
          std::move(trained.inputs)};
}

VectorTable inferGraph2Vec(Task& task, const TokenVectors& model, span<const Document> documents,
                           const SkipGramOptions& options) {
  // Hierarchical softmax would need the per-block Huffman trees of training, which are not stored.
  require(options.negativeCount > 0, "graph2vec requires negativeCount > 0.");
  if (model.vectors.dimensions() > options.dimensions) {
    throw Error("INVALID_MODEL", "The model's token vectors must have at most " +
                                     std::to_string(options.dimensions) + " dimensions, received " +
                                     std::to_string(model.vectors.dimensions()) + ".");
  }
  VectorTable vectors(documents.size(), model.vectors.dimensions());
  if (model.vocabulary.counts().empty()) return {documents.size(), options.dimensions};
  const SkipGramObjective objective(model.vocabulary.counts(), options.negativeCount, 1);
  const std::vector<float> keepProbabilities =
      computeKeepProbabilities(model.vocabulary.counts(), options.subsample);
  task.addTotalWork(documents.size());
  parallelFor(task, documents.size(), [&](size_t graph, unsigned) {
    const Vocabulary::Bag bag = model.vocabulary.createBag(documents[graph]);
    Random random(0);
    SgdUpdateQueue queue(vectors, model.vectors, SgdUpdateQueue::OutputMode::Frozen, 0);
    std::vector<TrainingPair> pairs;
    for (u32 epoch = 0; epoch < options.epochCount; ++epoch) {
      queue.setLearningRate(
          options.computeLearningRate(static_cast<double>(epoch) / options.epochCount));
      pairs.clear();
      appendBagPairs(static_cast<u32>(graph), bag, keepProbabilities, random, pairs);
      for (const auto [input, token] : pairs) {
        task.checkCancelled();
        objective.enqueueToken(input, token, queue);
        objective.enqueueNoise(input, token, 0, random, queue);
      }
    }
    queue.flush();
    task.addCompletedWork(1);
  });
  return expandCoordinates(task, std::move(vectors), options.dimensions);
}

}  // namespace tsgn
