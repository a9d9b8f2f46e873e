#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "runtime/error.h"
#include "runtime/text.h"
#include "runtime/types.h"

namespace tsgn {

// Formats an array element for an error message.
inline std::string formatElement(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  char text[kMaxNumberBytes];
  return {text, writeNumber(text, value)};
}

// A row-major matrix of finite numbers, with one row per example.
class Matrix {
 public:
  // Throws INVALID_ARGUMENT unless `values` is finite and consists of complete rows of `width`.
  Matrix(std::vector<double> values, size_t width) : values_(std::move(values)), width_(width) {
    if (width == 0 || values_.size() % width != 0) {
      throw Error("INVALID_ARGUMENT", "Matrix width must be a positive divisor of values.length (" +
                                          std::to_string(values_.size()) + "), received " +
                                          std::to_string(width) + ".");
    }
    const auto invalid =
        std::ranges::find_if(values_, [](double value) { return !std::isfinite(value); });
    if (invalid == values_.end()) return;
    const auto index = static_cast<size_t>(invalid - values_.begin());
    throw Error("INVALID_ARGUMENT", "Matrix values must be finite, received " +
                                        formatElement(*invalid) + " at row " +
                                        std::to_string(index / width) + ", column " +
                                        std::to_string(index % width) + ".");
  }

  [[nodiscard]] span<const double> values() const { return values_; }
  [[nodiscard]] std::vector<double> takeValues() && { return std::move(values_); }
  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] size_t rowCount() const { return values_.size() / width_; }
  [[nodiscard]] span<const double> row(size_t index) const {
    return span(values_).subspan(index * width_, width_);
  }

 private:
  std::vector<double> values_;
  size_t width_;
};

// Throws INVALID_ARGUMENT unless `width` equals `fittedWidth`, the width of the training matrix.
inline void checkMatrixWidth(size_t width, size_t fittedWidth) {
  if (width == fittedWidth) return;
  throw Error("INVALID_ARGUMENT",
              "Matrix width must equal the width of the training rows: expected " +
                  std::to_string(fittedWidth) + ", received " + std::to_string(width) + ".");
}

// Throws INVALID_ARGUMENT unless there are 1 to 2^30 - 1 rows, each with a label of 0 or 1.
inline void checkLabels(const Matrix& rows, span<const u8> labels) {
  if (labels.size() != rows.rowCount()) {
    throw Error("INVALID_ARGUMENT", "labels must have one element per row: expected " +
                                        std::to_string(rows.rowCount()) + ", received " +
                                        std::to_string(labels.size()) + ".");
  }
  if (labels.empty() || labels.size() >= size_t{1} << 30) {
    throw Error("INVALID_ARGUMENT", "The row count must be from 1 to 2^30 - 1, received " +
                                        std::to_string(labels.size()) + ".");
  }
  if (const u8 maxLabel = std::ranges::max(labels); maxLabel > 1) {
    throw Error("INVALID_ARGUMENT",
                "labels must be 0 or 1, received " + std::to_string(maxLabel) + ".");
  }
}

}  // namespace tsgn
