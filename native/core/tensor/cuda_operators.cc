// The CUDA forms of the operators in tensor/kernels/, which documents their operands and flags. An
// operator that needs scratch memory takes it as an additional output, because the address of an
// output is stable under a CUDA graph.
//
// Shapes and indices are not checked: the programs and the collated batches come from this library.

#include "tensor/cuda_operators.h"

#include <bit>
#include <limits>

#include "tensor/cuda_driver.h"
#include "tensor/cuda_kernels.h"

namespace tsgn {
namespace {

const float* getFloats(const Operand& operand) { return static_cast<const float*>(operand.data); }
const u32* getIndices(const Operand& operand) { return static_cast<const u32*>(operand.data); }
cuda::RowIds getRowIds(const Operand& operand) {
  return {getIndices(operand), operand.getRows().size()};
}

cuda::Grid getRowGrid(const Operand& operand) {
  const auto rows = operand.getRows();
  return {rows.count, static_cast<u32>(rows.width)};
}

cuda::Grid getBlockGrid(size_t rowCount, u32 width) {
  return {(rowCount + cuda::kBlockRows - 1) / cuda::kBlockRows, width};
}

float* fillOnDevice(const KernelCall& call, float* data, size_t count, float value) {
  const CudaDriver& driver = CudaDriver::get();
  driver.check(driver.fill(data, std::bit_cast<u32>(value), count, call.stream));
  return data;
}

float* allocateFilled(KernelCall& call, size_t index, size_t rowCount, size_t width, float value) {
  return fillOnDevice(call, call.allocate(index, rowCount, width), rowCount * width, value);
}

void launchAddRows(const KernelCall& call, cuda::RowIds rows, cuda::RowSource source, u32 width,
                   float* result) {
  launchKernel(call.stream, cuda::AddRows{getBlockGrid(rows.count, width), rows, source, result});
}

void launchActivate(KernelCall& call) {
  const cuda::Grid grid = getRowGrid(call[0]);
  float* const scales = call.hasFlag(kLayerNorm) ? call.allocate(1, grid.itemCount, 1) : nullptr;
  const cuda::Activation activation{getFloats(call[0]), getFloats(call[1]), call.hasFlag(kRelu),
                                    scales};
  launchKernel(call.stream, cuda::Activate{grid, activation, call.allocateLike(0, call[0]).data});
}

void launchActivateGradient(KernelCall& call) {
  const cuda::Grid grid = getRowGrid(call[0]);
  cuda::Activation activation{nullptr, nullptr, call.hasFlag(kRelu), nullptr};
  if (call.hasFlag(kLayerNorm)) {
    activation = {getFloats(call[3]), getFloats(call[4]), call.hasFlag(kRelu),
                  const_cast<float*>(getFloats(call[2]))};
  }
  float* const result = call.allocateLike(0, call[0]).data;
  launchKernel(call.stream, cuda::DifferentiateActivation{grid, activation, getFloats(call[0]),
                                                          getFloats(call[1]), result});
  float* const biasGradient = fillOnDevice(call, call.allocate(1, grid.width), grid.width, 0);
  launchAddRows(call, {nullptr, grid.itemCount}, {result, nullptr, nullptr}, grid.width,
                biasGradient);
}

void launchSoftmax(KernelCall& call) {
  launchKernel(call.stream, cuda::Softmax{getRowGrid(call[0]), getFloats(call[0]),
                                          call.allocateLike(0, call[0]).data});
}

void launchSoftmaxGradient(KernelCall& call) {
  launchKernel(call.stream,
               cuda::DifferentiateSoftmax{getRowGrid(call[0]), getFloats(call[0]),
                                          getFloats(call[1]), call.allocateLike(0, call[0]).data});
}

void launchGather(KernelCall& call, const Operand& x, const float* base) {
  const cuda::Grid grid{getRowIds(call[1]).count, getRowGrid(x).width};
  const cuda::RowSource source{getFloats(x), getIndices(call[1]), nullptr};
  launchKernel(call.stream,
               cuda::CopyRows{grid, source, base, call.allocate(0, grid.itemCount, grid.width)});
}

void launchScatter(KernelCall& call) {
  const cuda::Grid grid{call[0].getSize(0), getRowGrid(call[2]).width};
  float* const result = call.allocate(0, grid.itemCount, grid.width);
  if (call.hasFlag(kZeroBase)) {
    fillOnDevice(call, result, grid.itemCount * grid.width, 0);
  } else if (call[0].data != result) {
    const cuda::RowSource base{getFloats(call[0]), nullptr, nullptr};
    launchKernel(call.stream, cuda::CopyRows{grid, base, nullptr, result});
  }
  launchAddRows(call, getRowIds(call[1]), {getFloats(call[2]), nullptr, nullptr}, grid.width,
                result);
}

void launchLinkSum(KernelCall& call) {
  const cuda::Grid grid = getRowGrid(call[0]);
  float* const result = call.allocateLike(0, call[0]).data;
  const cuda::RowSource selves{getFloats(call[0]), nullptr, getFloats(call[4])};
  const cuda::RowSource neighbors{getFloats(call[0]), getIndices(call[2]), getFloats(call[3])};
  launchKernel(call.stream, cuda::CopyRows{grid, selves, nullptr, result});
  launchAddRows(call, getRowIds(call[1]), neighbors, grid.width, result);
}

// The last three operands are x, the segment of each row, and a tensor with a row for each segment.
// The scratch output has two elements for each element of `result`.
void launchPooling(KernelCall& call, const float* weights, u32 clusterCount, float* result) {
  const span<const Operand> operands = call.inputs.last(3);
  const cuda::RowIds rows = getRowIds(operands[1]);
  const size_t segmentCount = operands[2].getSize(0);
  const u32 width = getRowGrid(operands[0]).width;
  auto* const totals = reinterpret_cast<double*>(
      allocateFilled(call, 1, segmentCount, size_t{2} * clusterCount * width, 0));
  const cuda::Grid grid{getBlockGrid(rows.count, width).itemCount * clusterCount, width};
  launchKernel(call.stream,
               cuda::PoolRows{grid, rows, weights, clusterCount, getFloats(operands[0]), totals});
  launchKernel(call.stream,
               cuda::RoundTotals{{segmentCount * clusterCount, width}, totals, result});
}

void launchSegmentSum(KernelCall& call) {
  launchPooling(call, nullptr, 1, call.allocate(0, call[2].getSize(0), getRowGrid(call[0]).width));
}

void launchSegmentPool(KernelCall& call) {
  const u32 clusterCount = getRowGrid(call[0]).width;
  launchPooling(call, getFloats(call[0]), clusterCount,
                call.allocate(0, call[3].getSize(0), clusterCount, getRowGrid(call[1]).width));
}

void launchSegmentPoolGradient(KernelCall& call) {
  launchKernel(call.stream,
               cuda::DifferentiatePooling{
                   getRowGrid(call[2]), getIndices(call[3]), getFloats(call[0]), getFloats(call[1]),
                   getRowGrid(call[1]).width, getFloats(call[2]),
                   call.allocateLike(0, call[1]).data, call.allocateLike(1, call[2]).data});
}

void launchSegmentMax(KernelCall& call) {
  const auto [rowCount, width] = getRowGrid(call[0]);
  float* const maxima =
      allocateFilled(call, 0, call[2].getSize(0), width, -std::numeric_limits<float>::infinity());
  launchKernel(call.stream, cuda::MaximizeRows{getBlockGrid(rowCount, width), getRowIds(call[1]),
                                               getFloats(call[0]), maxima});
}

// The scratch output has the shape of the maxima.
void launchSegmentMaxGradient(KernelCall& call) {
  const cuda::Grid grid = getRowGrid(call[2]);
  const float* const maxima = getFloats(call[1]);
  const float* const x = getFloats(call[2]);
  float* const tieCounts = allocateFilled(call, 1, call[1].getSize(0), grid.width, 0);
  launchKernel(call.stream, cuda::CountTies{getBlockGrid(grid.itemCount, grid.width),
                                            getRowIds(call[3]), x, maxima, tieCounts});
  launchKernel(call.stream,
               cuda::DifferentiateMaxima{grid, getIndices(call[3]), x, maxima, tieCounts,
                                         getFloats(call[0]), call.allocateLike(0, call[2]).data});
}

// The last three operands are the queries, x and the sequences.
cuda::Attention getAttention(const KernelCall& call, float* attended, float* weights) {
  const span<const Operand> operands = call.inputs.last(3);
  return {getFloats(operands[0]),
          getFloats(operands[1]),
          getIndices(operands[2]),
          getRowGrid(operands[2]).width,
          attended,
          weights};
}

void launchAttention(KernelCall& call) {
  const cuda::Attention attention =
      getAttention(call, call.allocateLike(0, call[1]).data, call.allocateLike(1, call[2]).data);
  launchKernel(call.stream, cuda::Attend{getRowGrid(call[1]), attention});
}

void launchAttentionGradient(KernelCall& call) {
  const cuda::Grid grid = getRowGrid(call[0]);
  const cuda::Attention attention = getAttention(call, const_cast<float*>(getFloats(call[1])),
                                                 const_cast<float*>(getFloats(call[2])));
  float* const xGradient = allocateFilled(call, 1, grid.itemCount, grid.width, 0);
  launchKernel(call.stream,
               cuda::DifferentiateAttention{grid, attention, getFloats(call[0]),
                                            call.allocateLike(0, call[3]).data, xGradient});
}

constexpr std::array kCudaOperators{
    Kernel{"Activate", launchActivate, true},
    Kernel{"ActivateGradient", launchActivateGradient, true},
    Kernel{"RowSoftmax", launchSoftmax, true},
    Kernel{"RowSoftmaxGradient", launchSoftmaxGradient, true},
    Kernel{"GatherRows", [](KernelCall& call) { launchGather(call, call[0], nullptr); }},
    Kernel{"GatherAdd", [](KernelCall& call) { launchGather(call, call[2], getFloats(call[0])); },
           true},
    Kernel{"ScatterRows", launchScatter, true},
    Kernel{"LinkSum", launchLinkSum},
    Kernel{"SegmentSum", launchSegmentSum},
    Kernel{"SegmentPool", launchSegmentPool},
    Kernel{"SegmentPoolGradient", launchSegmentPoolGradient},
    Kernel{"SegmentMax", launchSegmentMax},
    Kernel{"SegmentMaxGradient", launchSegmentMaxGradient},
    Kernel{"SequenceAttention", launchAttention},
    Kernel{"SequenceAttentionGradient", launchAttentionGradient},
};

}  // namespace

span<const Kernel> listCudaOperators() { return kCudaOperators; }

}  // namespace tsgn
