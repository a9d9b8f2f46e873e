#pragma once

#include <compare>
#include <string_view>

#include "runtime/types.h"

namespace tsgn {

// Whether a transaction has input data. The selector itself is never kept.
enum class CallData : u8 { Unknown, Absent, Present };

// The receiver of a contract creation whose source does not name the contract.
inline constexpr std::string_view kUnnamedContract = "unnamed contract";

// The properties of a row that only an account's activity uses. No graph depends on them.
struct RowFacts {
  u32 nonce = kNone;  // of the sender of a top-level transaction; kNone if unknown
  u32 token = 0;      // the result of digestToken, or 0 for the native coin
  CallData callData = CallData::Unknown;
  bool isFailed = false;
  bool isCreation = false;  // the row deploys its receiver
  // The row is no edge: it failed, transfers a token, or creates a contract that is not named.
  bool isSupplemental = false;

  auto operator<=>(const RowFacts&) const = default;

  // Sets the unknown properties from `duplicate`, which is another record of the same transfer.
  void fillFrom(const RowFacts& duplicate);
  // Returns an integer below 2^53, which is 0 for the defaults.
  [[nodiscard]] u64 encode() const;
  // The inverse of `encode`. Every value of `bits` gives valid facts.
  static RowFacts decode(u64 bits);
};

// Converts a number to a nonce, with saturation. Returns kNone if it is negative or NaN.
u32 toNonce(double number);

// Classifies input data or a selector in hex. Text that is not hex is CallData::Unknown.
CallData parseCallData(std::string_view text);

// Classifies an explorer's name for the method that a transaction of `amount` calls.
CallData parseMethodName(std::string_view text, double amount);

}  // namespace tsgn
