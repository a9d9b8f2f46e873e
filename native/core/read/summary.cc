#include "read/summary.h"

namespace tsgn {

void SummaryBuilder::addLedger(const Ledger& ledger) {
  for (u32 row = 0; row < ledger.size(); ++row) addRow(ledger[row].amount, ledger[row].time);
}

LedgerSummary summarizeLedger(const Ledger& ledger) {
  SummaryBuilder builder;
  builder.addLedger(ledger);
  return builder.getSummary();
}

RowSpan measureRowSpan(const Ledger& ledger) {
  RowSpan rowSpan;
  for (u32 row = 0; row < ledger.size(); ++row) {
    const auto& [from, to, amount, time, identity] = ledger[row];
    // Once no address is common, the texts are not needed, and each would be a cache miss.
    const bool needsTexts = row == 0 || !rowSpan.commonAddresses.empty();
    rowSpan.add(needsTexts ? ledger.addresses.getText(from) : "",
                needsTexts ? ledger.addresses.getText(to) : "", time);
  }
  return rowSpan;
}

span<const u32> countTransactions(const Ledger& ledger, Arena& arena) {
  const span<u32> counts = arena.allocateFilled<u32>(ledger.addresses.size());
  for (u32 row = 0; row < ledger.size(); ++row) {
    ++counts[ledger[row].from];
    if (ledger[row].to != ledger[row].from) ++counts[ledger[row].to];
  }
  return counts;
}

}  // namespace tsgn
