#pragma once

#include <string>
#include <string_view>

#include "runtime/types.h"

// Normalisation, comparison and hashing of the text of one table cell.

namespace tsgn {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// The slow path of trimSpaces.
std::string_view removeOuterSpaces(std::string_view text);

// Removes leading and trailing spaces, tabs and no-break spaces.
inline std::string_view trimSpaces(std::string_view text) {
  // Every trimmed character starts and ends with a byte that is not printable ASCII.
  const auto isPrintable = [](u8 byte) { return byte > ' ' && byte < 0x80; };
  const bool isTrimmed = text.empty() || (isPrintable(text.front()) && isPrintable(text.back()));
  return isTrimmed ? text : removeOuterSpaces(text);
}

// Case-insensitive prefix test. `word` must be in lower case.
bool startsWithIgnoringCase(std::string_view text, std::string_view word);
// Case-insensitive equality with any of `words`, which must be in lower case.
bool isOneOf(std::string_view text, std::initializer_list<std::string_view> words);
// Case-insensitive prefix test against any of `words`, which must be in lower case.
bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> words);

bool isNullLiteral(std::string_view text);

// Returns `text` trimmed, or empty if it is a null literal such as NULL, None or NaN.
inline std::string_view normalizeCell(std::string_view text) {
  text = trimSpaces(text);
  const bool mayBeNullLiteral = !text.empty() && text.size() <= 5 && !isDigit(text[0]);
  return mayBeNullLiteral && isNullLiteral(text) ? std::string_view() : text;
}

bool areHexDigits(std::string_view text);

// Writes `0x` and two lower-case digits per byte to `buffer`, and returns a view of it.
std::string_view encodeHex(std::string_view bytes, std::string& buffer);

// Returns `bytes` if they are the text of an address or a hash, which some Parquet writers store
// without the annotation of a string. Otherwise calls encodeHex.
std::string_view formatBinaryCell(std::string_view bytes, std::string& buffer);

// Returns the digits after `0x` or `\x`, or empty if `text` is not hex.
std::string_view getHexDigits(std::string_view text);

// Returns the form in which an address is compared and printed: hex becomes lower-case `0x…`, an
// integer loses a `.0` suffix, and any other identifier is only trimmed. The result may be a view
// of `buffer`.
std::string_view canonicalizeAddress(std::string_view text, std::string& buffer);

// Returns a non-cryptographic 64-bit hash of `text`.
u64 digestText(std::string_view text);

// Returns a digest of a transaction hash that ignores its case and prefix, or 0 if it is absent.
u64 digestTransactionHash(std::string_view text);

// Returns an order-dependent digest of two values, which is never 0.
u64 combineDigests(u64 first, u64 second);

// Writes the letters and digits of `text` in lower case to `buffer`, so that "ERC-20" becomes
// "erc20". Returns empty if `text` is longer than 40 bytes.
std::string_view normalizeKeyword(std::string_view text, std::string& buffer);

}  // namespace tsgn
