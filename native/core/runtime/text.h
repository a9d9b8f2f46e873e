#pragma once

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/types.h"

// Text formatting. Each write function returns the end of its text, and may overwrite up to
// kMaxNumberBytes from `out`, which lets it store eight digits at once.

namespace tsgn {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kMaxNumberBytes = 32;

// Returns the decimal digits of `number` < 10^8, one per byte, the leading digit in the lowest.
inline u64 unpackEightDigits(u32 number) {
  const u64 fourDigitGroups = (number / 10000) | (u64{number % 10000} << 32);
  const u64 hundreds = ((fourDigitGroups * 10486) >> 20) & 0x0000007f0000007fULL;
  const u64 twoDigitGroups = hundreds | ((fourDigitGroups - (hundreds * 100)) << 16);
  const u64 tens = ((twoDigitGroups * 103) >> 10) & 0x000f000f000f000fULL;
  return tens | ((twoDigitGroups - (tens * 10)) << 8);
}

inline constexpr u64 kAsciiZeros = 0x3030303030303030ULL;

inline char* writeInteger(char* out, u64 number) {
  if (number >= 100'000'000) return std::to_chars(out, out + kMaxNumberBytes, number).ptr;
  const u64 digits = unpackEightDigits(static_cast<u32>(number));
  const int leadingZeros = std::countr_zero(digits | (u64{1} << 56)) / 8;
  const u64 characters = (digits | kAsciiZeros) >> (8 * leadingZeros);
  std::memcpy(out, &characters, sizeof characters);
  return out + 8 - leadingZeros;
}

// Writes the shortest text that round-trips. Integers below 1e15 have no exponent.
inline char* writeNumber(char* out, double number) {
  if (std::abs(number) < 1e15 && number == std::trunc(number)) {
    return std::to_chars(out, out + kMaxNumberBytes, static_cast<std::int64_t>(number)).ptr;
  }
  return std::to_chars(out, out + kMaxNumberBytes, number).ptr;
}

// Writes a logarithmic weight with seven decimals, which is the precision of a float near 1 and ten
// times as fast as the shortest form. Magnitudes outside [1e-3, 9.9) use the shortest form.
inline char* writeNumber(char* out, float number) {
  const double magnitude = std::abs(number);
  if (magnitude >= 9.9 || magnitude < 1e-3)
    return std::to_chars(out, out + kMaxNumberBytes, number).ptr;
  *out = '-';
  out += number < 0 ? 1 : 0;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): positive, and lround is a library call
  const u64 characters = unpackEightDigits(static_cast<u32>((magnitude * 1e7) + 0.5)) | kAsciiZeros;
  std::memcpy(out + 1, &characters, sizeof characters);
  out[0] = out[1];
  out[1] = '.';
  return out + 9;
}

// On: a CSV field that a spreadsheet would evaluate as a formula gets a leading apostrophe. Off is
// for intermediate files, whose text must be unchanged.
enum class FormulaEscaping : u8 { On, Off };

// Whether formatCsvField would return `text` unchanged, with any escaping.
bool isPlainCsvField(std::string_view text);

// Returns `text` as a CSV field, quoted if it contains a delimiter, a quote or a line break.
std::string formatCsvField(std::string_view text, FormulaEscaping formulaEscaping);

// Escapes `text` for an XML attribute value. Characters that XML forbids become U+FFFD.
std::string escapeXml(std::string_view text);

}  // namespace tsgn
