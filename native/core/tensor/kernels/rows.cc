// Row-wise kernels and their gradients: bias with ReLU and layer normalisation, and softmax.
//
// Requires a width of at least 1. Time: O(elements). Memory: the outputs.

#include <algorithm>
#include <cmath>

#include "tensor/kernels/kernel.h"
#include "tensor/kernels/lanes.h"

namespace tsgn {
namespace {

constexpr float kVarianceEpsilon = 1e-5F;
// Normalisation runs in passes over this many rows, so that the latencies of rows overlap.
constexpr size_t kRowsPerBlock = 32;

TSGN_INLINE inline void normalizeRows(size_t width, float* rows, size_t count, float* scales) {
  const float inverseWidth = 1.0F / static_cast<float>(width);
  for (size_t row = 0; row < count; ++row) {
    float* y = rows + (row * width);
    const float mean =
        inverseWidth * sumColumns(width, [&](auto columns) TSGN_INLINE { return columns.load(y); });
    forEachColumnGroup(width,
                       [&](auto columns) TSGN_INLINE { columns.store(y, columns.load(y) - mean); });
  }
  for (size_t row = 0; row < count; ++row) {
    scales[row] = dotRows(width, rows + (row * width), rows + (row * width));
  }
  for (size_t row = 0; row < count; ++row) {
    scales[row] = 1 / std::sqrt((scales[row] * inverseWidth) + kVarianceEpsilon);
  }
  for (size_t row = 0; row < count; ++row) {
    float* y = rows + (row * width);
    const float scale = scales[row];
    forEachColumnGroup(
        width, [&](auto columns) TSGN_INLINE { columns.store(y, columns.load(y) * scale); });
  }
}

// (x, bias) -> (y, the inverse standard deviation of each row), where y is x + bias after the
// flagged ReLU and layer normalisation.
void applyActivation(KernelCall& call) {
  const auto x = call[0].getRows();
  const auto bias = call[1].getElements<float>();
  requireShapes(bias.size() == x.width);
  float* const y = call.allocateLike(0, call[0]).data;
  const bool hasRelu = call.hasFlag(kRelu);
  float* const scales = call.hasFlag(kLayerNorm) ? call.allocate(1, x.count, 1) : nullptr;
  runWithWidth(x.width, [=](auto width) TSGN_INLINE {
    for (size_t first = 0; first < x.count; first += kRowsPerBlock) {
      const size_t end = std::min(x.count, first + kRowsPerBlock);
      for (size_t start = first * width; start < end * width; start += width) {
        forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
          const auto sum = columns.load(x.data + start) + columns.load(bias.data());
          columns.store(y + start, hasRelu ? (sum < 0 ? columns.getZero() : sum) : sum);
        });
      }
      if (scales != nullptr) normalizeRows(width, y + (first * width), end - first, scales + first);
    }
  });
}

// (the gradient of y, y) or, with layer normalisation, (the gradient of y, y, the inverse standard
// deviations, x, bias) -> (the gradient of x, that of bias).
void differentiateActivation(KernelCall& call) {
  const auto gradient = call[0].getRows();
  const bool hasRelu = call.hasFlag(kRelu);
  const bool hasNorm = call.hasFlag(kLayerNorm);
  const auto y = call[1].getRows();
  const auto x = hasNorm ? call[3].getRows() : y;
  const float* scales = hasNorm ? call[2].getRows().data : nullptr;
  const float* bias = hasNorm ? call[4].getRows().data : nullptr;
  requireShapes(y.size() == gradient.size() && x.size() == y.size());
  float* const result = call.allocateLike(0, call[0]).data;
  float* const biasGradient = call.allocate(1, y.width);
  std::fill_n(biasGradient, y.width, 0.0F);
  runWithWidth(y.width, [=](auto width) TSGN_INLINE {
    const float inverseWidth = 1.0F / static_cast<float>(width);
    for (size_t row = 0, start = 0; row < y.count; ++row, start += width) {
      const float* g = gradient.data + start;
      const auto storeGradient = [&](auto columns, const auto& value, const auto& sum) TSGN_INLINE {
        const auto masked = hasRelu ? (sum > 0 ? value : columns.getZero()) : value;
        columns.store(result + start, masked);
        columns.add(biasGradient, masked);
      };
      if (!hasNorm) {
        forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
          storeGradient(columns, columns.load(g), columns.load(y.data + start));
        });
        continue;
      }
      const float mean = inverseWidth * sumColumns(width, [&](auto columns) TSGN_INLINE {
                           return columns.load(g);
                         });
      const float projection = inverseWidth * dotRows(width, g, y.data + start);
      const float scale = scales[row];
      forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
        storeGradient(
            columns, (columns.load(g) - mean - (columns.load(y.data + start) * projection)) * scale,
            columns.load(x.data + start) + columns.load(bias));
      });
    }
  });
}

// x -> the softmax of each row.
void computeSoftmax(KernelCall& call) {
  const auto x = call[0].getRows();
  const auto y = call.allocateLike(0, call[0]);
  runVectorized([=]() TSGN_INLINE {
    for (size_t row = 0; row < x.count; ++row) {
      float max = x[row][0];
      for (size_t column = 1; column < x.width; ++column) max = std::max(max, x[row][column]);
      forEachColumnGroup(x.width, [&](auto columns) TSGN_INLINE {
        columns.store(y[row], columns.load(x[row]) - max);
      });
    }
    forEachColumnGroup(y.size(), [&](auto columns) TSGN_INLINE {
      columns.store(y.data, computeExp(columns.load(y.data)));
    });
    for (size_t row = 0; row < x.count; ++row) {
      const float scale =
          1 / sumColumns(x.width, [&](auto columns) TSGN_INLINE { return columns.load(y[row]); });
      forEachColumnGroup(x.width, [&](auto columns) TSGN_INLINE {
        columns.store(y[row], columns.load(y[row]) * scale);
      });
    }
  });
}

// (the gradient of y, y) -> the gradient of x, where y is the softmax of x.
void differentiateSoftmax(KernelCall& call) {
  const auto gradient = call[0].getRows();
  const auto y = call[1].getRows();
  requireShapes(y.size() == gradient.size());
  const auto result = call.allocateLike(0, call[0]);
  runVectorized([=]() TSGN_INLINE {
    for (size_t row = 0; row < y.count; ++row) {
      const float mean = dotRows(y.width, gradient[row], y[row]);
      forEachColumnGroup(y.width, [&](auto columns) TSGN_INLINE {
        columns.store(result[row], (columns.load(gradient[row]) - mean) * columns.load(y[row]));
      });
    }
  });
}

constexpr std::array kRowKernels{
    Kernel{"Activate", applyActivation, true},
    Kernel{"ActivateGradient", differentiateActivation, true},
    Kernel{"RowSoftmax", computeSoftmax, true},
    Kernel{"RowSoftmaxGradient", differentiateSoftmax, true},
};

}  // namespace

span<const Kernel> listRowKernels() { return kRowKernels; }

}  // namespace tsgn
