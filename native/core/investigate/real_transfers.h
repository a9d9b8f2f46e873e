#pragma once

#include <string>
#include <vector>

#include "extract/graph_set.h"

namespace tsgn {

// The evidence that an asset is real, in ascending strength. Any contract can log a transfer
// between any two addresses, so the row itself is none.
enum class AssetTrust : u8 {
  None,
  Funded,  // the input has none of the account's transactions, and it spent what it had received
  Used,    // the token moved in a transaction that the account sent
  Known,   // the graph's asset, or a widely used token
};

struct RealTransfer {
  std::string_view counterparty;  // a view of the graph's memory
  double amount;
  double time;
  u32 row;  // as Transfer::row
  bool isOutgoing;
  bool isDust;
  bool isSolicited;  // the account sent it, or sent its transaction
  bool isCall;       // it is part of a call of a contract other than its token, such as a swap
};

struct AssetTransfers {
  std::string token;  // empty for the graph's asset
  AssetTrust trust;
  std::vector<RealTransfer> transfers;  // in ascending time
};

// Returns the successful transfers of a positive amount between `account` and other addresses, by
// asset: first that of the graph, which `graphAsset` names, and then the tokens in text order.
std::vector<AssetTransfers> groupTransfersByAsset(const Graph& graph, std::string_view account,
                                                  std::string_view graphAsset);

}  // namespace tsgn
