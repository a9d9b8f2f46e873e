#pragma once

// The arguments of the CUDA kernels. The host compiler and NVRTC both read this file, and NVRTC has
// no standard headers. A matrix is row-major, with `grid.width` columns unless stated otherwise.

namespace tsgn::cuda {

using u32 = unsigned;
using size_t = decltype(sizeof 0);

inline constexpr u32 kThreadsPerBlock = 256;

// A kernel runs once for each item, on a group of threads that divide `width` columns. An item is
// a row unless stated otherwise.
struct Grid {
  size_t itemCount;
  u32 width;
};

// A reduction's item is a block of this many rows. It combines consecutive rows with equal ids in
// registers, so that a hub needs one atomic operation for each block instead of each row.
inline constexpr u32 kBlockRows = 16;

// The row of a reduction's result to which each input row contributes.
struct RowIds {
  const u32* ids;
  size_t count;
};

// Sets `target[i]`, for each i in [begin, end), to `getElement(i)`.
struct CopyRun {
  u32* target = nullptr;
  const u32* source = nullptr;  // null for an arithmetic sequence
  u32 begin = 0;
  u32 end = 0;
  u32 addend = 0;
  u32 stride = 1;
  u32 repeatCount = 1;  // of each term of an arithmetic sequence

  // An element of `source` with all bits set is an unused index, and is copied unchanged.
  [[nodiscard]] constexpr u32 getElement(u32 index) const {
    if (source == nullptr) return addend + (stride * (index / repeatCount));
    const u32 value = source[size_t{index} * stride];
    return value == ~0U ? value : value + addend;
  }
};

struct CopyRuns {
  static constexpr const char* kName = "CopyRuns";
  Grid grid;  // an item is a run
  const CopyRun* runs;
};

struct Activation {
  const float* x;
  const float* bias;
  bool hasRelu;
  float* scales;  // the inverse standard deviations; null without layer normalisation
};

struct Activate {
  static constexpr const char* kName = "Activate";
  Grid grid;
  Activation activation;
  float* result;
};

struct DifferentiateActivation {
  static constexpr const char* kName = "DifferentiateActivation";
  Grid grid;
  Activation activation;
  const float* gradient;
  const float* y;
  float* result;
};

struct Softmax {
  static constexpr const char* kName = "Softmax";
  Grid grid;
  const float* x;
  float* result;
};

struct DifferentiateSoftmax {
  static constexpr const char* kName = "DifferentiateSoftmax";
  Grid grid;
  const float* gradient;
  const float* y;
  float* result;
};

// Row i is `weights[i]` times row `indices[i]` of `x`. The defaults for null are 1 and i.
struct RowSource {
  const float* x;
  const u32* indices;
  const float* weights;
};

// result = source + base, where `base` may be null or equal to `result`.
struct CopyRows {
  static constexpr const char* kName = "CopyRows";
  Grid grid;
  RowSource source;
  const float* base;
  float* result;
};

// Adds each row of `source` to its row of `result`, which is row 0 if `rows.ids` is null.
struct AddRows {
  static constexpr const char* kName = "AddRows";
  Grid grid;
  RowIds rows;
  RowSource source;
  float* result;
};

// Adds transpose(weights) * x over each segment to `totals`. An item is one column of `weights` in
// one block. Null `weights` are a column of ones.
struct PoolRows {
  static constexpr const char* kName = "PoolRows";
  Grid grid;
  RowIds rows;
  const float* weights;
  u32 clusterCount;
  const float* x;
  double* totals;
};

struct RoundTotals {
  static constexpr const char* kName = "RoundTotals";
  Grid grid;
  const double* totals;
  float* result;
};

struct DifferentiatePooling {
  static constexpr const char* kName = "DifferentiatePooling";
  Grid grid;
  const u32* ids;
  const float* gradient;
  const float* weights;
  u32 clusterCount;
  const float* x;
  float* weightGradient;
  float* xGradient;
};

struct MaximizeRows {
  static constexpr const char* kName = "MaximizeRows";
  Grid grid;
  RowIds rows;
  const float* x;
  float* maxima;
};

// Adds the number of each segment's rows that equal its maximum to `tieCounts`.
struct CountTies {
  static constexpr const char* kName = "CountTies";
  Grid grid;
  RowIds rows;
  const float* x;
  const float* maxima;
  float* tieCounts;
};

struct DifferentiateMaxima {
  static constexpr const char* kName = "DifferentiateMaxima";
  Grid grid;
  const u32* ids;
  const float* x;
  const float* maxima;
  const float* tieCounts;
  const float* gradient;
  float* result;
};

struct Attention {
  const float* queries;
  const float* x;
  const u32* sequences;
  u32 sequenceLength;
  float* attended;
  float* weights;
};

struct Attend {
  static constexpr const char* kName = "Attend";
  Grid grid;
  Attention attention;
};

// Writes `queryGradient`, and adds to `xGradient`.
struct DifferentiateAttention {
  static constexpr const char* kName = "DifferentiateAttention";
  Grid grid;
  Attention attention;
  const float* gradient;
  float* queryGradient;
  float* xGradient;
};

}  // namespace tsgn::cuda
