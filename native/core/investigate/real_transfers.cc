// Groups an account's transfers by asset, and marks what an outsider could have put into its
// history at no cost: dust, and tokens that may be forged. docs/lists.md states the rules. Tokens
// are compared by their text, because an attacker can choose a contract with a given digest. Cost:
// O(rows log rows) time and O(rows) memory.

#include "investigate/real_transfers.h"

#include <map>

#include "describe/activity.h"
#include "describe/history.h"
#include "read/known_tokens.h"

namespace tsgn {
namespace {

// For a token that is not known, dust is at most this fraction of the account's largest transfer of
// it.
constexpr double kRelativeDustLimit = 1e-3;
// An input without decimals has raw units. They are assumed if the account has a transfer of at
// least this many times the dust limit in those units.
constexpr double kRawUnitsFactor = 50;

void markDust(span<RealTransfer> transfers, std::string_view asset, bool isCoin) {
  double maxAmount = 0;
  for (const RealTransfer& transfer : transfers) maxAmount = std::max(maxAmount, transfer.amount);
  double maxDust = isCoin ? kDust : kRelativeDustLimit * maxAmount;
  if (const KnownToken* const token = findKnownToken(digestToken(asset))) {
    const double rawLimit = token->dustLimit * token->unitsPerToken;
    maxDust = maxAmount >= kRawUnitsFactor * rawLimit ? rawLimit : token->dustLimit;
  }
  for (RealTransfer& transfer : transfers) transfer.isDust = transfer.amount <= maxDust;
}

// Whether the account sent some of the token, and never more than it had received.
bool isSpendingFunded(span<const RealTransfer> transfers) {
  double received = 0;
  double sent = 0;
  for (size_t index = 0; index < transfers.size(); ++index) {
    const RealTransfer& transfer = transfers[index];
    (transfer.isOutgoing ? sent : received) += transfer.amount;
    // The rows of one second have no known order.
    const bool isLastOfSecond =
        index + 1 == transfers.size() || transfers[index + 1].time > transfer.time;
    if (isLastOfSecond && sent > received * (1 + 1e-9)) return false;
  }
  return sent > 0;
}

std::string getDetailText(const Graph& graph, u32 row, PackedDetails::Field field) {
  const PackedDetails* const details = graph.getDetails(row);
  std::string buffer;
  return std::string(details == nullptr ? std::string_view() : details->getText(field, buffer));
}

// Returns empty for a row of the coin. A monitor's rows may have only the digest of their token.
std::string getTokenName(const Graph& supplement, u32 row) {
  std::string name = getDetailText(supplement, row, PackedDetails::Field::Token);
  const u32 digest = supplement.getFacts(row).token;
  if (!name.empty() || digest == 0) return name;
  return "unnamed token " + std::to_string(digest);
}

// The transactions that an account sent or, as a contract, paid out in.
class OwnTransactions {
 public:
  struct Match {
    bool isOwn = false;
    bool isCall = false;  // of a contract other than the token
  };

  void add(const Graph& graph, u32 row) {
    const bool isCall = graph.getFacts(row).callData == CallData::Present;
    calleeByKey_.emplace(
        std::pair(graph.time[row], getDetailText(graph, row, PackedDetails::Field::Hash)),
        isCall ? graph.addresses[graph.to[row]] : std::string_view());
  }
  // Finds the transaction of a transfer of `token`: by its hash if both rows have one, and
  // otherwise by its time.
  [[nodiscard]] Match find(const Graph& graph, u32 row, std::string_view token) const {
    const double time = graph.time[row];
    auto entry = calleeByKey_.lower_bound({time, ""});
    if (entry == calleeByKey_.end() || entry->first.first != time) return {};
    const std::string hash = getDetailText(graph, row, PackedDetails::Field::Hash);
    if (!hash.empty() && !entry->first.second.empty()) entry = calleeByKey_.find({time, hash});
    if (entry == calleeByKey_.end()) return {};
    return {true, !entry->second.empty() && entry->second != token};
  }
  [[nodiscard]] bool isEmpty() const { return calleeByKey_.empty(); }

 private:
  // The key is a time and a hash. The callee is empty for a transaction without call data.
  std::map<std::pair<double, std::string>, std::string_view> calleeByKey_;
};

// Calls `visit(row, transfer)` for each successful row of `account` with a positive amount.
template <class Visit>
void forEachRealTransfer(const Graph& graph, u32 account, const Visit& visit) {
  for (u32 row = 0; row < graph.size(); ++row) {
    const bool isOutgoing = graph.from[row] == account;
    if (isOutgoing == (graph.to[row] == account)) continue;
    if (graph.amount[row] <= 0 || graph.getFacts(row).isFailed) continue;
    const u32 counterparty = isOutgoing ? graph.to[row] : graph.from[row];
    visit(row, RealTransfer{graph.addresses[counterparty], graph.amount[row], graph.time[row], row,
                            isOutgoing, false, isOutgoing,
                            graph.getFacts(row).callData == CallData::Present});
  }
}

void appendTokenTransfers(const Graph& supplement, u32 account, const OwnTransactions& own,
                          std::vector<AssetTransfers>& assets) {
  std::map<std::string, AssetTransfers> assetByToken;
  forEachRealTransfer(supplement, account, [&](u32 row, RealTransfer transfer) {
    const std::string token = getTokenName(supplement, row);
    if (token.empty()) return;
    AssetTransfers& asset = assetByToken[token];
    if (const auto match = own.find(supplement, row, token); match.isOwn) {
      asset.trust = AssetTrust::Used;
      transfer.isSolicited = true;
      transfer.isCall = match.isCall;
    }
    transfer.row |= kSupplementRowFlag;
    asset.transfers.push_back(transfer);
  });
  for (auto& [token, asset] : assetByToken) {
    asset.token = token;
    markDust(asset.transfers, token, false);
    if (findKnownToken(digestToken(token)) != nullptr)
      asset.trust = AssetTrust::Known;
    else if (own.isEmpty() && isSpendingFunded(asset.transfers))
      asset.trust = AssetTrust::Funded;
    assets.push_back(std::move(asset));
  }
}

}  // namespace

std::vector<AssetTransfers> groupTransfersByAsset(const Graph& graph, std::string_view account,
                                                  std::string_view graphAsset) {
  const u32 accountId = findAddress(graph, account);
  std::vector<AssetTransfers> assets{{"", AssetTrust::Known, {}}};
  std::vector<RealTransfer>& edges = assets[0].transfers;
  forEachRealTransfer(graph, accountId,
                      [&](u32, const RealTransfer& transfer) { edges.push_back(transfer); });
  const bool isCoin =
      !graphAsset.starts_with("0x") &&
      (edges.empty() || getDetailText(graph, edges[0].row, PackedDetails::Field::Token).empty());
  markDust(edges, graphAsset, isCoin);
  if (graph.supplement == nullptr) return assets;

  OwnTransactions own;
  for (u32 row = 0; isCoin && row < graph.size(); ++row)
    if (graph.from[row] == accountId) own.add(graph, row);
  appendTokenTransfers(*graph.supplement, findAddress(*graph.supplement, account), own, assets);
  return assets;
}

}  // namespace tsgn
