#include "runtime/text.h"

#include <algorithm>

namespace tsgn {
namespace {

// Matches text such as -12, -0.5 and -1e-3, which a spreadsheet reads as a number.
bool isNegativeNumber(std::string_view text) {
  const auto skipPrefix = [&](std::string_view characters, size_t maxCount) {
    const size_t count = std::min({text.find_first_not_of(characters), text.size(), maxCount});
    text.remove_prefix(count);
    return count > 0;
  };
  const auto skipDigits = [&] { return skipPrefix("0123456789", text.size()); };
  if (!skipPrefix("-", 1) || !skipDigits()) return false;
  if (skipPrefix(".", 1) && !skipDigits()) return false;
  if (skipPrefix("eE", 1)) {
    skipPrefix("+-", 1);
    if (!skipDigits()) return false;
  }
  return text.empty();
}

bool hasFormulaPrefix(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos;
}

bool needsCsvQuoting(std::string_view text) {
  // This superset of the special characters has two comparisons, so the loop is vectorised.
  u8 mayNeedQuoting = 0;
  for (const char c : text) {
    mayNeedQuoting |= static_cast<u8>(static_cast<u8>(c) <= ',');
    mayNeedQuoting |= static_cast<u8>(c == ';');
  }
  return mayNeedQuoting != 0 && text.find_first_of(",\";\n\r\t") != std::string_view::npos;
}

}  // namespace

bool isPlainCsvField(std::string_view text) {
  return !hasFormulaPrefix(text) && !needsCsvQuoting(text);
}

std::string formatCsvField(std::string_view text, FormulaEscaping formulaEscaping) {
  const bool isFormula =
      formulaEscaping == FormulaEscaping::On && hasFormulaPrefix(text) && !isNegativeNumber(text);
  std::string field = isFormula ? "'" : "";
  field += text;
  if (!needsCsvQuoting(text)) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string escapeXml(std::string_view text) {
  // Fast path for addresses and hashes.
  const auto isPlain = [](char c) { return c >= '0' && c <= 'z' && c != '<' && c != '>'; };
  if (std::ranges::all_of(text, isPlain)) return std::string(text);
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool isNonCharacter =
        text.substr(i).starts_with("\xEF\xBF\xBE") || text.substr(i).starts_with("\xEF\xBF\xBF");
    if (std::string_view("&<>\"\t\n\r").find(c) != std::string_view::npos) {
      escaped += "&#" + std::to_string(c) + ";";
    } else if (static_cast<u8>(c) < ' ' || isNonCharacter) {
      escaped += "\xEF\xBF\xBD";
      i += isNonCharacter ? 2 : 0;
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace tsgn
