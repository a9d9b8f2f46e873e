#pragma once

#include <string>
#include <vector>

#include "extract/graph_set.h"
#include "investigate/blocklist.h"

namespace tsgn {

// In both structures, `token` is empty for every asset whose trust is AssetTrust::Known.

// The address to which an account forwards most of its funds in one asset.
struct MainRecipient {
  std::string token;
  std::string address;
};

// The distinct addresses that pay an account more than dust.
struct Payers {
  std::string token;
  std::vector<std::string> members;  // in text order; empty if the token may be forged
  u32 otherCount = 0;                // the payers that are not members
};

// `asset` names the asset of `graph`.
std::vector<MainRecipient> findMainRecipients(const Graph& graph, std::string_view account,
                                              std::string_view asset);

// Returns one element for the known assets together, followed by one for each other token.
std::vector<Payers> findPayers(const Graph& graph, std::string_view account, std::string_view asset,
                               const Blocklist& members);

}  // namespace tsgn
