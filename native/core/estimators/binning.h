#pragma once

#include "estimators/matrix.h"
#include "runtime/constants.h"
#include "runtime/task.h"

namespace tsgn {

// A matrix column quantized to one byte per row, so that a split search builds a histogram instead
// of sorting.
struct BinnedColumn {
  std::vector<u8> bins;           // the bin of each row
  std::vector<double> minValues;  // the minimum value of each bin
  std::vector<double> maxValues;  // the maximum value of each bin

  // Returns a threshold midway between two bins. All values of `lowerBin` are <= the threshold, and
  // all values of `upperBin` are above it.
  [[nodiscard]] double computeThreshold(size_t lowerBin, size_t upperBin) const;
  // Returns the last bin whose minimum value is <= `threshold`.
  [[nodiscard]] u8 findBin(double threshold) const;
};

// Quantizes each column of `rows` to at most `binCount` bins.
std::vector<BinnedColumn> binColumns(Task& task, const Matrix& rows, size_t binCount);

}  // namespace tsgn
