#pragma once

// The threads of one item, which are its lanes. A thread block is `blockDim.x` lanes, a power of
// two of at most 32, by `blockDim.y` items. NVRTC includes this file before each .cu file, and
// treats every function as a device function. native/mock/ replaces it with a single lane.

#include "arguments.h"

// Defines the kernel `Name`. Its body has the parameters `arguments` and `item`.
#define TSGN_KERNEL(Name)                                                                    \
  void runItem(const Name& arguments, size_t item);                                          \
  extern "C" __global__ void __launch_bounds__(kThreadsPerBlock) run##Name(Name arguments) { \
    const size_t item = (size_t{blockIdx.x} * blockDim.y) + threadIdx.y;                     \
    if (item < arguments.grid.itemCount) runItem(arguments, item);                           \
  }                                                                                          \
  __forceinline__ void runItem(const Name& arguments, size_t item)

namespace tsgn::cuda {

inline u32 getLane() { return threadIdx.x; }
inline u32 countLanes() { return blockDim.x; }

inline u32 getLaneMask() { return (~0U >> (32 - blockDim.x)) << (threadIdx.y * blockDim.x % 32); }

// Makes each lane's earlier writes visible to the other lanes.
inline void synchronizeLanes() { __syncwarp(getLaneMask()); }

// Returns the combination of every lane's `value` to each lane.
template <class Combine>
float reduceLanes(float value, const Combine& combine) {
  for (u32 distance = blockDim.x / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(getLaneMask(), value, static_cast<int>(distance)));
  }
  return value;
}

template <class T>
void addAtomically(T* target, T value) {
  atomicAdd(target, value);
}

// Requires `target` to be aligned to 16 bytes.
inline void addFourAtomically(float* target, const float (&values)[4]) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float4*>(target), {values[0], values[1], values[2], values[3]});
#else
  for (u32 index = 0; index < 4; ++index) atomicAdd(target + index, values[index]);
#endif
}

// As integers, the bits of positive floats ascend with their values, and those of negative floats
// descend.
inline void maximizeAtomically(float* target, float value) {
  const int bits = __float_as_int(value);
  if (bits >= 0) {
    atomicMax(reinterpret_cast<int*>(target), bits);
  } else {
    atomicMin(reinterpret_cast<u32*>(target), static_cast<u32>(bits));
  }
}

}  // namespace tsgn::cuda
