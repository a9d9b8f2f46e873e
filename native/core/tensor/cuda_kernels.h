#pragma once

#include <filesystem>

#include "runtime/task.h"
#include "tensor/cuda/arguments.h"

namespace tsgn {

// Compiles the kernels in `sourceDirectory`, which is tensor/cuda/, and loads them on a device.
// Later calls for that device do nothing. Throws UNAVAILABLE.
void loadCudaKernels(Task& task, int deviceIndex, const std::filesystem::path& sourceDirectory);

void launchKernel(void* stream, const char* name, cuda::Grid grid, span<const std::byte> arguments);

// Enqueues a kernel on `stream`, whose context must be current and have the kernels loaded.
template <class Arguments>
void launchKernel(void* stream, const Arguments& arguments) {
  launchKernel(stream, Arguments::kName, arguments.grid, std::as_bytes(span(&arguments, 1)));
}

}  // namespace tsgn
