#include <array>
#include <numeric>

#include "estimators/binning.h"
#include "estimators/boosting.h"
#include "estimators/forest.h"
#include "estimators/pca.h"
#include "estimators/tree_shap.h"
#include "estimators/tree_walker.h"
#include "harness.h"
#include "runtime/random.h"

namespace tsgn::test {
namespace {

// The columns are two independent variables, a linear combination of them, and a constant.
Matrix createRankTwoRows(size_t rowCount) {
  Random random(1);
  std::vector<double> values;
  for (size_t row = 0; row < rowCount; ++row) {
    const double a = random.nextBelow(100'000);
    const double b = random.nextBelow(5);
    values.insert(values.end(), {a, b, 1e6 * (a + (2e4 * b)), 0.1});
  }
  return {values, 4};
}

// `rows` must have centered columns.
double computeCovariance(const Matrix& rows, size_t a, size_t b) {
  double sum = 0;
  for (size_t row = 0; row < rows.rowCount(); ++row) sum += rows.row(row)[a] * rows.row(row)[b];
  return sum / static_cast<double>(rows.rowCount());
}

TEST(principalComponentsAreSortedAndUncorrelatedForAnyShape) {
  Task task(2);
  Random random(2);
  for (int trial = 0; trial < 60; ++trial) {
    // Trials 0 and 1 span several panels of computeRowProducts in each dimension.
    const size_t rowCount =
        2 + random.nextBelow(30) + (trial == 0 ? 530 : 0) + (trial == 1 ? 70 : 0);
    const size_t width = 1 + random.nextBelow(30) + (trial == 0 ? 70 : 0) + (trial == 1 ? 530 : 0);
    std::vector<double> values(rowCount * width);
    // The first row differs from the others in every column, so that none is constant.
    for (size_t index = 0; index < values.size(); ++index)
      values[index] = index < width ? -1.0 : random.nextBelow(3);
    const Matrix rows(values, width);
    const Matrix projected = fitPca(task, rows, width).projectRows(task, rows);
    check(projected.width() < rowCount);
    double variance = 0;
    for (size_t a = 0; a < projected.width(); ++a) {
      variance += computeCovariance(projected, a, a);
      for (size_t b = 0; b < a; ++b) {
        check(std::abs(computeCovariance(projected, a, b)) < 1e-9);
        check(computeCovariance(projected, b, b) > computeCovariance(projected, a, a) - 1e-9);
      }
    }
    check(std::abs(variance - static_cast<double>(width)) < 1e-8);
  }
}

TEST(pcaPreservesTheVarianceOfARankDeficientMatrix) {
  Task task(1);
  const Matrix rows = createRankTwoRows(500);
  const Matrix projected = fitPca(task, rows, 4).projectRows(task, rows);
  check(projected.width() == 2);
  const double firstVariance = computeCovariance(projected, 0, 0);
  const double secondVariance = computeCovariance(projected, 1, 1);
  check(std::abs(computeCovariance(projected, 0, 1)) < 1e-9 && firstVariance > secondVariance);
  check(std::abs(firstVariance + secondVariance - 3) < 1e-9);
}

TEST(pcaOfConstantRowsHasOneZeroComponent) {
  Task task(1);
  const Matrix rows(std::vector<double>(12, 0.3), 3);
  check(std::ranges::equal(fitPca(task, rows, 2).projectRows(task, rows).values(),
                           std::array<double, 4>{}));
}

TEST(binningPreservesTheOrderOfValues) {
  Task task(3);
  for (const size_t rowCount : {1, 255, 257, 5000}) {
    const Matrix rows = createRankTwoRows(rowCount);
    const auto columns = binColumns(task, rows, kMaxBinCount);
    for (size_t column = 0; column < rows.width(); ++column) {
      const BinnedColumn& binned = columns[column];
      check(binned.minValues.size() <= kMaxBinCount && std::ranges::is_sorted(binned.minValues));
      for (size_t row = 0; row < rowCount; ++row) {
        const double value = rows.row(row)[column];
        check(binned.minValues[binned.bins[row]] <= value &&
              value <= binned.maxValues[binned.bins[row]]);
      }
    }
  }
}

TEST(forestIsIndependentOfThreadCountAndFitsTrainingRows) {
  Task serialTask(1);
  Task parallelTask(4);
  const Matrix rows = createRankTwoRows(1000);
  std::vector<u8> labels(rows.rowCount());
  for (size_t row = 0; row < labels.size(); ++row)
    labels[row] = (rows.row(row)[0] > 5e4) != (rows.row(row)[1] == 2) ? 1 : 0;
  Trees forest = fitForest(parallelTask, rows, labels, 30, 5);
  check(forest.value == fitForest(serialTask, rows, labels, 30, 5).value);
  forest.validate(rows.width());
  const std::vector<double> votes = TreeWalker(forest).sumOutputs(parallelTask, rows);
  size_t correctCount = 0;
  for (size_t row = 0; row < labels.size(); ++row)
    correctCount += (votes[row] > 15) == (labels[row] == 1) ? 1 : 0;
  check(correctCount >= 995);
  forest.left[forest.roots[1]] = 1;
  check(catchErrorCode([&] { forest.validate(rows.width()); }) == "INVALID_MODEL");
}

TEST(boostingIsIndependentOfThreadCountAndShapValuesSumToTheOutput) {
  Task serialTask(1);
  Task parallelTask(4);
  const Matrix rows = createRankTwoRows(20'000);
  std::vector<u8> labels(rows.rowCount());
  for (size_t row = 0; row < labels.size(); ++row)
    labels[row] = (rows.row(row)[0] > 4e4) != (rows.row(row)[1] == 2) ? 1 : 0;
  const std::vector<double> weights(labels.size(), 1);
  const Matrix testRows = createRankTwoRows(150);
  for (const double rowFraction : {1.0, 0.2}) {
    const BoostingOptions options{6, {40, 8}, 100, 0.5, 1, rowFraction, {1, 0}};
    const Trees trees = fitBoostedTrees(parallelTask, rows, labels, weights, options, 3);
    check(trees.value == fitBoostedTrees(serialTask, rows, labels, weights, options, 3).value);
    trees.validate(rows.width());
    const std::vector<double> sums = TreeWalker(trees).sumOutputs(parallelTask, testRows);
    const Buffer<double> values =
        TreeShap(trees, testRows.width()).computeContributions(parallelTask, testRows);
    const Matrix contributions({values.data(), values.data() + values.size()}, testRows.width());
    const auto computeBaseline = [&](size_t row) {
      return sums[row] -
             std::accumulate(contributions.row(row).begin(), contributions.row(row).end(), 0.0);
    };
    size_t correctCount = 0;
    for (size_t row = 0; row < sums.size(); ++row) {
      check(std::abs(computeBaseline(row) - computeBaseline(0)) < 1e-4);
      correctCount += (sums[row] > 0) == (labels[row] == 1) ? 1 : 0;
    }
    check(correctCount >= 145);
  }
}

// The score of a split in a first tree without regularization, up to terms that all splits share.
double scoreSplit(const Matrix& rows, span<const u8> labels, span<const u32> members, u32 feature,
                  double threshold) {
  std::array<double, 2> counts{};
  std::array<double, 2> sums{};
  for (const u32 row : members) {
    const size_t side = rows.row(row)[feature] > threshold ? 1 : 0;
    ++counts[side];
    sums[side] += labels[row];
  }
  return (sums[0] * sums[0] / std::max(1.0, counts[0])) +
         (sums[1] * sums[1] / std::max(1.0, counts[1]));
}

TEST(eachBoostedSplitIsTheBestOfAnExhaustiveSearch) {
  constexpr u32 kValueCount = 6;
  Task task(3);
  Random random(4);
  for (u32 width = 1; width <= 10; ++width) {
    // One trial has several blocks of masks, and leaves that the threads divide by rows.
    const u32 rowCount = width == 2 ? 33'000 : 100 + random.nextBelow(200);
    std::vector<double> values(size_t{rowCount} * width);
    for (double& value : values) value = random.nextBelow(kValueCount);
    const Matrix rows(values, width);
    std::vector<u8> labels(rowCount);
    for (u32 row = 0; row < rowCount; ++row)
      labels[row] = random.nextBelow(kValueCount) < rows.row(row).back() ? 1 : 0;
    const Trees trees = fitBoostedTrees(task, rows, labels, std::vector<double>(rowCount, 1),
                                        {1, {12, 5}, 16, 1, 1, 1, {0, 0}}, width);
    const u32 root = trees.roots[1];
    check(trees.left[root] != 0);
    std::vector<std::vector<u32>> members(trees.left.size());
    members[root].resize(rowCount);
    std::iota(members[root].begin(), members[root].end(), 0U);
    for (size_t node = root; node < trees.left.size(); ++node) {
      check(trees.cover[node] == members[node].size());
      if (trees.left[node] == 0) continue;
      const u32 feature = trees.feature[node];
      const double score = scoreSplit(rows, labels, members[node], feature, trees.value[node]);
      for (u32 split = 0; split < width * kValueCount; ++split) {
        check(scoreSplit(rows, labels, members[node], split / kValueCount, split % kValueCount) <=
              score * (1 + 1e-4));
      }
      for (const u32 row : members[node])
        members[trees.left[node] + (rows.row(row)[feature] > trees.value[node] ? 1 : 0)].push_back(
            row);
    }
  }
}

TEST(invalidTrainingDataIsAnInvalidArgument) {
  Task task(1);
  const Matrix rows({1, 2, 3, 4}, 2);
  const auto checkRejected = [](const std::function<void()>& action) {
    check(catchErrorCode(action) == "INVALID_ARGUMENT");
  };
  const auto fitWith = [&](const std::vector<u8>& labels, const std::vector<double>& weights) {
    fitBoostedTrees(task, rows, labels, weights, {1, {2, 1}, 2, 0.5, 1, 1, {1, 0}}, 0);
  };
  checkRejected([] { Matrix({1, 2, 3}, 2); });
  checkRejected([] { Matrix({1, NAN}, 2); });
  checkRejected([&] { fitWith({0}, {1}); });
  checkRejected([&] { fitWith({0, 2}, {1, 1}); });
  checkRejected([&] { fitWith({0, 1}, {1}); });
  checkRejected([&] { fitWith({0, 1}, {1, NAN}); });
  checkRejected([&] { fitPca(task, Matrix({1e200, -1e200}, 1), 1); });
  checkRejected([&] { std::ignore = fitPca(task, rows, 1).projectRows(task, Matrix({1}, 1)); });
}

TEST(corruptTreesAreAnInvalidModel) {
  const Trees valid{{0}, {0, 0, 0}, {1, 0, 0}, {0.5, -1, 1}, {2, 1, 1}};
  const auto getErrorCode = [&](const std::function<void(Trees&)>& corrupt) {
    Trees trees = valid;
    corrupt(trees);
    return catchErrorCode([&] {
      trees.validate(1);
      const TreeShap treeShap(trees, 1);
    });
  };
  check(getErrorCode([](Trees&) {}).empty());
  check(getErrorCode([](Trees& trees) { trees.roots.clear(); }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.roots.push_back(1); }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.value.pop_back(); }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.value[1] = NAN; }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.feature[0] = 1; }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.left[0] = 2; }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.left[1] = 1; }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.cover[2] = 0; }) == "INVALID_MODEL");
  check(getErrorCode([](Trees& trees) { trees.cover.clear(); }) == "INVALID_MODEL");
}
}  // namespace
}  // namespace tsgn::test
