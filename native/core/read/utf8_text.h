#pragma once

#include <bit>
#include <string_view>

#include "runtime/types.h"

namespace tsgn {

inline bool isAscii(std::string_view text) {
  // With no early exit, the loop is vectorized.
  u8 allBits = 0;
  for (const char c : text) allBits |= static_cast<u8>(c);
  return allBits < 0x80;
}

// Follows table 3-7 of the Unicode standard, which excludes overlong forms and surrogates.
inline bool isValidUtf8(std::string_view text) {
  if (isAscii(text)) return true;
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<u8>(text[i++]);
    if (lead < 0x80) continue;
    const size_t end = i + std::countl_one(lead) - 1;
    if (lead < 0xC2 || lead > 0xF4 || end > text.size()) return false;
    const auto second = static_cast<u8>(text[i]);
    if ((lead == 0xE0 && second < 0xA0) || (lead == 0xED && second > 0x9F) ||
        (lead == 0xF0 && second < 0x90) || (lead == 0xF4 && second > 0x8F)) {
      return false;
    }
    for (; i < end; ++i) {
      if ((static_cast<u8>(text[i]) & 0xC0) != 0x80) return false;
    }
  }
  return true;
}

}  // namespace tsgn
