#include "monitor/citation.h"

#include <charconv>

#include "read/cell.h"

namespace tsgn {

void Citation::setHash(std::string_view text) {
  const std::string_view digits = getHexDigits(text);
  if (digits.size() != 2 * hash.size()) return;
  for (size_t index = 0; index < hash.size(); ++index) {
    const std::string_view pair = digits.substr(2 * index, 2);
    std::from_chars(pair.data(), pair.data() + pair.size(), hash[index], 16);
  }
}

std::string Citation::formatHash() const {
  if (hash == Citation{}.hash) return {};
  std::string text;
  encodeHex({reinterpret_cast<const char*>(hash.data()), hash.size()}, text);
  return text;
}

}  // namespace tsgn
