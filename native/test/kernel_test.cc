// Runs the CPU kernels on exactly sized buffers, for the sanitizers. The TypeScript tests check
// their values through ONNX Runtime.

#include <cmath>
#include <deque>
#include <numeric>
#include <string_view>

#include "harness.h"
#include "tensor/block_pool.h"
#include "tensor/kernels/kernel.h"
#include "tensor/kernels/lanes.h"

namespace tsgn::test {
namespace {

struct TestTensor {
  std::vector<std::int64_t> shape;
  std::vector<float> values;
  std::vector<u32> indices;
};

size_t countElements(Shape shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies{});
}

TestTensor createValues(const std::vector<std::int64_t>& shape) {
  std::vector<float> values(countElements(shape));
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i));
  return {shape, values, {}};
}

// Ascending indices that cover 0 to `limit` - 1.
TestTensor createIndices(const std::vector<std::int64_t>& shape, size_t limit) {
  std::vector<u32> indices(countElements(shape));
  for (size_t i = 0; i < indices.size(); ++i)
    indices[i] = static_cast<u32>(i * limit / indices.size());
  return {shape, {}, indices};
}

class TestCall final : public KernelCall {
 public:
  using KernelCall::KernelCall;

  float* allocateOutput(size_t /*index*/, Shape shape) override {
    return outputs.emplace_back(countElements(shape), NAN).data();
  }

  std::deque<std::vector<float>> outputs;
};

// Runs the kernel `name`, and returns whether it writes a finite value to every output element.
bool hasFiniteOutputs(std::string_view name, u32 flags, const std::vector<TestTensor>& tensors) {
  std::vector<Operand> operands;
  operands.reserve(tensors.size());
  for (const TestTensor& tensor : tensors) {
    const void* values = tensor.values.data();
    operands.push_back({tensor.values.empty() ? tensor.indices.data() : values, tensor.shape});
  }
  TestCall call(flags);
  call.inputs = operands;
  for (const Kernel& kernel : listKernels()) {
    if (kernel.name == name) kernel.compute(call);
  }
  return !call.outputs.empty() && std::ranges::all_of(call.outputs, [](const auto& output) {
    return std::ranges::all_of(output, [](float value) { return std::isfinite(value); });
  });
}

TEST(everyKernelFillsItsOutputsForAnyWidth) {
  constexpr std::int64_t kRowCount = 203;
  for (const std::int64_t width : {1, 7, 16, 27}) {
    const TestTensor x = createValues({kRowCount, width});
    const TestTensor row = createValues({width});
    const TestTensor column = createValues({kRowCount, 1});
    const TestTensor weights = createValues({kRowCount, 9});
    const TestTensor rows = createIndices({kRowCount}, kRowCount);
    const TestTensor sequences = createIndices({kRowCount, 9}, kRowCount);
    const TestTensor ids = createIndices({kRowCount}, 2);
    const TestTensor perSegment = createValues({2, width});
    const TestTensor stack = createValues({2, 9, width});
    check(hasFiniteOutputs("Activate", 3, {x, row}));
    check(hasFiniteOutputs("ActivateGradient", 3, {x, x, column, x, row}));
    check(hasFiniteOutputs("RowSoftmax", 0, {x}));
    check(hasFiniteOutputs("RowSoftmaxGradient", 0, {x, x}));
    check(hasFiniteOutputs("StackedProduct", 1, {stack, stack}));
    check(hasFiniteOutputs("StackedProduct", 2, {stack, stack}));
    check(hasFiniteOutputs("SegmentPool", 0, {weights, x, ids, perSegment}));
    check(hasFiniteOutputs("SegmentPoolGradient", 0, {stack, weights, x, ids}));
    check(hasFiniteOutputs("GatherRows", 0, {x, rows}));
    check(hasFiniteOutputs("ScatterRows", 0, {perSegment, ids, x}));
    check(hasFiniteOutputs("SegmentSum", 0, {x, ids, perSegment}));
    check(hasFiniteOutputs("SegmentMax", 0, {x, ids, perSegment}));
    check(hasFiniteOutputs("LinkSum", 0, {x, rows, ids, column, column}));
    check(hasFiniteOutputs("RangeSum", 1, {x, column, column, rows, ids, rows}));
    check(hasFiniteOutputs("CliqueSum", 0,
                           {x, column, column, createIndices({2, kRowCount}, 2), perSegment}));
    check(hasFiniteOutputs("SequenceAttention", 0, {x, x, sequences}));
    check(hasFiniteOutputs("SequenceAttentionGradient", 0, {x, x, weights, x, x, sequences}));
    check(catchErrorCode([&] { hasFiniteOutputs("GatherRows", 0, {perSegment, rows}); }) ==
          "INTERNAL");
  }
}

TEST(computeExpIsWithinItsErrorBound) {
  for (int step = -3200; step <= 0; ++step) {
    const float x = static_cast<float>(step) / 100;
    check(std::abs((computeExp(x) / std::exp(double{x})) - 1) < 3e-7);
  }
}

TEST(blockPoolReusesTheMostRecentlyFreedBlock) {
  BlockPool pool;
  const BlockPool::Activation activation(pool);
  for (const size_t bytes : {0, 1000, 5000, 3'000'000}) {
    void* const first = BlockPool::allocate(bytes);
    std::fill_n(static_cast<u8*>(first), bytes, 1);
    BlockPool::free(first);
    void* const second = BlockPool::allocate(bytes);
    check(second == first && reinterpret_cast<size_t>(second) % 64 == 0);
    BlockPool::free(second);
  }
  check(pool.getIdleBytes() > 3'000'000);
}

}  // namespace
}  // namespace tsgn::test
