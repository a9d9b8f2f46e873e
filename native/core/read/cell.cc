#include "read/cell.h"

#include <algorithm>
#include <cstring>

#include "runtime/random.h"

namespace tsgn {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
constexpr u64 kLowerCaseBits = 0x2020202020202020ULL;

bool hasHexPrefix(std::string_view text) {
  return text.size() > 2 && (text[0] == '0' || text[0] == '\\') && (text[1] | 0x20) == 'x';
}

u64 loadWord(std::string_view text, size_t offset) {
  u64 word = 0;
  std::memcpy(&word, text.data() + offset, sizeof word);
  return word;
}

// Calls `visit` on each 8-byte word of `text`. The last word may overlap the previous one.
template <class Visit>
void forEachWord(std::string_view text, const Visit& visit) {
  if (text.size() < sizeof(u64)) {
    u64 word = 0;
    for (const char c : text) word = (word << 8) | static_cast<u8>(c);
    visit(word);
    return;
  }
  for (size_t offset = 0; offset + sizeof(u64) < text.size(); offset += sizeof(u64)) {
    visit(loadWord(text, offset));
  }
  visit(loadWord(text, text.size() - sizeof(u64)));
}

u64 digestWithMask(std::string_view text, u64 orMask) {
  u64 digest = text.size();
  forEachWord(text, [&](u64 word) {
    digest = (digest ^ (word | orMask)) * 0x9e3779b97f4a7c15ULL;
    digest ^= digest >> 29;
  });
  return mixBits(digest);
}

}  // namespace

std::string_view removeOuterSpaces(std::string_view text) {
  for (;;) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else if (text.ends_with(' ') || text.ends_with('\t')) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      return text;
    }
  }
}

bool startsWithIgnoringCase(std::string_view text, std::string_view word) {
  const auto matches = [](char c, char lower) { return (isLetter(c) ? c | 0x20 : c) == lower; };
  return std::ranges::equal(text.substr(0, word.size()), word, matches);
}

bool isOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return text.size() == word.size() && startsWithIgnoringCase(text, word);
  });
}

bool startsWithAny(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return startsWithIgnoringCase(text, word); });
}

bool isNullLiteral(std::string_view text) {
  return isOneOf(text, {"none", "null", "nan", "na", "n/a", "<na>", "<nil>", "\\n", "-"});
}

bool areHexDigits(std::string_view text) {
  // With no branch and no early exit, the loop is vectorized.
  u8 hasNonHexDigit = 0;
  for (const char c : text) {
    hasNonHexDigit |= static_cast<u8>(static_cast<u8>(c - '0') > 9) &
                      static_cast<u8>(static_cast<u8>((c | 0x20) - 'a') > 5);
  }
  return hasNonHexDigit == 0;
}

std::string_view encodeHex(std::string_view bytes, std::string& buffer) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  buffer.resize(2 + (2 * bytes.size()));
  char* out = buffer.data();
  *out++ = '0';
  *out++ = 'x';
  for (const char byte : bytes) {
    *out++ = kDigits[static_cast<u8>(byte) >> 4];
    *out++ = kDigits[byte & 15];
  }
  return buffer;
}

std::string_view getHexDigits(std::string_view text) {
  const bool isHex = hasHexPrefix(text) && areHexDigits(text.substr(2));
  return isHex ? text.substr(2) : std::string_view();
}

std::string_view formatBinaryCell(std::string_view bytes, std::string& buffer) {
  constexpr size_t kAddressDigits = 40;
  return getHexDigits(bytes).size() >= kAddressDigits ? bytes : encodeHex(bytes, buffer);
}

std::string_view canonicalizeAddress(std::string_view text, std::string& buffer) {
  text = trimSpaces(text);
  // pandas writes integer ids as "7.0" if their column has a missing value.
  if (text.ends_with(".0") && text.size() > 2 &&
      std::ranges::all_of(text.substr(0, text.size() - 2), isDigit)) {
    return text.substr(0, text.size() - 2);
  }
  if (!hasHexPrefix(text)) return text;
  // Bit 0x20 is set in digits and lower-case letters, but not in upper-case letters or a backslash.
  u64 commonBits = kLowerCaseBits;
  forEachWord(text, [&](u64 word) { commonBits &= word; });
  if (commonBits == kLowerCaseBits || getHexDigits(text).empty()) return text;
  buffer = text;
  buffer[0] = '0';
  for (char& c : buffer) c = static_cast<char>(c | 0x20);
  return buffer;
}

u64 digestText(std::string_view text) { return digestWithMask(text, 0); }

u64 digestTransactionHash(std::string_view text) {
  constexpr size_t kHashDigits = 64;
  text = normalizeCell(text);
  if (text.empty()) return 0;
  const bool isHex = hasHexPrefix(text) || text.size() == kHashDigits;
  return digestWithMask(text.substr(hasHexPrefix(text) ? 2 : 0), isHex ? kLowerCaseBits : 0) | 1;
}

u64 combineDigests(u64 first, u64 second) { return mixBits(mixBits(first) + second) | 1; }

std::string_view normalizeKeyword(std::string_view text, std::string& buffer) {
  constexpr size_t kMaxKeywordBytes = 40;
  buffer.clear();
  if (text.size() > kMaxKeywordBytes) return {};
  for (const char c : text) {
    if (isLetter(c) || isDigit(c)) buffer += static_cast<char>(c | 0x20);
  }
  return buffer;
}

}  // namespace tsgn
