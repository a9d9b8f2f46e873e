#pragma once

// Run-time dispatch on the vector instruction set. A kernel is a lambda of plain loops, compiled
// once per instruction set. FMA contraction is disabled, so all versions give identical bits.
// node-gyp disables strict aliasing, so a kernel is copied: no store can alias what the copy
// captures by value.

#if defined(__GNUC__)
#define TSGN_INLINE __attribute__((always_inline))
#else
#define TSGN_INLINE
#endif

namespace tsgn {

#if defined(__GNUC__) && defined(__x86_64__)

template <class Kernel>
__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,bmi2,popcnt"),
               flatten)) void runAvx512(Kernel kernel) {
  kernel();
}

template <class Kernel>
__attribute__((target("avx2,bmi2,popcnt"), flatten)) void runAvx2(Kernel kernel) {
  kernel();
}

template <class Kernel>
void runVectorized(const Kernel& kernel) {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    runAvx512(kernel);
  } else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    runAvx2(kernel);
  } else {
    kernel();
  }
}

#else

template <class Kernel>
void runVectorized(const Kernel& kernel) {
  kernel();
}

#endif

}  // namespace tsgn
