// Products of a sparse adjacency matrix and a dense matrix x, with the adjacency given as links, as
// ranges of a member list, or as cliques.
//
// Shapes and index bounds are checked. Each kernel states its time; ranges and cliques need `width`
// doubles of scratch memory per member or clique.

#include "tensor/block_pool.h"
#include "tensor/kernels/kernel.h"
#include "tensor/kernels/lanes.h"

#include <algorithm>
#include <memory>

// Removes the aliasing check that GCC would emit before each short loop.
#ifdef __clang__
#define TSGN_INDEPENDENT_ITERATIONS
#else
#define TSGN_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace tsgn {
namespace {

// Flag: the scales multiply the rows of x, instead of the rows of the result.
constexpr u32 kScaleInput = 1;

using DoubleRows = std::unique_ptr<double[], decltype(&BlockPool::free)>;

DoubleRows allocateDoubles(size_t count) {
  return {static_cast<double*>(BlockPool::allocate(count * sizeof(double))), BlockPool::free};
}

// (x, sources, targets, weights, self weights) -> for each row, its self weight times itself, plus
// the weighted rows of the targets of its links. O((rows + links) * width).
void sumLinks(KernelCall& call) {
  const auto x = call[0].getRows();
  const auto sources = call[1].getElements<u32>();
  const auto targets = call[2].getElements<u32>();
  const auto weights = call[3].getElements<float>();
  const auto selfWeights = call[4].getElements<float>();
  requireShapes(targets.size() == sources.size() && weights.size() == sources.size() &&
                selfWeights.size() == x.count);
  requireIndices(sources, x.count);
  requireIndices(targets, x.count);
  float* const result = call.allocateLike(0, call[0]).data;
  runWithWidth(x.width, [=](auto width) TSGN_INLINE {
    for (size_t row = 0; row < x.count; ++row) {
      const float weight = selfWeights[row];
      forEachColumnGroup(width, [&](auto columns) TSGN_INLINE {
        columns.store(result + (row * width), columns.load(x.data + (row * width)) * weight);
      });
    }
    for (size_t link = 0; link < sources.size(); ++link) {
      const float weight = weights[link];
      const float* from = x.data + (targets[link] * size_t{width});
      float* to = result + (sources[link] * size_t{width});
      forEachColumnGroup(
          width, [&](auto columns) TSGN_INLINE { columns.add(to, columns.load(from) * weight); });
    }
  });
}

// The operands that sumRanges and sumCliques share: x, how often each row is listed among its own
// neighbours, and a scale for each row.
struct NeighborOperands {
  Rows<const float> x;
  const float* selfCounts;
  const float* scales;
  bool scalesInput;
  float* result;

  explicit NeighborOperands(KernelCall& call)
      : x(call[0].getRows()),
        selfCounts(call[1].getRows().data),
        scales(call[2].getRows().data),
        scalesInput(call.hasFlag(kScaleInput)),
        result(call.allocateLike(0, call[0]).data) {
    requireShapes(call[1].getRows().size() == x.count && call[2].getRows().size() == x.count);
  }

  // sums = previous + the scaled row of x.
  TSGN_INLINE void accumulate(size_t width, size_t row, const double* previous,
                              double* sums) const {
    const double scale = scalesInput ? scales[row] : 1;
    const float* values = x.data + (row * width);
    TSGN_INDEPENDENT_ITERATIONS
    for (size_t i = 0; i < width; ++i) sums[i] = previous[i] + (scale * values[i]);
  }

  // Writes a row of the result from the sum of its listed rows, a + sign * b.
  TSGN_INLINE void finishRow(size_t width, size_t row, const double* a, double sign,
                             const double* b) const {
    const double selfWeight = double{selfCounts[row]} * (scalesInput ? scales[row] : 1);
    const double scale = scalesInput ? 1 : scales[row];
    const float* values = x.data + (row * width);
    float* sums = result + (row * width);
    TSGN_INDEPENDENT_ITERATIONS
    for (size_t i = 0; i < width; ++i) {
      sums[i] = static_cast<float>((a[i] + (sign * b[i]) - (selfWeight * values[i])) * scale);
    }
  }
};

// (the shared operands, members, begins, ends) -> for each row, the sum over members[begin, end),
// as a difference of 64-bit prefix sums. O((rows + members) * width), for any number of edges.
void sumRanges(KernelCall& call) {
  const NeighborOperands operands(call);
  const auto members = call[3].getElements<u32>();
  const auto begins = call[4].getElements<u32>();
  const auto ends = call[5].getElements<u32>();
  requireShapes(begins.size() == operands.x.count && ends.size() == begins.size());
  requireIndices(members, operands.x.count);
  requireIndices(begins, members.size() + 1);
  requireIndices(ends, members.size() + 1);
  const DoubleRows storage = allocateDoubles((members.size() + 1) * operands.x.width);
  runWithWidth(operands.x.width, [=, prefix = storage.get()](auto width) TSGN_INLINE {
    std::fill_n(prefix, width, 0.0);
    for (size_t i = 0; i < members.size(); ++i) {
      operands.accumulate(width, members[i], prefix + (i * width), prefix + ((i + 1) * width));
    }
    for (size_t row = 0; row < begins.size(); ++row) {
      operands.finishRow(width, row, prefix + (ends[row] * size_t{width}), -1,
                         prefix + (begins[row] * size_t{width}));
    }
  });
}

// (the shared operands, the two cliques of each row as [2, rows], a tensor with a row for each
// clique) -> for each row, the sum over both of its cliques. O(rows * width).
void sumCliques(KernelCall& call) {
  const NeighborOperands operands(call);
  const auto cliques = call[3].getRows<u32>();
  const size_t cliqueCount = call[4].getSize(0);
  requireShapes(cliques.count == 2 && cliques.width == operands.x.count);
  requireIndices(call[3].getElements<u32>(), cliqueCount);
  const DoubleRows storage = allocateDoubles(cliqueCount * operands.x.width);
  runWithWidth(operands.x.width, [=, totals = storage.get()](auto width) TSGN_INLINE {
    std::fill_n(totals, cliqueCount * width, 0.0);
    for (size_t row = 0; row < cliques.width; ++row) {
      for (size_t end = 0; end < 2; ++end) {
        double* total = totals + (cliques[end][row] * size_t{width});
        operands.accumulate(width, row, total, total);
      }
    }
    for (size_t row = 0; row < cliques.width; ++row) {
      operands.finishRow(width, row, totals + (cliques[0][row] * size_t{width}), 1,
                         totals + (cliques[1][row] * size_t{width}));
    }
  });
}

constexpr std::array kNeighborKernels{
    Kernel{"LinkSum", sumLinks},
    Kernel{"RangeSum", sumRanges},
    Kernel{"CliqueSum", sumCliques},
};

}  // namespace

span<const Kernel> listNeighborKernels() { return kNeighborKernels; }

}  // namespace tsgn
