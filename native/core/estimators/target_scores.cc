// Bulk scoring: each thread describes accounts into one block of feature rows, and evaluates the
// trees whenever the block is full, so the rows stay in the cache and no table is stored.
//
// Requires one target per graph. Time: assessActivity and one prediction per target. Memory: one
// block per thread, plus the result.

#include "estimators/target_scores.h"

namespace tsgn {
namespace {

struct FeatureBlock {
  std::vector<double> rows;
  std::vector<size_t> graphIndices;  // one per filled row
  Arena scratch;
};

}  // namespace

TargetScores scoreTargets(Task& task, const GraphSet& set, span<const std::string> targets,
                          FeatureSet featureSet, const TreeWalker& walker,
                          const RankedTrees* rankedTrees) {
  require(targets.size() == set.graphs.size(), "targets must have one element per graph.");
  const size_t width = getFeatureNames(featureSet).size();
  TargetScores scores{Buffer<double>(targets.size()), Buffer<Assessment>(targets.size())};
  const auto flushBlock = [&](FeatureBlock& block) {
    const size_t rowCount = block.graphIndices.size();
    if (rankedTrees != nullptr && rowCount >= RankedTrees::kMinRowCount) {
      const auto sums = rankedTrees->sumOutputs(block.rows);
      for (size_t row = 0; row < rowCount; ++row) scores.sums[block.graphIndices[row]] = sums[row];
    } else {
      for (size_t row = 0; row < rowCount; ++row) {
        scores.sums[block.graphIndices[row]] =
            walker.sumOutputs(span(block.rows).subspan(row * width, width));
      }
    }
    block.graphIndices.clear();
  };

  std::vector<FeatureBlock> blocks(task.threadCount());
  forEachGraph(task, set, [&](size_t index, unsigned slot) {
    FeatureBlock& block = blocks[slot];
    block.rows.resize(RankedTrees::kBlockRowCount * width);
    block.scratch.reset();
    const Activity activity = buildActivity(set.graphs[index], targets[index], block.scratch);
    const span<double> row = span(block.rows).subspan(block.graphIndices.size() * width, width);
    scores.assessments[index] = describeIfScorable(task, featureSet, activity, block.scratch, row);
    scores.sums[index] = 0;
    if (!scores.assessments[index].isScorable()) return;
    block.graphIndices.push_back(index);
    if (block.graphIndices.size() == RankedTrees::kBlockRowCount) flushBlock(block);
  });
  for (FeatureBlock& block : blocks) flushBlock(block);
  return scores;
}

}  // namespace tsgn
