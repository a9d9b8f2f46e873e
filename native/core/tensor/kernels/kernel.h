#pragma once

// The fused CPU operators of the networks. src/autodiff/ defines each one's equivalent in standard
// ONNX operators, and the TypeScript tests compare the two. A kernel runs on one thread.

#include <array>
#include <vector>

#include "runtime/error.h"
#include "runtime/types.h"

namespace tsgn {

// Flags of Activate and its gradient.
inline constexpr u32 kRelu = 1;
inline constexpr u32 kLayerNorm = 2;
// Flag of ScatterRows: `base` only gives the result's row count, and is treated as zeros.
inline constexpr u32 kZeroBase = 1;

using Shape = span<const std::int64_t>;

// A row-major view. For a tensor of higher rank, the last axis is the width.
template <class T>
struct Rows {
  T* data;
  size_t count;
  size_t width;

  T* operator[](size_t row) const { return data + (row * width); }
  [[nodiscard]] size_t size() const { return count * width; }
};

struct Operand {
  const void* data = nullptr;
  Shape shape;

  [[nodiscard]] size_t getSize(size_t axis) const {
    require(axis < shape.size(), "A kernel's operand has too few axes.");
    return static_cast<size_t>(shape[axis]);
  }
  template <class T = float>
  [[nodiscard]] Rows<const T> getRows() const {
    const size_t width = getSize(shape.size() - 1);
    size_t count = 1;
    for (size_t axis = 0; axis + 1 < shape.size(); ++axis) count *= getSize(axis);
    return {static_cast<const T*>(data), count, width};
  }
  // Returns all elements. Read indices as u32, so that a negative one fails a bounds check.
  template <class T>
  [[nodiscard]] span<const T> getElements() const {
    return {static_cast<const T*>(data), getRows<T>().size()};
  }
};

class KernelCall {
 public:
  explicit KernelCall(u32 flags) : flags_(flags) {}
  virtual ~KernelCall() = default;

  span<const Operand> inputs;
  // For an operator of cuda_operators.cc, whose operands are in device memory.
  void* stream = nullptr;

  [[nodiscard]] const Operand& operator[](size_t index) const {
    require(index < inputs.size(), "A kernel has too few operands.");
    return inputs[index];
  }
  [[nodiscard]] bool hasFlag(u32 flag) const { return (flags_ & flag) != 0; }

  // Allocates output `index`, whose elements are uninitialized.
  virtual float* allocateOutput(size_t index, Shape shape) = 0;

  Rows<float> allocateLike(size_t index, const Operand& operand) {
    const Rows<const float> rows = operand.getRows();
    return {allocateOutput(index, operand.shape), rows.count, rows.width};
  }
  template <class... Sizes>
  float* allocate(size_t index, Sizes... sizes) {
    return allocateOutput(index, std::array{static_cast<std::int64_t>(sizes)...});
  }

 private:
  u32 flags_;
};

inline void requireShapes(bool areCompatible) {
  require(areCompatible, "A kernel's operands have incompatible shapes.");
}

inline void requireIndices(span<const u32> indices, size_t rowCount) {
  u32 maxIndex = 0;
  for (const u32 index : indices) maxIndex = index > maxIndex ? index : maxIndex;
  require(indices.empty() || maxIndex < rowCount, "A kernel's index is out of range.");
}

struct Kernel {
  const char* name;
  void (*compute)(KernelCall&);
  // Whether the first output may alias the first input.
  bool canRunInPlace = false;
};

span<const Kernel> listRowKernels();
span<const Kernel> listProductKernels();
span<const Kernel> listIndexKernels();
span<const Kernel> listNeighborKernels();
span<const Kernel> listAttentionKernels();

inline std::vector<Kernel> listKernels() {
  std::vector<Kernel> kernels;
  for (const span<const Kernel> group : {listRowKernels(), listProductKernels(), listIndexKernels(),
                                         listNeighborKernels(), listAttentionKernels()}) {
    kernels.insert(kernels.end(), group.begin(), group.end());
  }
  return kernels;
}

}  // namespace tsgn
