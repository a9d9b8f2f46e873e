#pragma once

#include "describe/event_selection.h"

namespace tsgn {

// Whether an account's rows are its entire history.
enum class Completeness : u8 { Unknown, Complete, Partial };

// The evidence that rows are missing. Where several apply, the last is reported.
enum class PartialCause : u8 { None, UnfundedSpending, FirstNonce, ShortWindow, Truncated };

// The kinds of input that have separately calibrated thresholds.
enum class CalibrationGroup : u8 { Default, EtherOnly, Partial };

struct HistoryStatus {
  Completeness completeness;
  PartialCause partialCause;
  CalibrationGroup calibrationGroup;
  // False for a short window that does not hold the account's start. Such a fragment of a busy
  // service is indistinguishable from the entire history of a phishing account.
  bool isLongEnough;
};

HistoryStatus assessHistory(const SelectedEvents& selected, const Coverage& coverage);

}  // namespace tsgn
