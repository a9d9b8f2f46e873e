// Quantile binning. The bin boundaries of a column come from a strided sample of at most 32 *
// binCount rows; if the sample has at most binCount distinct values, each gets its own bin.
//
// Requires at least one row and 2 <= binCount <= 256. Time: O(rows * columns), plus a sort of each
// column's sample. Memory: 1 byte per element.

#include "estimators/binning.h"

#include <array>
#include <bit>
#include <numeric>

#include "runtime/prefetch.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

// Columns are binned in groups, which are one cache line of each row. Their binary searches advance
// together, which hides the latency of each.
constexpr size_t kColumnGroupSize = 8;

// Calls `body(row, values)` for each row, with its elements in `columnCount` columns from
// `firstColumn`. The last one is repeated to fill the group.
template <class Body>
void forEachRowPart(const Matrix& rows, size_t firstColumn, size_t columnCount, const Body& body) {
  constexpr size_t kPrefetchRows = 16;
  const size_t rowCount = rows.rowCount();
  for (size_t row = 0; row < rowCount; ++row) {
    const double* upcoming = &rows.row(std::min(row + kPrefetchRows, rowCount - 1))[firstColumn];
    prefetch(upcoming);
    prefetch(upcoming + columnCount - 1);
    std::array<double, kColumnGroupSize> values{};
    for (size_t i = 0; i < kColumnGroupSize; ++i)
      values[i] = rows.row(row)[firstColumn + std::min(i, columnCount - 1)];
    body(row, values);
  }
}

// Returns the minimum value of each bin, in ascending order.
std::vector<double> findBinStarts(const Matrix& rows, size_t column, double minValue,
                                  double maxValue, size_t binCount) {
  const size_t rowCount = rows.rowCount();
  std::vector<double> sample(std::min(rowCount, 32 * binCount));
  for (size_t i = 0; i < sample.size(); ++i)
    sample[i] = rows.row(i * rowCount / sample.size())[column];
  std::ranges::sort(sample);
  // Add the extremes, so that a rare indicator value gets a bin even if the sample misses it.
  if (minValue < sample.front()) sample.insert(sample.begin(), minValue);
  if (maxValue > sample.back()) sample.push_back(maxValue);

  const auto isFirstOccurrence = [&](size_t i) { return i == 0 || sample[i] != sample[i - 1]; };
  size_t remainingValueCount = 0;
  for (size_t i = 0; i < sample.size(); ++i) remainingValueCount += isFirstOccurrence(i) ? 1 : 0;
  std::vector<double> starts;
  for (size_t i = 0, binEnd = 0; i < sample.size(); ++i) {
    if (!isFirstOccurrence(i)) continue;
    // Divide the remaining rows among the remaining bins, so that a frequent value uses one bin.
    const size_t remainingBinCount = binCount - starts.size();
    if (i >= binEnd || remainingValueCount <= remainingBinCount) {
      binEnd = i + ((sample.size() - i + remainingBinCount - 1) / remainingBinCount);
      starts.push_back(sample[i]);
    }
    --remainingValueCount;
  }
  return starts;
}

// Fills `group`, which has at most kColumnGroupSize of the columns from `firstColumn`.
void binColumnGroup(const Matrix& rows, size_t firstColumn, size_t binCount,
                    span<BinnedColumn> group) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  using Values = std::array<double, kColumnGroupSize>;
  Values minValues;
  Values maxValues;
  minValues.fill(kInfinity);
  maxValues.fill(-kInfinity);
  forEachRowPart(rows, firstColumn, group.size(), [&](size_t, const Values& values) {
    for (size_t i = 0; i < kColumnGroupSize; ++i) {
      minValues[i] = std::min(minValues[i], values[i]);
      maxValues[i] = std::max(maxValues[i], values[i]);
    }
  });
  std::array<std::array<double, kMaxBinCount>, kColumnGroupSize> paddedStarts;
  for (auto& starts : paddedStarts) starts.fill(kInfinity);
  for (size_t i = 0; i < group.size(); ++i) {
    const auto starts = findBinStarts(rows, firstColumn + i, minValues[i], maxValues[i], binCount);
    std::ranges::copy(starts, paddedStarts[i].begin());
    group[i] = {std::vector<u8>(rows.rowCount()), starts, starts};
  }
  forEachRowPart(rows, firstColumn, group.size(), [&](size_t row, const Values& values) {
    std::array<size_t, kColumnGroupSize> bins{};
    for (size_t step = std::bit_floor(binCount - 1); step > 0; step /= 2) {
      for (size_t i = 0; i < kColumnGroupSize; ++i)
        bins[i] += step & -static_cast<size_t>(paddedStarts[i][bins[i] + step] <= values[i]);
    }
    for (size_t i = 0; i < group.size(); ++i) {
      group[i].bins[row] = static_cast<u8>(bins[i]);
      group[i].maxValues[bins[i]] = std::max(group[i].maxValues[bins[i]], values[i]);
    }
  });
}

}  // namespace

double BinnedColumn::computeThreshold(size_t lowerBin, size_t upperBin) const {
  const double middle = std::midpoint(maxValues[lowerBin], minValues[upperBin]);
  return middle < minValues[upperBin] ? middle : maxValues[lowerBin];
}

u8 BinnedColumn::findBin(double threshold) const {
  return static_cast<u8>(std::ranges::upper_bound(minValues, threshold) - minValues.begin() - 1);
}

std::vector<BinnedColumn> binColumns(Task& task, const Matrix& rows, size_t binCount) {
  require(binCount >= 2 && binCount <= kMaxBinCount, "binCount must be from 2 to 256.");
  std::vector<BinnedColumn> columns(rows.width());
  parallelForBlocks(task, rows.width(), kColumnGroupSize, [&](size_t begin, size_t end) {
    binColumnGroup(rows, begin, binCount, span(columns).subspan(begin, end - begin));
  });
  return columns;
}

}  // namespace tsgn
