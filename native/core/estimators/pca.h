#pragma once

#include "estimators/matrix.h"
#include "runtime/task.h"

namespace tsgn {

// Standardization and projection onto principal components, as one affine map: (row - center) *
// transpose(axes).
struct Projection {
  std::vector<double> center;
  std::vector<double> axes;  // row-major, with one row of center.size() elements per component

  // Throws INVALID_ARGUMENT unless the width of `rows` is center.size().
  [[nodiscard]] Matrix projectRows(Task& task, Matrix rows) const;
};

// Fits at most `maxComponentCount` components, and at most the rank of the centered rows. Constant
// rows give one component of zeros.
Projection fitPca(Task& task, Matrix rows, size_t maxComponentCount);

}  // namespace tsgn
