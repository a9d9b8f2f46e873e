#pragma once

#include "tensor/cuda_stream.h"

namespace tsgn {

// Copies `array` to the device of `options`, and waits for the copy. Returns null if the device has
// no memory for it, or if the live copies would exceed `options.memoryLimitBytes` or a quarter of
// the memory that was free at the first call. Thread-safe.
CudaResource tryUpload(ArrayView array, const SessionOptions& options);

}  // namespace tsgn
