#pragma once

#include <string_view>

#include "runtime/types.h"

namespace tsgn {

// A widely used token on Ethereum's main network.
struct KnownToken {
  std::string_view contract;
  double unitsPerToken;
  double dustLimit;  // in whole tokens; about 3 US dollars
};

// Returns a non-zero id for a token's canonical name, which is equal in every process. No other
// name has the id of a known token.
u32 digestToken(std::string_view name);

// Returns the known token whose id is `token`, or null.
const KnownToken* findKnownToken(u32 token);

}  // namespace tsgn
