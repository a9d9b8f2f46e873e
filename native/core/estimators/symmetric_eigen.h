#pragma once

#include <vector>

#include "runtime/task.h"

namespace tsgn {

struct Eigensystem {
  std::vector<double> values;   // unsorted
  std::vector<double> vectors;  // row-major, with one unit eigenvector per row
};

// Returns the eigenvalues and eigenvectors of the symmetric `size` x `size` matrix `matrix`.
Eigensystem decomposeSymmetric(Task& task, std::vector<double> matrix, size_t size);

}  // namespace tsgn
