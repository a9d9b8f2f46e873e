#pragma once

#include <string_view>

#include "runtime/types.h"

namespace tsgn {

// The meaning of a cell in a type, category or token standard column. If a row has several such
// cells, the greatest enumerator takes precedence.
enum class KindKeyword : u8 {
  None,
  Call,         // a call, creation or self-destruct, at any depth
  Coin,         // the native coin, at any depth
  Transaction,  // top-level
  Internal,
  Token,
  Nft,
  NoTransfer,  // a delegate call, or a block in a stream of mixed items
};

KindKeyword parseKind(std::string_view text, bool hasSender);

}  // namespace tsgn
