#include <cmath>
#include <numeric>

#include "embed/deep_kernel.h"
#include "embed/graph2vec.h"
#include "embed/walk_vectors.h"
#include "extract/assemble.h"
#include "extract/merge_graphs.h"
#include "extract/neighborhoods.h"
#include "harness.h"

namespace tsgn::test {
namespace {

using ReferenceRows = std::vector<std::vector<double>>;

ReferenceRows randomizeTable(const VectorTable& table, Random& random) {
  ReferenceRows rows;
  for (size_t i = 0; i < table.rowCount(); ++i) {
    for (float& value : table.row(i)) value = static_cast<float>((random.nextDouble() - 0.5) / 2);
    rows.emplace_back(table.row(i).begin(), table.row(i).end());
  }
  return rows;
}

// The SGD step of word2vec for one target, without vectorization or a sigmoid table.
void applyReferenceStep(std::vector<double>& input, std::vector<double>& output, bool label,
                        std::vector<double>& inputDelta) {
  const double logit = std::inner_product(input.begin(), input.end(), output.begin(), 0.0);
  const double gradient = 0.05 * ((label ? 1 : 0) - (1 / (1 + std::exp(-logit))));
  for (size_t i = 0; i < input.size(); ++i) {
    inputDelta[i] += gradient * output[i];
    output[i] += gradient * input[i];
  }
}

TEST(queuedUpdatesMatchReferenceSgd) {
  for (const size_t dimensions : {1, 10, 40, 64, 128}) {
    Random random(dimensions);
    const VectorTable inputs(5, dimensions);
    const VectorTable outputs(12, dimensions);
    ReferenceRows expectedInputs = randomizeTable(inputs, random);
    ReferenceRows expectedOutputs = randomizeTable(outputs, random);
    SgdUpdateQueue queue(inputs, outputs, SgdUpdateQueue::OutputMode::Trainable, 0.05F);
    for (int update = 0; update < 300; ++update) {
      const u32 input = random.nextBelow(5);
      std::vector<double> inputDelta(dimensions);
      for (u32 output = random.nextBelow(12); output < 12; output += 1 + random.nextBelow(4)) {
        const bool label = (input + output) % 3 == 0;
        queue.addTarget(SgdUpdateQueue::encodeTarget(output, label));
        applyReferenceStep(expectedInputs[input], expectedOutputs[output], label, inputDelta);
      }
      queue.finishUpdate(input);
      std::ranges::transform(expectedInputs[input], inputDelta, expectedInputs[input].begin(),
                             std::plus{});
    }
    queue.flush();
    // The tolerance covers the error of the sigmoid table.
    const auto isNear = [](float a, double b) { return std::abs(a - b) < 0.005; };
    for (size_t i = 0; i < 5; ++i)
      check(std::ranges::equal(inputs.row(i), expectedInputs[i], isNear));
    for (size_t i = 0; i < 12; ++i)
      check(std::ranges::equal(outputs.row(i), expectedOutputs[i], isNear));
  }
}

TEST(aliasTableDrawsInProportionToWeights) {
  const std::vector<u32> values{0, 1, 2, 3, 4};
  const std::vector<double> weights{1, 0.01, 30, 4, 4.99};
  const AliasTable table(values, weights);
  Random random(1);
  std::vector<double> drawCounts(values.size());
  for (int draw = 0; draw < 40'000; ++draw) ++drawCounts[table.draw(random)];
  for (const u32 value : values)
    check(std::abs(drawCounts[value] - (1000 * weights[value])) <
          4 * std::sqrt(1000 * weights[value]));
}

// Levy and Goldberg (2014): at the optimum, a pair's logit is ln(pair count / noise count).
TEST(negativeSamplingAcrossBlocksReachesTheKnownOptimum) {
  constexpr u32 kSize = 16;
  const auto getPairCount = [](u32 input, u32 token) {
    return (1 + ((input + token) % 3)) * (1 + (token % 2));
  };
  std::vector<double> counts(kSize);
  std::vector<TrainingPair> allPairs;
  for (u32 cell = 0; cell < kSize * kSize; ++cell) {
    allPairs.insert(allPairs.end(), getPairCount(cell / kSize, cell % kSize),
                    {cell / kSize, cell % kSize});
    counts[cell % kSize] += getPairCount(cell / kSize, cell % kSize);
  }
  const auto appendPairs = [&](Range, Random& random, std::vector<TrainingPair>& pairs) {
    for (size_t i = 0; i < allPairs.size(); ++i)
      pairs.push_back(allPairs[random.nextBelow(static_cast<u32>(allPairs.size()))]);
  };
  Task task(2);
  const SkipGramModel model =
      trainSkipGram(task, {kSize, counts, 1, [](u32) { return 1.0; }, appendPairs},
                    {16, 150, 2, 0.05, 0, 1, 1e9});
  double noiseTotal = 0;
  for (const double count : counts) noiseTotal += std::pow(count, 0.75);
  double error = 0;
  for (u32 cell = 0; cell < kSize * kSize; ++cell) {
    const u32 input = cell / kSize;
    const u32 token = cell % kSize;
    double otherCount = 0;
    for (u32 other = 0; other < kSize; ++other)
      otherCount += other == token ? 0 : getPairCount(input, other);
    const double noise = 2 * otherCount * std::pow(counts[token], 0.75) / noiseTotal;
    const span<const float> vector = model.inputs.row(input);
    const double logit =
        std::inner_product(vector.begin(), vector.end(), model.outputs.row(token).begin(), 0.0);
    error += std::abs(logit - std::log(getPairCount(input, token) / noise));
  }
  check(error / (kSize * kSize) < 0.08);
}

TEST(graph2VecInTheTokenSubspaceMatchesFullDimensions) {
  Task task(2);
  Random random(1);
  std::vector<Document> documents(30);
  for (Document& document : documents) {
    for (u64 label = 1 + random.nextBelow(4); label < 40; label += 1 + random.nextBelow(9))
      document.push_back(Term::create(label, 1 + random.nextBelow(3)));
  }
  const SkipGramOptions options{100, 20, 3, 0.1, 0, 1, 1e9};
  auto [model, coordinates] = fitGraph2Vec(task, documents, {1, 1}, options);
  check(model.vectors.dimensions() == 64 &&
        expandCoordinates(task, std::move(coordinates), 100).dimensions() == 100);
  // Zero-padding the coordinates to 100 dimensions gives a rotation of the expanded vectors.
  TokenVectors fullModel{
      Vocabulary({model.vocabulary.terms().begin(), model.vocabulary.terms().end()}),
      {model.vectors.rowCount(), 100}};
  for (size_t i = 0; i < fullModel.vectors.rowCount(); ++i)
    std::ranges::copy(model.vectors.row(i), fullModel.vectors.row(i).begin());
  const VectorTable actual = inferGraph2Vec(task, model, documents, options);
  const VectorTable expected = inferGraph2Vec(task, fullModel, documents, options);
  const auto dotTableRows = [](const VectorTable& table, size_t a, size_t b) {
    return std::inner_product(table.row(a).begin(), table.row(a).end(), table.row(b).begin(), 0.0);
  };
  for (size_t i = 0; i < documents.size(); ++i) {
    check(dotTableRows(expected, i, i) > 0.1 &&
          std::abs(dotTableRows(actual, i, i / 2) - dotTableRows(expected, i, i / 2)) < 0.02);
  }
}

TEST(embeddingsAreIndependentOfThreadCount) {
  const auto computeEmbeddings = [](unsigned threadCount) {
    Task task(threadCount);
    const auto ledger = createRandomLedger(1, 900, 300);
    const Neighborhoods index(task, ledger, listAccounts(task, *ledger, {}), {Form::Net});
    std::vector<u32> graphIndices(index.size());
    std::iota(graphIndices.begin(), graphIndices.end(), 0U);
    GraphSet set = index.extractGraphs(task, graphIndices);
    set.graphs.emplace_back();
    std::vector<float> values;
    const auto appendTable = [&](const VectorTable& table) {
      const Buffer<float> elements = table.toBuffer();
      values.insert(values.end(), elements.view().begin(), elements.view().end());
    };
    const SkipGramOptions negativeSampling{20, 2, 3, 0.025, 1e-3, 1, 1e9};
    const SkipGramOptions hierarchicalSoftmax{20, 1, 0, 0.025, 1e-3, 1, 1e9};
    const auto documents =
        createWlDocuments(task, set, {.variant = Variant::Multiple, .linksEqualTimes = true}, 2);
    appendTable(inferGraph2Vec(task, fitGraph2Vec(task, documents, {2, 1}, negativeSampling).first,
                               documents, negativeSampling));
    appendTable(sumTokenVectors(
        task, fitDeepKernel(task, documents, {1, 1}, 2, hierarchicalSoftmax), documents));
    const GraphSet network = mergeGraphs(task, set);
    for (const WalkKind kind : {WalkKind::Undirected, WalkKind::Trans2Vec, WalkKind::Tedge}) {
      appendTable(embedAddresses(task, network.graphs[0], {{kind, 0.5, 0.5, 2, 0.5}, 2, 6, 1}, 2,
                                 hierarchicalSoftmax));
    }
    return values;
  };
  check(computeEmbeddings(1) == computeEmbeddings(4));
}

}  // namespace
}  // namespace tsgn::test
