// Sums what each account received from, and sent to, listed addresses. Most accounts have no listed
// counterparty, which one lookup per address shows before any row is read.
// Preconditions: the targets are canonical.
// Cost: O(addresses) for such an account, and O(rows log rows) for any other.

#include "investigate/exposure.h"

#include <map>

#include "investigate/real_transfers.h"

namespace tsgn {
namespace {

bool hasListedCounterparty(const Graph& graph, std::string_view account,
                           const Blocklist& blocklist) {
  return std::ranges::any_of(graph.addresses, [&](std::string_view address) {
    return blocklist.contains(address) && address != account;
  });
}

AssetExposure sumExposure(const AssetTransfers& asset, const Blocklist& blocklist) {
  AssetExposure exposure;
  exposure.token = asset.token;
  std::map<std::string_view, ListedCounterparty> counterpartyByAddress;
  for (const RealTransfer& transfer : asset.transfers) {
    if (transfer.isDust && !transfer.isSolicited) continue;
    (transfer.isOutgoing ? exposure.totalSent : exposure.totalReceived) += transfer.amount;
    const u32 listingId = blocklist.findListingId(transfer.counterparty);
    if (listingId == kNone) continue;
    ListedCounterparty& counterparty = counterpartyByAddress[transfer.counterparty];
    counterparty.listingId = listingId;
    (transfer.isOutgoing ? counterparty.sent : counterparty.received) += transfer.amount;
    exposure.rows.push_back(transfer.row);
  }
  for (auto& [address, counterparty] : counterpartyByAddress) {
    counterparty.address = address;
    exposure.counterparties.push_back(std::move(counterparty));
  }
  return exposure;
}

Screening screenAccount(const Graph& graph, std::string_view account, std::string_view graphAsset,
                        const Blocklist& blocklist) {
  Screening screening{blocklist.findListingId(account), {}};
  const bool mayBeExposed =
      hasListedCounterparty(graph, account, blocklist) ||
      (graph.supplement != nullptr && hasListedCounterparty(*graph.supplement, account, blocklist));
  if (!mayBeExposed) return screening;
  for (const AssetTransfers& asset : groupTransfersByAsset(graph, account, graphAsset)) {
    if (asset.trust == AssetTrust::None) continue;
    AssetExposure exposure = sumExposure(asset, blocklist);
    if (!exposure.rows.empty()) screening.exposures.push_back(std::move(exposure));
  }
  return screening;
}

}  // namespace

std::vector<Screening> screenTargets(Task& task, const GraphSet& set,
                                     span<const std::string> targets, std::string_view asset,
                                     const Blocklist& blocklist) {
  require(targets.size() == set.graphs.size(), "targets must have one element per graph.");
  std::vector<Screening> screenings(targets.size());
  forEachGraph(task, set, [&](size_t index, unsigned) {
    screenings[index] = screenAccount(set.graphs[index], targets[index], asset, blocklist);
  });
  return screenings;
}

}  // namespace tsgn
