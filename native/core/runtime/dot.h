#pragma once

#include <array>

#include "runtime/simd.h"
#include "runtime/types.h"

namespace tsgn {

// The dot product of two vectors of equal length. Eight fixed partial sums let the loop vectorise
// and round identically on every machine.
TSGN_INLINE inline double dot(span<const double> a, span<const double> b) {
  std::array<double, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  double total = 0;
  for (; i < a.size(); ++i) total += a[i] * b[i];
  for (const double sum : sums) total += sum;
  return total;
}

}  // namespace tsgn
