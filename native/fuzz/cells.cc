// A libFuzzer target for every parser and writer of one cell's text.

#include <cmath>
#include <cstdlib>

#include "read/amount_text.h"
#include "read/cell.h"
#include "read/kind_text.h"
#include "read/status_text.h"
#include "read/time_text.h"
#include "read/transfer_details.h"
#include "runtime/text.h"

namespace tsgn {
namespace {

void assertTrue(bool condition) {
  if (!condition) std::abort();
}

void fuzzNumbers(std::string_view cell, u8 optionBits) {
  NumberEvidence numberEvidence;
  const int decimalPlaces = optionBits % 19;
  const char decimalMark = (optionBits & 32) == 0 ? '.' : ',';
  const double amount = parseAmount(cell, decimalPlaces, decimalMark, numberEvidence);
  // The evidence from earlier cells must not change the parsed value.
  const double reparsedAmount = parseAmount(cell, decimalPlaces, decimalMark, numberEvidence);
  assertTrue(amount == reparsedAmount || (std::isnan(amount) && std::isnan(reparsedAmount)));
  if (std::isfinite(amount) && amount >= 1e-300) {
    std::string text(kMaxNumberBytes, ' ');
    text.resize(writeNumber(text.data(), amount) - text.data());
    assertTrue(parseAmount(text, 0, '.', numberEvidence) == amount);
  }
  parseNumber(cell);
  DateEvidence dateEvidence;
  assertTrue(!std::isinf(
      parseTime(cell, {(optionBits & 64) != 0, (optionBits & 128) != 0}, dateEvidence)));
}

void fuzzTextFields(std::string_view cell) {
  std::string firstBuffer;
  std::string secondBuffer;
  const std::string_view canonical = canonicalizeAddress(cell, firstBuffer);
  assertTrue(canonicalizeAddress(canonical, secondBuffer) == canonical);
  digestTransactionHash(cell);
  parseStatus(cell, StatusRule::ErrorFlag);
  parseStatus(cell, StatusRule::Outcome);
  parseKind(cell, true);

  Arena arena;
  const PackedDetails* packed =
      PackedDetails::pack({TransferKind::Token, PositionKind::Log, cell, cell, canonical}, arena);
  const PackedDetails* restored = PackedDetails::restore(packed->getBytes(), arena);
  assertTrue(restored->getBytes() == packed->getBytes());
  restored->getText(PackedDetails::Field::Token, secondBuffer);

  assertTrue(escapeXml(cell).find_first_of(std::string_view("<\"\0", 3)) == std::string::npos);
  const std::string field = formatCsvField(cell, FormulaEscaping::On);
  const std::string_view content = std::string_view(field).substr(field.starts_with('"') ? 1 : 0);
  assertTrue(!content.starts_with('=') && !content.starts_with('@'));
  assertTrue(field.starts_with('"') || field.find_first_of(",\"\r\n") == std::string::npos);
}

}  // namespace
}  // namespace tsgn

extern "C" int LLVMFuzzerTestOneInput(const tsgn::u8* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view cell(reinterpret_cast<const char*>(data) + 1, size - 1);
  tsgn::fuzzNumbers(cell, data[0]);
  tsgn::fuzzTextFields(cell);
  return 0;
}
