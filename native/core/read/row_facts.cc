#include "read/row_facts.h"

#include <algorithm>

#include "read/cell.h"

namespace tsgn {
namespace {

// The low 32 bits of encoded facts are the token or, for the native coin, the nonce plus 1.
constexpr int kCallDataShift = 32;
constexpr u64 kFailedBit = u64{1} << 34;
constexpr u64 kCreationBit = u64{1} << 35;
constexpr u64 kSupplementalBit = u64{1} << 36;
constexpr u64 kTokenBit = u64{1} << 37;

}  // namespace

void RowFacts::fillFrom(const RowFacts& duplicate) {
  if (nonce == kNone) nonce = duplicate.nonce;
  if (callData == CallData::Unknown) callData = duplicate.callData;
  isCreation = isCreation || duplicate.isCreation;
}

u64 RowFacts::encode() const {
  return (token != 0 ? token | kTokenBit : u32{nonce + 1}) |
         (static_cast<u64>(callData) << kCallDataShift) | (isFailed ? kFailedBit : 0) |
         (isCreation ? kCreationBit : 0) | (isSupplemental ? kSupplementalBit : 0);
}

RowFacts RowFacts::decode(u64 bits) {
  const bool isToken = (bits & kTokenBit) != 0;
  const auto lowBits = static_cast<u32>(bits);
  const bool isFailed = (bits & kFailedBit) != 0;
  return {.nonce = isToken ? kNone : lowBits - 1,
          .token = isToken ? lowBits | 1 : 0,
          .callData = static_cast<CallData>(((bits >> kCallDataShift) & 3) % 3),
          .isFailed = isFailed,
          .isCreation = (bits & kCreationBit) != 0,
          .isSupplemental = isFailed || (bits & kSupplementalBit) != 0};
}

u32 toNonce(double number) {
  return number >= 0 ? static_cast<u32>(std::min(number, double{kNone - 1})) : kNone;
}

CallData parseCallData(std::string_view text) {
  constexpr size_t kSelectorDigits = 8;
  if (text.empty() || isOneOf(text, {"0x", "\\x"})) return CallData::Absent;
  const std::string_view prefix = text.substr(0, kSelectorDigits);
  const bool isHex =
      !getHexDigits(prefix).empty() || (prefix.size() == kSelectorDigits && areHexDigits(prefix));
  return isHex ? CallData::Present : CallData::Unknown;
}

CallData parseMethodName(std::string_view text, double amount) {
  if (text.empty()) return CallData::Unknown;
  // "Transfer" names both a plain payment and a call of a token's transfer function.
  if (isOneOf(text, {"transfer"})) return amount > 0 ? CallData::Absent : CallData::Unknown;
  return isOneOf(text, {"0x"}) ? CallData::Absent : CallData::Present;
}

}  // namespace tsgn
