// Converts a binary decimal to text by repeated long division by 10^9.
// Preconditions: `bytes` has 1 to kMaxDecimalBytes bytes, and `scale` is at most kMaxDecimalScale.
// Cost: quadratic in the number of significant bytes, and no allocation.

#include "read/decimal_text.h"

#include <algorithm>
#include <cstring>

namespace tsgn {

std::string_view formatDecimal(std::string_view bytes, u32 scale, DecimalTextBuffer& buffer) {
  constexpr u64 kGroupBase = 1'000'000'000;
  constexpr int kGroupDigits = 9;
  const bool isNegative = static_cast<u8>(bytes[0]) >= 0x80;
  std::array<u32, kMaxDecimalBytes / sizeof(u32)> limbs{};  // most significant first
  limbs.fill(isNegative ? kNone : 0);
  std::memcpy(reinterpret_cast<char*>(limbs.data()) + sizeof limbs - bytes.size(), bytes.data(),
              bytes.size());
  u64 carry = isNegative ? 1 : 0;
  for (size_t index = limbs.size(); index-- > 0; carry >>= 32) {
    carry += __builtin_bswap32(isNegative ? ~limbs[index] : limbs[index]);
    limbs[index] = static_cast<u32>(carry);
  }

  buffer.fill('0');
  char* const end = buffer.data() + buffer.size();
  char* begin = end;
  for (size_t firstLimb = 0; firstLimb < limbs.size();) {
    if (limbs[firstLimb] == 0) {
      ++firstLimb;
      continue;
    }
    u64 remainder = 0;
    for (u32& limb : span(limbs).subspan(firstLimb)) {
      const u64 dividend = (remainder << 32) | limb;
      limb = static_cast<u32>(dividend / kGroupBase);
      remainder = dividend % kGroupBase;
    }
    for (int digit = 0; digit < kGroupDigits; ++digit, remainder /= 10)
      *--begin = static_cast<char>('0' + (remainder % 10));
  }

  char* const fraction = end - scale;
  begin =
      std::find_if(std::min(begin, fraction - 1), fraction - 1, [](char c) { return c != '0'; });
  if (scale > 0) {
    *std::copy(begin, fraction, begin - 1) = '.';
    --begin;
  }
  if (isNegative) *--begin = '-';
  return {begin, end};
}

}  // namespace tsgn
