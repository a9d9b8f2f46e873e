#pragma once

#include <string>
#include <vector>

#include "extract/graph_set.h"
#include "investigate/blocklist.h"

namespace tsgn {

struct ListedCounterparty {
  std::string address;
  u32 listingId = kNone;
  double received = 0;
  double sent = 0;
};

// An account's dealings with listed addresses in one asset.
struct AssetExposure {
  std::string token;         // empty for the graph's asset
  double totalReceived = 0;  // from any address
  double totalSent = 0;
  std::vector<ListedCounterparty> counterparties;  // in text order; never empty
  std::vector<u32> rows;                           // as Transfer::row, in ascending time
};

struct Screening {
  u32 listingId = kNone;  // of the account itself
  std::vector<AssetExposure> exposures;
};

// Returns the listing and the exposure of each graph's target. `asset` names the graphs' asset.
std::vector<Screening> screenTargets(Task& task, const GraphSet& set,
                                     span<const std::string> targets, std::string_view asset,
                                     const Blocklist& blocklist);

}  // namespace tsgn
