#pragma once

#include <limits>

#include "read/ledger.h"
#include "read/row_span.h"

namespace tsgn {

struct LedgerSummary {
  double totalAmount = 0;
  double firstTime = std::numeric_limits<double>::infinity();
  double lastTime = -std::numeric_limits<double>::infinity();
};

// Neumaier summation makes the total practically independent of the order of the rows.
class SummaryBuilder {
 public:
  void addRow(double amount, double time) {
    const double smaller = std::min(summary_.totalAmount, amount);
    const double larger = std::max(summary_.totalAmount, amount);
    summary_.totalAmount += amount;
    compensation_ += (larger - summary_.totalAmount) + smaller;
    summary_.firstTime = std::min(summary_.firstTime, time);
    summary_.lastTime = std::max(summary_.lastTime, time);
  }
  void addLedger(const Ledger& ledger);

  [[nodiscard]] LedgerSummary getSummary() const {
    return {summary_.totalAmount + compensation_, summary_.firstTime, summary_.lastTime};
  }

 private:
  LedgerSummary summary_;
  double compensation_ = 0;
};

LedgerSummary summarizeLedger(const Ledger& ledger);

// Returns the span of the ledger's rows, without its supplement.
RowSpan measureRowSpan(const Ledger& ledger);

// Returns, for each address id, the number of rows in which it is the sender or the receiver.
span<const u32> countTransactions(const Ledger& ledger, Arena& arena);

}  // namespace tsgn
