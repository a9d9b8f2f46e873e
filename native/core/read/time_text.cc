// Parses a time as a number or else, by recursive descent, as a date, an optional time of day and
// an optional UTC offset. Any text is accepted; the time is linear in its length.

#include "read/time_text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <tuple>

#include "read/amount_text.h"
#include "read/cell.h"
#include "runtime/constants.h"

namespace tsgn {
namespace {

constexpr double kInvalidTime = std::numeric_limits<double>::quiet_NaN();
constexpr double kSecondsPerDay = 86400;

class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : remaining_(text) {}

  [[nodiscard]] bool isAtEnd() const { return remaining_.empty(); }
  [[nodiscard]] char peek() const { return remaining_.empty() ? '\0' : remaining_[0]; }

  bool consume(std::string_view word) {
    if (!startsWithIgnoringCase(remaining_, word)) return false;
    remaining_.remove_prefix(word.size());
    return true;
  }

  template <class Predicate>
  std::string_view consumeWhile(const Predicate& predicate) {
    const std::string_view prefix(remaining_.begin(),
                                  std::ranges::find_if_not(remaining_, predicate));
    remaining_.remove_prefix(prefix.size());
    return prefix;
  }

  void skip(std::string_view characters) {
    do {
      consumeWhile([&](char c) { return characters.find(c) != std::string_view::npos; });
    } while (consume("\xC2\xA0") || consume("\xE2\x80\xAF"));
  }

 private:
  std::string_view remaining_;
};

// Parses from 1 to `maxDigitCount` digits. Returns -1 for any other text.
int parseSmallInteger(std::string_view digits, size_t maxDigitCount) {
  if (digits.empty() || digits.size() > maxDigitCount || !isDigit(digits[0])) return -1;
  return static_cast<int>(parseNumber(digits));
}

// Returns the month, from 1, whose English name starts with `word`, or 0 if there is none.
int parseMonthName(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const auto* match = std::ranges::find_if(kMonths, [&](std::string_view name) {
    return word.size() >= 3 && isOneOf(word, {name.substr(0, word.size())});
  });
  return match == kMonths.end() ? 0 : static_cast<int>(match - kMonths.begin()) + 1;
}

double toUnixSeconds(int year, int month, int day) {
  if (year < 0 || month < 1 || month > 12 || day < 1 || day > 31) return kInvalidTime;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return kInvalidTime;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) *
         kSecondsPerDay;
}

double consumeDate(TextCursor& cursor, std::string_view cell, TimeStyle style,
                   DateEvidence& evidence) {
  TextCursor afterWeekday = cursor;
  const std::string_view word = afterWeekday.consumeWhile(isLetter);
  if (isOneOf(word.substr(0, 3), {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}))
    cursor = afterWeekday;

  std::array<std::string_view, 3> parts;
  bool isDotted = false;
  for (std::string_view& part : parts) {
    isDotted = isDotted || cursor.peek() == '.';
    cursor.skip("-/., ");
    part = isDigit(cursor.peek()) ? cursor.consumeWhile(isDigit) : cursor.consumeWhile(isLetter);
  }
  const auto parseMonth = [](std::string_view part) {
    return std::max(parseSmallInteger(part, 2), parseMonthName(part));
  };
  if (parts[0].size() == 4 && isDigit(parts[0][0])) {
    return toUnixSeconds(parseSmallInteger(parts[0], 4), parseMonth(parts[1]),
                         parseSmallInteger(parts[2], 2));
  }
  int year = parseSmallInteger(parts[2], 4);
  if (year >= 0 && parts[2].size() != 4) year = parts[2].size() == 2 ? year + 2000 : -1;
  const double dayFirst = toUnixSeconds(year, parseMonth(parts[1]), parseSmallInteger(parts[0], 2));
  const double monthFirst =
      toUnixSeconds(year, parseMonth(parts[0]), parseSmallInteger(parts[1], 2));
  if (dayFirst == monthFirst || parseMonthName(parts[0]) > 0) return monthFirst;
  // Dates with dots are written only in day-first locales.
  if (parseMonthName(parts[1]) > 0 || (isDotted && !std::isnan(dayFirst))) return dayFirst;
  if (std::isnan(dayFirst) && std::isnan(monthFirst)) return kInvalidTime;
  if (std::isnan(dayFirst) || std::isnan(monthFirst)) {
    recordExample(std::isnan(monthFirst) ? evidence.dayFirst : evidence.monthFirst, cell);
    return std::isnan(monthFirst) ? dayFirst : monthFirst;
  }
  recordExample(evidence.ambiguous, cell);
  return style.isDayFirst ? dayFirst : monthFirst;
}

double consumeTimeOfDay(TextCursor& cursor) {
  int hour = parseSmallInteger(cursor.consumeWhile(isDigit), 2);
  const int minute = cursor.consume(":") ? parseSmallInteger(cursor.consumeWhile(isDigit), 2) : -1;
  const int second = cursor.consume(":") ? parseSmallInteger(cursor.consumeWhile(isDigit), 2) : 0;
  double fraction = 0;
  if (cursor.consume(".") || cursor.consume(",")) {
    const std::string_view digits = cursor.consumeWhile(isDigit).substr(0, 9);
    fraction = parseNumber(digits) / std::pow(10.0, digits.size());
  }
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60)
    return kInvalidTime;
  cursor.skip(" ");
  const bool isAfternoon = cursor.consume("pm");
  if (isAfternoon || cursor.consume("am")) {
    if (hour < 1 || hour > 12) return kInvalidTime;
    hour = (hour % 12) + (isAfternoon ? 12 : 0);
  }
  return (hour * 3600) + (minute * 60) + second + fraction;
}

// Returns the offset in seconds ahead of UTC. Zone names such as CST are ambiguous, and rejected.
double consumeUtcOffset(TextCursor& cursor) {
  cursor.skip(" ");
  std::ignore = cursor.consume("z") || cursor.consume("utc") || cursor.consume("+utc") ||
                cursor.consume("gmt");
  const bool isNegative = cursor.consume("-");
  if (!isNegative && !cursor.consume("+")) return 0;
  const std::string_view digits = cursor.consumeWhile(isDigit);
  const bool isCompact = digits.size() == 4;
  const int hours = parseSmallInteger(isCompact ? digits.substr(0, 2) : digits, 2);
  int minutes = isCompact ? parseSmallInteger(digits.substr(2), 2) : 0;
  if (!isCompact && cursor.consume(":"))
    minutes = parseSmallInteger(cursor.consumeWhile(isDigit), 2);
  if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59) return kInvalidTime;
  // Text after an offset is only the name of the zone.
  cursor.skip(" ");
  if (cursor.consume("(") || cursor.consume("utc")) cursor.consumeWhile([](char) { return true; });
  return (isNegative ? -60 : 60) * ((hours * 60) + minutes);
}

double parseNumericTime(std::string_view text, TimeStyle style) {
  constexpr size_t kUnixSecondsDigits = 10;
  const double number = parseNumber(text);
  // A spreadsheet's 1.52685E+09 is rounded by hours, so it is rejected.
  if (text.find("E+") <= kUnixSecondsDigits - 2 && number >= 1e9) return kInvalidTime;
  return toSeconds(number, style);
}

}  // namespace

double toSeconds(double number, TimeStyle style) {
  if (style.isDateColumn && number < 1e8) {
    constexpr double kSpreadsheetEpoch = 25569;  // 1970-01-01 as a spreadsheet serial date
    if (number > kSpreadsheetEpoch && number < 1e5)
      return std::round((number - kSpreadsheetEpoch) * kSecondsPerDay);
    if (number >= 1e7) {
      const auto digits = static_cast<int>(number);
      return toUnixSeconds(digits / 10000, digits / 100 % 100, digits % 100);
    }
  }
  if (number < kMaxUnixSeconds) return number;
  return number / (number < kMaxUnixMilliseconds ? 1e3 : number < kMaxUnixMicroseconds ? 1e6 : 1e9);
}

double parseTime(std::string_view text, TimeStyle style, DateEvidence& evidence) {
  if (text.size() <= 10 || text[4] != '-') {
    const double number = parseNumericTime(text, style);
    if (!std::isnan(number)) return number;
  }
  TextCursor cursor(text);
  double time = consumeDate(cursor, text, style, evidence);
  cursor.skip("T, ");
  if (isDigit(cursor.peek())) time += consumeTimeOfDay(cursor);
  time -= consumeUtcOffset(cursor);
  return cursor.isAtEnd() ? time : kInvalidTime;
}

}  // namespace tsgn
