#pragma once

namespace tsgn {

// Starts to load the cache line of `address`, which need not be valid.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC treats a function that only prefetches as pure, and removes the calls to it.
  asm volatile("");  // NOLINT(hicpp-no-assembler)
}

}  // namespace tsgn
