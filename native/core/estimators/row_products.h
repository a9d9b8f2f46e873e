#pragma once

#include <vector>

#include "runtime/task.h"

// Each matrix is row-major, with `width` columns.
namespace tsgn {

std::vector<double> transposeMatrix(span<const double> matrix, size_t width);

// Returns left * transpose(right). The bits of each element depend only on its two rows.
std::vector<double> computeRowProducts(Task& task, span<const double> left,
                                       span<const double> right, size_t width);

// Returns rows * transpose(rows), in half the time of computeRowProducts.
std::vector<double> computeGramMatrix(Task& task, span<const double> rows, size_t width);

}  // namespace tsgn
