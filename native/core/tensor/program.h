#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/types.h"

namespace tsgn {

// An input or output of a program. Its 32-bit elements start at `offset` in the array `field`, so
// all the parameters of a network are views of one vector.
struct TensorSpec {
  std::string name;
  std::string field;
  size_t offset = 0;
  bool isFloat = true;
  // At most one size is -1, which the length of the array determines.
  std::vector<std::int64_t> shape;

  // Returns the product of the sizes in `shape` that are not -1.
  [[nodiscard]] size_t countFixedElements() const {
    size_t count = 1;
    for (const std::int64_t size : shape) count *= size < 0 ? 1 : static_cast<size_t>(size);
    return count;
  }
};

// A serialized ONNX model, and where its inputs and outputs are stored.
struct Program {
  std::vector<u8> model;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
};

// 32-bit elements in host or device memory.
struct ArrayView {
  void* data = nullptr;
  size_t length = 0;

  ArrayView() = default;
  ArrayView(void* elements, size_t count) : data(elements), length(count) {}
  template <class T>
  ArrayView(span<T> values)  // NOLINT(google-explicit-constructor)
      : data(const_cast<std::remove_const_t<T>*>(values.data())),
        length(values.size_bytes() / sizeof(u32)) {}

  [[nodiscard]] size_t bytes() const { return length * sizeof(u32); }
  [[nodiscard]] ArrayView slice(size_t offset, size_t count) const {
    return {static_cast<u32*>(data) + offset, count};
  }
};

// Arrays by field name.
using Fields = std::unordered_map<std::string, ArrayView>;

}  // namespace tsgn
