#pragma once

#include "tensor/ort_api.h"

namespace tsgn {

// Return the ONNX operator domain "tsgn", with the kernels of tensor/kernels/ for the CPU provider,
// or those of tensor/cuda/ for the CUDA provider. Each operator takes any number of inputs, gives
// float32 outputs, and has the integer attribute `flags`.
OrtApi::Object getCpuOperatorDomain();
OrtApi::Object getCudaOperatorDomain();

}  // namespace tsgn
