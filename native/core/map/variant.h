#pragma once

#include <limits>

#include "runtime/types.h"

namespace tsgn {

// The graph variants, as defined in docs/definitions.md.
enum class Variant : u8 { Tn, Tsgn, Directed, Temporal, Multiple, Teg, Transfers };

constexpr bool isDirected(Variant variant) { return variant >= Variant::Directed; }
constexpr bool isTimed(Variant variant) {
  return variant == Variant::Temporal || variant == Variant::Multiple;
}
// Whether the nodes of `variant` are addresses and its links are edges. In the other variants,
// links are nodes.
constexpr bool hasAddressNodes(Variant variant) {
  return variant == Variant::Tn || variant == Variant::Teg || variant == Variant::Transfers;
}
// Whether each link of `variant` is one transfer. In the other variants, a link merges a pair's.
constexpr bool hasTransferLinks(Variant variant) {
  return variant == Variant::Multiple || variant == Variant::Transfers;
}

inline constexpr double kNoGapLimit = std::numeric_limits<double>::infinity();

struct Slicing {
  u32 count = 1;
  u32 maxLinks = kNone;  // per slice
  // If above 0, slices start at the multiples of this duration in Unix time, and `count` is unused.
  double seconds = 0;
};

struct Mapping {
  Variant variant = Variant::Tsgn;
  // Timed variants only: limits on the time between linked transactions. The stricter one applies.
  double maxGapSeconds = kNoGapLimit;
  double gapQuantile = 1;
  // Timed variants only: also link transactions with equal times, as the TSGN authors' code does.
  bool linksEqualTimes = false;
  Slicing slicing{};  // `teg` only
};

}  // namespace tsgn
