// Gather, scatter and segment reductions over the rows of a matrix.
//
// Shapes and index bounds are checked; segments must be non-empty and consecutive.
// Time: O((indices + result rows) * width). Memory: the outputs.

#include "tensor/kernels/kernel.h"
#include "tensor/kernels/lanes.h"
#include "tensor/kernels/segments.h"

namespace tsgn {
namespace {

// (x, indices) -> the indexed rows of x.
void gatherRows(KernelCall& call) {
  const auto x = call[0].getRows();
  const auto indices = call[1].getElements<u32>();
  requireIndices(indices, x.count);
  float* const result = call.allocate(0, indices.size(), x.width);
  runWithWidth(x.width, [=](auto width) TSGN_INLINE {
    for (size_t row = 0; row < indices.size(); ++row) {
      const float* source = x[indices[row]];
      forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
        columns.store(result + (row * width), columns.load(source));
      });
    }
  });
}

// (base, indices, x) -> base, plus the indexed rows of x.
void addGatheredRows(KernelCall& call) {
  const auto base = call[0].getRows();
  const auto indices = call[1].getElements<u32>();
  const auto x = call[2].getRows();
  requireShapes(indices.size() == base.count && x.width == base.width);
  requireIndices(indices, x.count);
  const auto result = call.allocateLike(0, call[0]);
  runWithWidth(x.width, [=](auto width) TSGN_INLINE {
    for (size_t row = 0; row < indices.size(); ++row) {
      forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
        columns.store(result[row], columns.load(base[row]) + columns.load(x[indices[row]]));
      });
    }
  });
}

// (base, indices, values) -> base, with each row of values added to the indexed row.
void scatterRows(KernelCall& call) {
  const auto indices = call[1].getElements<u32>();
  const auto values = call[2].getRows();
  const size_t rowCount = call[0].getSize(0);
  const Rows<float> result{call.allocate(0, rowCount, values.width), rowCount, values.width};
  requireShapes(indices.size() == values.count);
  requireIndices(indices, rowCount);
  if (call.hasFlag(kZeroBase)) {
    std::fill_n(result.data, result.size(), 0.0F);
  } else if (const auto base = call[0].getElements<float>(); base.data() != result.data) {
    requireShapes(base.size() == result.size());
    std::ranges::copy(base, result.data);
  }
  runWithWidth(values.width, [=](auto width) TSGN_INLINE {
    for (size_t row = 0; row < indices.size(); ++row) {
      float* target = result[indices[row]];
      forEachColumnGroup(
          width, [&](auto columns) TSGN_INLINE { columns.add(target, columns.load(values[row])); });
    }
  });
}

// (x, the segment of each row, a tensor with a row for each segment) -> the sum of each segment.
void sumSegments(KernelCall& call) {
  const auto x = call[0].getRows();
  const RowSegments segments(call[1], x.count, call[2].getSize(0));
  const Rows<float> result{call.allocate(0, segments.count, x.width), segments.count, x.width};
  runVectorized([&]() TSGN_INLINE {
    segments.sumBlocks(result, [&](size_t first, size_t count, float* sums) TSGN_INLINE {
      forEachColumnGroup(x.width, [&](auto columns) TSGN_INLINE {
        auto sum = columns.getZero();
        for (size_t row = first; row < first + count; ++row) sum += columns.load(x[row]);
        columns.store(sums, sum);
      });
    });
  });
}

// The operands of sumSegments -> the maximum of each segment.
void findSegmentMaxima(KernelCall& call) {
  const auto x = call[0].getRows();
  const RowSegments segments(call[1], x.count, call[2].getSize(0));
  const Rows<float> result{call.allocate(0, segments.count, x.width), segments.count, x.width};
  runVectorized([&]() TSGN_INLINE {
    segments.forEach([&](u32 segment, size_t first, size_t count) TSGN_INLINE {
      forEachColumnGroup(x.width, [&](auto columns) TSGN_INLINE {
        auto max = columns.load(x[first]);
        for (size_t row = first + 1; row < first + count; ++row) {
          max = columns.load(x[row]) > max ? columns.load(x[row]) : max;
        }
        columns.store(result[segment], max);
      });
    });
  });
}

// (the gradient of the maxima, the maxima, x, the segment of each row) -> the gradient of x. Equal
// values divide a maximum's gradient equally.
void differentiateMaxima(KernelCall& call) {
  const auto gradient = call[0].getRows();
  const auto maxima = call[1].getRows();
  const auto x = call[2].getRows();
  const RowSegments segments(call[3], x.count, maxima.count);
  requireShapes(gradient.size() == maxima.size() && maxima.width == x.width);
  const auto result = call.allocateLike(0, call[2]);
  runVectorized([&]() TSGN_INLINE {
    segments.forEach([&](u32 segment, size_t first, size_t count) TSGN_INLINE {
      forEachColumnGroup(x.width, [&](auto columns) TSGN_INLINE {
        const auto max = columns.load(maxima[segment]);
        auto tieCount = columns.getZero();
        for (size_t row = first; row < first + count; ++row) {
          tieCount += columns.load(x[row]) < max ? columns.getZero() : columns.getZero() + 1;
        }
        const auto tieGradient = columns.load(gradient[segment]) / tieCount;
        for (size_t row = first; row < first + count; ++row) {
          columns.store(result[row], columns.load(x[row]) < max ? columns.getZero() : tieGradient);
        }
      });
    });
  });
}

constexpr std::array kIndexKernels{
    Kernel{"GatherRows", gatherRows},         Kernel{"GatherAdd", addGatheredRows, true},
    Kernel{"ScatterRows", scatterRows, true}, Kernel{"SegmentSum", sumSegments},
    Kernel{"SegmentMax", findSegmentMaxima},  Kernel{"SegmentMaxGradient", differentiateMaxima},
};

}  // namespace

span<const Kernel> listIndexKernels() { return kIndexKernels; }

}  // namespace tsgn
