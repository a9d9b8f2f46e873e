// The CUDA kernels, compiled for the host with one lane for each item, and a mock of NVRTC that
// compiles nothing.

#include <cmath>

#include "../core/tensor/cuda/arguments.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `Name` is a type
#define TSGN_KERNEL(Name)                                                                    \
  void runItem(const Name& arguments, size_t item);                                          \
  extern "C" void run##Name(const Name& arguments) {                                         \
    for (size_t item = 0; item < arguments.grid.itemCount; ++item) runItem(arguments, item); \
  }                                                                                          \
  void runItem(const Name& arguments, size_t item)
// NOLINTEND(bugprone-macro-parentheses)

namespace tsgn::cuda {

u32 getLane() { return 0; }
u32 countLanes() { return 1; }
void synchronizeLanes() {}
float reduceLanes(float value, const auto& /*combine*/) { return value; }

template <class T>
void addAtomically(T* target, T value) {
  *target += value;
}
void addFourAtomically(float* target, const float (&values)[4]) {
  for (const float value : values) *target++ += value;
}
void maximizeAtomically(float* target, float value) { *target = fmaxf(*target, value); }

}  // namespace tsgn::cuda

#include "../core/tensor/cuda/attention.cu"
#include "../core/tensor/cuda/indices.cu"
#include "../core/tensor/cuda/maxima.cu"
#include "../core/tensor/cuda/pooling.cu"
#include "../core/tensor/cuda/rows.cu"

extern "C" {
int nvrtcCreateProgram() { return 0; }
int nvrtcCompileProgram() { return 0; }
int nvrtcGetProgramLogSize() { return 0; }
int nvrtcGetProgramLog() { return 0; }
int nvrtcGetCUBINSize() { return 0; }
int nvrtcGetCUBIN() { return 0; }
int nvrtcDestroyProgram() { return 0; }
}
