#pragma once

#include "investigate/poisoning_graphs.h"
#include "monitor/accounts.h"

namespace tsgn {

// A transfer of the newest block, in the history of a followed account.
struct NewTransfer {
  u32 account;
  u32 index;                     // into the account's transfers
  const PackedDetails* details;  // may be null
};

struct BlockAttempts {
  std::vector<std::string> victims;
  std::vector<PoisoningRecord> records;  // `account` is an index into `victims`
};

// Returns the attempts at address poisoning among `candidates`, which this function reorders.
BlockAttempts findBlockAttempts(Task& task, Accounts& accounts, span<NewTransfer> candidates);

}  // namespace tsgn
