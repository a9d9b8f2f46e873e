#pragma once

#include <vector>

#include "read/ledger.h"
#include "runtime/grouping.h"
#include "runtime/id_map.h"
#include "runtime/task.h"

namespace tsgn {

// An index that finds the transactions whose endpoints both belong to a given set of
// counterparties.
class CrossLinks {
 public:
  CrossLinks(Task& task, const Ledger& ledger, span<const bool> isCounterparty);

  // Appends to `rows` the ledger rows between two different elements of `addresses`. `addressSet`
  // must have exactly `addresses` as its keys.
  void appendRowsAmong(span<const u32> addresses, const IdMap<u32>& addressSet,
                       std::vector<u32>& rows) const;

 private:
  struct Link {
    u32 neighbor;
    u32 row;
  };

  Arena arena_;
  Groups<Link> links_;
};

}  // namespace tsgn
