// Finds the two relations that join accounts into campaigns. A payment counts from the receiver's
// perspective, and forwarding from the sender's, so that no account is linked by a token that only
// the other party has used.
// Cost: O(rows log rows) time and O(rows) memory.

#include "investigate/campaign_links.h"

#include <map>
#include <set>

#include "investigate/real_transfers.h"

namespace tsgn {
namespace {

std::string getLinkToken(const AssetTransfers& asset) {
  return asset.trust == AssetTrust::Known ? std::string() : asset.token;
}

}  // namespace

std::vector<MainRecipient> findMainRecipients(const Graph& graph, std::string_view account,
                                              std::string_view asset) {
  std::vector<MainRecipient> recipients;
  for (const AssetTransfers& group : groupTransfersByAsset(graph, account, asset)) {
    if (group.trust < AssetTrust::Used) continue;
    double received = 0;
    double sent = 0;
    std::map<std::string_view, double> sentByAddress;
    for (const RealTransfer& transfer : group.transfers) {
      if (transfer.isDust) continue;
      (transfer.isOutgoing ? sent : received) += transfer.amount;
      // A call deposits into a mixer, a bridge or an exchange, whose other users the inputs may
      // lack.
      if (transfer.isOutgoing && !transfer.isCall)
        sentByAddress[transfer.counterparty] += transfer.amount;
    }
    for (const auto& [address, amount] : sentByAddress) {
      if (amount > std::max(received, sent) / 2)
        recipients.push_back({getLinkToken(group), std::string(address)});
    }
  }
  return recipients;
}

std::vector<Payers> findPayers(const Graph& graph, std::string_view account, std::string_view asset,
                               const Blocklist& members) {
  struct PayerSet {
    std::set<std::string_view> addresses;
    bool isTrusted = false;
  };
  std::map<std::string, PayerSet> setByToken;
  for (const AssetTransfers& group : groupTransfersByAsset(graph, account, asset)) {
    PayerSet& payers = setByToken[getLinkToken(group)];
    payers.isTrusted = group.trust >= AssetTrust::Used;
    for (const RealTransfer& transfer : group.transfers)
      if (!transfer.isOutgoing && !transfer.isDust) payers.addresses.insert(transfer.counterparty);
  }
  std::vector<Payers> result;
  for (const auto& [token, payerSet] : setByToken) {
    Payers& payers = result.emplace_back(Payers{token, {}, 0});
    for (const std::string_view address : payerSet.addresses) {
      if (!members.contains(address))
        ++payers.otherCount;
      else if (payerSet.isTrusted)
        payers.members.emplace_back(address);
    }
  }
  return result;
}

}  // namespace tsgn
