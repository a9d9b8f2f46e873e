#pragma once

#include <string>
#include <string_view>

namespace tsgn {

// Evidence of a column's number format. Each field holds the first cell of its kind, or is empty.
struct NumberEvidence {
  std::string decimalPoint;    // such as 1.5 or 1,234,567
  std::string decimalComma;    // such as 1,5 or 1.234.567
  std::string ambiguousPoint;  // such as 1.234
  std::string ambiguousComma;  // such as 1,234
  std::string coin;            // the first ticker, from an amount's suffix or a symbol column
  std::string otherCoin;       // the first ticker that differs from `coin`
};

// Stores the first 80 bytes of `text` in `example` if that is empty.
inline void recordExample(std::string& example, std::string_view text) {
  if (example.empty()) example = text.substr(0, 80);
}

inline void recordCoin(NumberEvidence& evidence, std::string_view ticker) {
  recordExample(evidence.coin, ticker);
  if (ticker != evidence.coin) recordExample(evidence.otherCoin, ticker);
}

// Parses a decimal number, with any common separators, or a hex number, and divides it by
// 10^decimalPlaces. A unit suffix overrides `decimalPlaces`. `decimalMark` resolves ambiguous
// cells. Returns NaN for invalid text. Scaling precedes rounding, so an amount in wei and in ether
// gives the same double.
double parseAmount(std::string_view text, int decimalPlaces, char decimalMark,
                   NumberEvidence& evidence);

// Parses a number without a unit, such as a block number or a Unix time. NaN if invalid.
double parseNumber(std::string_view text);

}  // namespace tsgn
