// Parses amounts in decimal, scientific or hex notation. The digits and the unit's power of ten are
// combined as text, so a value is rounded once. Any text is accepted; the time is linear in its
// length, which is limited to 400 bytes.

#include "read/amount_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>
#include <vector>

#include "read/cell.h"

namespace tsgn {
namespace {

constexpr double kInvalidNumber = std::numeric_limits<double>::quiet_NaN();
constexpr size_t kMaxAmountBytes = 400;
constexpr size_t kMaxHexDigits = 64;

// Returns mantissa * 10^exponent, correctly rounded. `mantissa` has digits and at most one point.
double parseScaled(std::string_view mantissa, int exponent) {
  std::array<char, kMaxAmountBytes + 16> text;  // NOLINT(*-member-init): filled next
  if (exponent != 0) {
    char* end = std::ranges::copy(mantissa, text.data()).out;
    *end++ = 'e';
    mantissa = {text.data(), std::to_chars(end, text.data() + text.size(), exponent).ptr};
  }
#ifdef _LIBCPP_VERSION  // older versions of libc++, as on macOS, have no from_chars for double
  const std::string terminated(mantissa);
  char* parseEnd = nullptr;
  const double value = std::strtod(terminated.c_str(), &parseEnd);
  return !terminated.empty() && *parseEnd == '\0' && std::isfinite(value) ? value : kInvalidNumber;
#else
  double value = 0;
  const char* end = mantissa.data() + mantissa.size();
  const auto result = std::from_chars(mantissa.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? value : kInvalidNumber;
#endif
}

std::string convertHexToDecimal(std::string_view digits) {
  constexpr u64 kBase = 1'000'000'000;
  std::vector<u64> limbs{0};  // least significant first
  for (const char digit : digits) {
    u64 carry = isDigit(digit) ? digit - '0' : (digit | 0x20) - 'a' + 10;
    for (u64& limb : limbs) {
      carry += limb * 16;
      limb = carry % kBase;
      carry /= kBase;
    }
    if (carry > 0) limbs.push_back(carry);
  }
  std::string decimal;
  for (size_t i = limbs.size(); i-- > 0;) decimal += std::to_string(kBase + limbs[i]).substr(1);
  return decimal;
}

// Returns the byte length of the group separator that starts `text`, or 0 if there is none.
size_t getSeparatorLength(std::string_view text, char groupMark) {
  if (text[0] == groupMark || text[0] == ' ' || text[0] == '\'' || text[0] == '_') return 1;
  if (text.starts_with("\xC2\xA0")) return 2;
  const bool isNarrowSpaceOrQuote =
      text.starts_with("\xE2\x80\xAF") || text.starts_with("\xE2\x80\x99");
  return isNarrowSpaceOrQuote ? 3 : 0;
}

// Removes the group separators from `text`, and replaces `decimalMark` by a point. Returns nullopt
// if `text` is malformed under that decimal mark.
std::optional<std::string> normalizeMantissa(std::string_view text, char decimalMark) {
  const size_t markOffset = std::min(text.find(decimalMark), text.size());
  const std::string_view decimals = text.substr(std::min(markOffset + 1, text.size()));
  if (!std::ranges::all_of(decimals, isDigit)) return std::nullopt;
  std::string integerDigits;
  size_t groupCount = 0;
  size_t groupLength = 0;
  for (std::string_view remaining = text.substr(0, markOffset); !remaining.empty();) {
    if (isDigit(remaining[0])) {
      integerDigits += remaining[0];
      ++groupLength;
      remaining.remove_prefix(1);
      continue;
    }
    const size_t length = getSeparatorLength(remaining, decimalMark == '.' ? ',' : '.');
    // Groups have three digits, or two in the Indian numbering system.
    if (length == 0 || groupLength > 3 || groupLength < (groupCount == 0 ? 1 : 2) ||
        integerDigits[0] == '0')
      return std::nullopt;
    ++groupCount;
    groupLength = 0;
    remaining.remove_prefix(length);
  }
  if (groupCount > 0 && groupLength != 3) return std::nullopt;
  return integerDigits.append(".").append(decimals);
}

double parseWithSeparators(std::string_view text, int exponent, char decimalMark,
                           NumberEvidence& evidence) {
  const auto pointMantissa = normalizeMantissa(text, '.');
  const auto commaMantissa = normalizeMantissa(text, ',');
  if (pointMantissa && commaMantissa) {
    if (*pointMantissa != *commaMantissa) {
      recordExample(text.find(',') == std::string_view::npos ? evidence.ambiguousPoint
                                                             : evidence.ambiguousComma,
                    text);
    }
    return parseScaled(decimalMark == ',' ? *commaMantissa : *pointMantissa, exponent);
  }
  if (!pointMantissa && !commaMantissa) return kInvalidNumber;
  recordExample(pointMantissa ? evidence.decimalPoint : evidence.decimalComma, text);
  return parseScaled(pointMantissa ? *pointMantissa : *commaMantissa, exponent);
}

// Removes a unit or ticker from the end of `text`, and returns its decimal places. Returns
// `decimalPlaces` if there is none.
int consumeUnit(std::string_view& text, int decimalPlaces, NumberEvidence& evidence) {
  size_t start = text.size();
  while (start > 0 && isLetter(text[start - 1])) --start;
  std::string unit(text.substr(start));
  const bool isUpperCase = std::ranges::all_of(unit, [](char c) { return c <= 'Z'; });
  const bool isCoin =
      unit.size() >= 3 && unit.size() <= 6 && isUpperCase && start > 0 && !isDigit(text[start - 1]);
  if (!isCoin && !isOneOf(unit, {"wei", "gwei", "eth", "ether"})) return decimalPlaces;
  text = trimSpaces(text.substr(0, start));
  if (isOneOf(unit, {"wei", "gwei"})) return unit.size() == 3 ? 18 : 9;
  if (isOneOf(unit, {"eth", "ether"})) unit = "ETH";
  recordCoin(evidence, unit);
  return 0;
}

// Removes the exponent from `text` and returns it: 0 if absent, nullopt if malformed.
std::optional<int> consumeExponent(std::string_view& text) {
  const size_t start = text.find_first_of("eE");
  if (start == std::string_view::npos) return 0;
  std::string_view digits = text.substr(start + 1);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  text = text.substr(0, start);
  std::int16_t exponent = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, exponent);
  return result.ec == std::errc() && result.ptr == end ? std::optional<int>(exponent)
                                                       : std::nullopt;
}

}  // namespace

double parseAmount(std::string_view text, int decimalPlaces, char decimalMark,
                   NumberEvidence& evidence) {
  if (text.empty() || text.size() > kMaxAmountBytes) return kInvalidNumber;
  // Fast path: only digits, and one point once the evidence shows that the column uses a point.
  size_t digitCount = 0;
  size_t pointCount = 0;
  for (const char c : text) {
    digitCount += isDigit(c) ? 1 : 0;
    pointCount += c == '.' ? 1 : 0;
  }
  const bool usesPoint =
      !evidence.decimalPoint.empty() && !evidence.ambiguousPoint.empty() && decimalMark == '.';
  const bool hasThreeDecimals = text.size() > 4 && text[text.size() - 4] == '.';
  const bool isPointUnambiguous =
      usesPoint || (!hasThreeDecimals && !evidence.decimalPoint.empty());
  if (digitCount + pointCount == text.size() && pointCount <= (isPointUnambiguous ? 1 : 0))
    return parseScaled(text, -decimalPlaces);

  if (const std::string_view hex = getHexDigits(text); !hex.empty()) {
    return hex.size() <= kMaxHexDigits ? parseScaled(convertHexToDecimal(hex), -decimalPlaces)
                                       : kInvalidNumber;
  }
  if (text == "0x") return 0;
  decimalPlaces = consumeUnit(text, decimalPlaces, evidence);
  const bool isNegative = text.starts_with('-');
  if (isNegative || text.starts_with('+')) text.remove_prefix(1);
  const size_t lengthWithExponent = text.size();
  const std::optional<int> exponent = consumeExponent(text);
  if (!exponent || std::ranges::none_of(text, isDigit)) return kInvalidNumber;
  // In scientific notation, a single separator must be the decimal mark.
  const bool isScientific = text.size() < lengthWithExponent &&
                            std::ranges::count_if(text, isDigit) + size_t{1} == text.size();
  NumberEvidence unused;
  const char presentMark = text.find(',') == std::string_view::npos ? '.' : ',';
  const double value =
      isScientific ? parseWithSeparators(text, *exponent - decimalPlaces, presentMark, unused)
                   : parseWithSeparators(text, *exponent - decimalPlaces, decimalMark, evidence);
  return isNegative ? -value : value;
}

double parseNumber(std::string_view text) {
  if (text.size() < 16 && !text.empty() && std::ranges::all_of(text, isDigit)) {
    u64 integer = 0;
    for (const char digit : text) integer = (integer * 10) + (digit - '0');
    return static_cast<double>(integer);
  }
  if (getHexDigits(text).empty() && (text.empty() || isLetter(text.back()))) return kInvalidNumber;
  NumberEvidence unused;
  return parseAmount(text, 0, '.', unused);
}

}  // namespace tsgn
