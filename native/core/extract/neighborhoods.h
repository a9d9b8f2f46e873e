#pragma once

#include <optional>
#include <string>

#include "extract/cross_links.h"
#include "extract/graph_set.h"

namespace tsgn {

enum class Form : u8 {
  Star,     // the transactions that the target sends or receives
  Net,      // the star, plus the transactions between two of the target's counterparties
  TwoHops,  // the star, plus every transaction of each counterparty
};

struct NeighborhoodOptions {
  Form form = Form::Star;
  // Form::TwoHops only: each counterparty contributes at most its latest `hubCap` transactions.
  u32 hubCap = kNone;
};

struct NeighborhoodSize {
  u32 targetTransactionCount;
  u32 transactionCount;
  u32 cappedHubCount;  // counterparties with more than `hubCap` transactions
  u32 supplementalRowCount;
};

// A ledger indexed once for any number of targets, whose graphs can be extracted in batches.
class Neighborhoods {
 public:
  // `targets` are ids in the ledger's address table; kNone marks a target with no transactions.
  Neighborhoods(Task& task, std::shared_ptr<const Ledger> ledger, std::vector<u32> targets,
                NeighborhoodOptions options);
  // As above, for addresses in any form. A target may have supplemental rows only.
  Neighborhoods(Task& task, const std::shared_ptr<const Ledger>& ledger,
                span<const std::string> addresses, NeighborhoodOptions options);

  [[nodiscard]] size_t size() const { return targets_.size(); }
  [[nodiscard]] size_t ledgerRowCount() const { return ledger_->countAllRows(); }
  // Returns the address text, or an empty view for a target that is not in the ledger.
  [[nodiscard]] std::string_view getAddress(u32 targetIndex) const;

  // Returns the size of each target's graph without assembling it.
  [[nodiscard]] Buffer<NeighborhoodSize> measureGraphs(Task& task,
                                                       span<const u32> targetIndices) const;
  // Returns one graph for each element of `targetIndices`.
  [[nodiscard]] GraphSet extractGraphs(Task& task, span<const u32> targetIndices) const;

 private:
  Neighborhoods(Task& task, std::shared_ptr<const Ledger> ledger, std::vector<u32> targets,
                span<const std::string> addresses, NeighborhoodOptions options);

  // `addresses` is empty, or has the text of each target.
  void indexSupplement(Task& task, const Ledger& supplement, span<const std::string> addresses);
  [[nodiscard]] u32 getAddressId(u32 targetIndex) const;
  // Fills `rows` with the ledger rows of the graph around `address`, and returns the number of
  // capped counterparties.
  u32 selectRows(u32 address, Arena& scratch, std::vector<u32>& rows) const;
  // Returns the rows of the ledger's supplement that a target sends or receives.
  [[nodiscard]] span<const u32> getSupplementalRows(u32 targetIndex) const;
  // Moves the latest `hubCap` rows of each address to the front of its group.
  void partitionHubRows(Task& task);

  std::shared_ptr<const Ledger> ledger_;
  std::vector<u32> targets_;
  NeighborhoodOptions options_;
  Arena arena_;
  Groups<> rowsByAddress_;
  std::optional<CrossLinks> crossLinks_;
  std::vector<u32> supplementTargets_;  // ids in the supplement's address table; empty without one
  Groups<> supplementRowsByAddress_;
};

struct AccountFilter {
  u32 minTransactionCount = 1;
  u32 maxTransactionCount = kNone;  // inclusive
  std::string firstAddress = {};
  std::optional<std::string> endAddress = std::nullopt;  // exclusive
};

// Returns the ids of the addresses that have a transaction and pass `filter`, in text order.
std::vector<u32> listAccounts(Task& task, const Ledger& ledger, const AccountFilter& filter);

}  // namespace tsgn
