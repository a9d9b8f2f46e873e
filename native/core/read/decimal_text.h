#pragma once

#include <array>
#include <string_view>

#include "runtime/types.h"

namespace tsgn {

inline constexpr u32 kMaxDecimalBytes = 32;
inline constexpr u32 kMaxDecimalScale = 76;

// Holds a sign, a point, and the digits of kMaxDecimalBytes in groups of nine.
using DecimalTextBuffer = std::array<char, 96>;

// Formats the big-endian two's complement integer `bytes`, divided by 10^scale, with `scale` digits
// after the point. The result is a view of `buffer`.
std::string_view formatDecimal(std::string_view bytes, u32 scale, DecimalTextBuffer& buffer);

}  // namespace tsgn
