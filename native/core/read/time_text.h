#pragma once

#include <string>
#include <string_view>

namespace tsgn {

// Evidence of a column's date order. Each field holds the first cell of its kind, or is empty.
struct DateEvidence {
  std::string dayFirst;
  std::string monthFirst;
  std::string ambiguous;
};

struct TimeStyle {
  // Resolves ambiguous dates such as 03/04/2021.
  bool isDayFirst = false;
  // The column's name denotes a date, so a small number is a serial date or YYYYMMDD, not seconds.
  bool isDateColumn = false;
};

// Converts seconds, milliseconds, microseconds or nanoseconds to seconds, inferring the unit from
// the magnitude. See also TimeStyle::isDateColumn.
double toSeconds(double number, TimeStyle style);

// Returns Unix seconds from a decimal or hex number, or from a date with an optional time and UTC
// offset. A date without an offset is in UTC. Returns NaN for invalid text.
double parseTime(std::string_view text, TimeStyle style, DateEvidence& evidence);

}  // namespace tsgn
