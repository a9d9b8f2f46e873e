#pragma once

#include "runtime/types.h"

namespace tsgn {

// The SplitMix64 finaliser: a bijection in which every input bit affects every output bit.
constexpr u64 mixBits(u64 bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

// The SplitMix64 generator. The distributions of <random> differ between standard libraries, and a
// seed must give the same results on every platform.
class Random {
 public:
  explicit Random(u64 seed, u64 stream = 0) : state_(mixBits(mixBits(seed) + stream)) {}

  u64 next() { return mixBits(state_ += kIncrement); }
  // Advances the state as `count` calls of `next` do.
  void discard(u64 count) { state_ += count * kIncrement; }
  // Returns an integer in [0, bound).
  u32 nextBelow(u32 bound) { return static_cast<u32>(((next() >> 32) * bound) >> 32); }
  // Returns a uniform double in [0, 1).
  double nextDouble() {
    return static_cast<double>(static_cast<std::int64_t>(next() >> 11)) * 0x1p-53;
  }

 private:
  static constexpr u64 kIncrement = 0x9e3779b97f4a7c15ULL;

  u64 state_;
};

}  // namespace tsgn
