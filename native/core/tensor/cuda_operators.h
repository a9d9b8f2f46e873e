#pragma once

#include "tensor/kernels/kernel.h"

namespace tsgn {

// Returns the operators that enqueue the kernels of tensor/cuda/.
span<const Kernel> listCudaOperators();

}  // namespace tsgn
