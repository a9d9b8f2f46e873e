#pragma once

#include <string>

#include "investigate/poisoning.h"

namespace tsgn {

// A PoisoningRow with copies of the texts that identify it.
struct PoisoningRecord : PoisoningRow {
  // `details` may be null.
  PoisoningRecord(const PoisoningRow& row, const Activity& activity, const PackedDetails* details);

  u32 account = 0;  // the index of the victim in the call's list
  double time;
  double amount;
  bool isToken;
  std::string lookalikeAddress;
  std::string genuineAddress;
  std::string hash;   // empty if unknown
  std::string token;  // empty for the coin, or if unknown
};

// Returns the rows of each graph's target, in order of graph and time. An empty target has none.
// `token` is the asset of the graphs' edges, or empty for the coin.
std::vector<PoisoningRecord> findPoisoning(Task& task, const GraphSet& set,
                                           span<const std::string> targets, std::string_view token);

// One sender's history, indexed for checks of recipients. It is immutable.
class RecipientIndex {
 public:
  // `set` must have one graph. `token` is as for findPoisoning.
  RecipientIndex(std::shared_ptr<const GraphSet> set, std::string_view sender,
                 std::string_view token);

  // Classifies the canonical `address`, in O(log n) time for n counterparties.
  [[nodiscard]] RecipientMatch checkRecipient(std::string_view address) const;
  [[nodiscard]] std::string_view getAddress(u32 id) const { return activity_.addresses[id]; }
  [[nodiscard]] size_t bytes() const;

 private:
  std::shared_ptr<const GraphSet> set_;
  Arena arena_;
  Activity activity_;
  PoisoningScan scan_;
};

}  // namespace tsgn
