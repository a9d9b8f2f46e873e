#pragma once

#include "monitor/accounts.h"
#include "read/ledger.h"

namespace tsgn {

// One account's transactions from a source other than the block stream, such as an explorer.
struct SourceHistory {
  // `counterparty` is an index into the two other lists, which view the source's ledger.
  std::vector<StoredTransfer> transfers;
  std::vector<std::string_view> counterparties;
  std::vector<const PackedDetails*> details;  // null if the transfer gets no citation
  // The time range of all the account's rows, including those that are not stored.
  double firstTime = std::numeric_limits<double>::infinity();
  double lastTime = -std::numeric_limits<double>::infinity();
};

SourceHistory readSourceHistory(const Ledger& rows, std::string_view address, FeatureSet featureSet,
                                bool storesCitations);

// Adds the transfers of `source` before `endTime` that the account `id` lacks. Transfers match by
// time, direction, asset and counterparty, since a source may round amounts; the amount only tells
// dust and breaks ties. Returns whether `source` has every flow event that was already stored.
bool mergeHistory(Accounts& accounts, u32 id, const SourceHistory& source, double endTime);

}  // namespace tsgn
