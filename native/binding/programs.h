#pragma once

#include "tensor/program.h"
#include "values.h"

namespace tsgn::binding {

// Reads a TensorSpec. A dynamic size is a string in JavaScript, and becomes -1.
inline TensorSpec readTensorSpec(Napi::Value value) {
  const auto readSize = [](Napi::Value size) {
    return size.IsString() ? std::int64_t{-1} : std::int64_t{readClampedU32(size)};
  };
  return {readString(getField(value, "name")), readString(getField(value, "field")),
          readClampedU32(getField(value, "offset")),
          readString(getField(value, "type")) == "float32",
          readList(getField(value, "shape"), readSize)};
}

inline Program readProgram(Napi::Value value) {
  return {copyTypedArray<u8>(getField(value, "model")),
          readList(getField(value, "inputs"), readTensorSpec),
          readList(getField(value, "outputs"), readTensorSpec)};
}

}  // namespace tsgn::binding
