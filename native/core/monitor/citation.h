#pragma once

#include <array>
#include <string>
#include <string_view>

#include "runtime/types.h"

namespace tsgn {

// What evidence needs of a stored transfer, besides the fields of StoredTransfer.
struct Citation {
  std::array<u8, 32> hash{};  // all zeros if unknown
  u32 tokenId = kNone;        // the account id of the token's contract

  bool operator==(const Citation&) const = default;

  // Has no effect unless `text` is `0x` and 64 hex digits.
  void setHash(std::string_view text);
  // Returns empty if the hash is unknown.
  [[nodiscard]] std::string formatHash() const;
};

}  // namespace tsgn
