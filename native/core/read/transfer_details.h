#pragma once

#include <array>
#include <string>
#include <string_view>

#include "runtime/arena.h"

namespace tsgn {

enum class TransferKind : u8 { Unknown, Transaction, Internal, Token };

// Positions of different kinds cannot be compared with each other.
enum class PositionKind : u8 {
  None,
  Trace,    // a path in the call tree, such as "0,2"
  Log,      // a log index
  Ordinal,  // a source-specific call number
};

// Identifies a transfer, together with its addresses, amount and time. Unknown text is
// empty.
struct TransferDetails {
  TransferKind kind = TransferKind::Unknown;
  PositionKind positionKind = PositionKind::None;
  std::string_view hash;
  std::string_view position;
  std::string_view token;  // empty for the native coin
  // The cells of the kept columns, each followed by kKeptValueEnd. They do not identify a transfer.
  std::string_view keptValues{};
};

// This byte does not occur in UTF-8.
inline constexpr char kKeptValueEnd = '\xff';

// TransferDetails in one allocation, with hex text stored as bytes: 40 bytes for a transaction.
// The texts follow this header in memory, and then any kept values, after their 32-bit size. Equal
// details have equal bytes.
class PackedDetails {
 public:
  enum class Field : u8 { Hash, Position, Token };

  // Returns null if `details` has no information. Each Field is truncated to 32,767 bytes.
  static const PackedDetails* pack(const TransferDetails& details, Arena& arena);
  // The inverse of getBytes. Returns null for empty `bytes`, and throws if they are malformed.
  static const PackedDetails* restore(std::string_view bytes, Arena& arena);

  [[nodiscard]] TransferKind getKind() const { return kind_; }
  [[nodiscard]] PositionKind getPositionKind() const { return positionKind_; }
  // A hex field is written to `buffer`, in lower case with the prefix `0x`.
  std::string_view getText(Field field, std::string& buffer) const;
  // Returns empty for a null cell, or if there is no kept column at index `column`.
  [[nodiscard]] std::string_view getKeptValue(u32 column) const;
  [[nodiscard]] std::string_view getBytes() const;
  // Returns the prefix of getBytes that precedes the kept values.
  [[nodiscard]] std::string_view getIdentityBytes() const {
    return {reinterpret_cast<const char*>(this),
            sizeof *this + getSize(0) + getSize(1) + getSize(2)};
  }
  [[nodiscard]] bool hasKeptValues() const { return hasKeptValues_; }
  // Whether no other transfer of the transaction has these details.
  [[nodiscard]] bool isUnique() const {
    return hasHash() && (kind_ == TransferKind::Transaction || positionKind_ != PositionKind::None);
  }
  [[nodiscard]] bool hasHash() const { return sizes_[0] != 0; }

 private:
  static constexpr std::uint16_t kHexFlag = 0x8000;

  [[nodiscard]] size_t getSize(size_t field) const { return sizes_[field] & (kHexFlag - 1); }

  TransferKind kind_;
  PositionKind positionKind_ : 7;
  bool hasKeptValues_ : 1;
  std::array<std::uint16_t, 3> sizes_;
};

// Returns empty if `details` is null.
inline std::string_view getBytes(const PackedDetails* details) {
  return details == nullptr ? std::string_view() : details->getBytes();
}

}  // namespace tsgn
