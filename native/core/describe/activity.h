#pragma once

#include "extract/graph_set.h"
#include "runtime/constants.h"

namespace tsgn {

// One row of any kind, from the perspective of one account.
struct Transfer {
  double time = 0;
  double amount = 0;     // in ether or, for a token, in any unit that all its rows share
  u32 counterparty = 0;  // numbered in the text order of the addresses, which breaks ties
  u32 row = kNone;       // identifies the source row in evidence; no feature reads it
  u32 token = 0;         // compared only for equality
  u32 nonce = kNone;     // of the sender of a top-level transaction; kNone if unknown
  TransferKind kind = TransferKind::Unknown;
  CallData callData = CallData::Unknown;
  bool isOutgoing = false;
  bool isSelf = false;  // a self-transfer is a single outgoing row
  bool isFailed = false;
  bool isCreation = false;  // the row deploys its recipient
};

// Every row in which an account takes part, including dust and failed transactions.
struct Activity {
  span<const Transfer> transfers;  // in ascending time, and in any order within one second
  u32 counterpartyBound = 0;       // exclusive upper bound of Transfer::counterparty
  Coverage coverage;
  // The address of each Transfer::counterparty. Set by buildActivity; no feature reads it.
  span<const std::string_view> addresses = {};
};

// Returns the rows of the address `account` in `graph` and in its supplement, allocated in `arena`.
// Transfer::row is the row in `graph`, or the row in the supplement with kSupplementRowFlag.
Activity buildActivity(const Graph& graph, std::string_view account, Arena& arena);

}  // namespace tsgn
