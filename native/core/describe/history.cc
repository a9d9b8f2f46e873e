// Account histories: filters a graph's rows to one account's events and sorts them.
// Preconditions: amounts are non-negative and times are finite.
// Cost: O(rows) time and memory, plus a sort of each run of events with equal times.

#include "describe/history.h"

#include <cmath>
#include <tuple>

namespace tsgn {
namespace {

// Returns the number of decimal places of `amount`, from 0 to 8, or 9 for more than 8.
u8 countDecimals(double amount) {
  if (amount > 1e9) return 0;
  const double units = amount * 1e8;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): positive, and llround is a library call
  auto roundedUnits = static_cast<std::int64_t>(units + 0.5);
  if (std::abs(units - static_cast<double>(roundedUnits)) > units * 1e-14) return 9;
  u8 decimals = 8;
  for (; decimals > 0 && roundedUnits % 10 == 0; roundedUnits /= 10) --decimals;
  return decimals;
}

}  // namespace

Event makeEvent(double time, double amount, u32 counterparty, u32 row, EventKind kind) {
  return {time, amount, counterparty, row, kind, countDecimals(amount)};
}

std::optional<Event> toAccountEvent(u32 account, u32 from, u32 to, double amount, double time,
                                    u32 row) {
  const bool isSender = from == account;
  const bool isReceiver = to == account;
  const bool isDust = amount <= kDust;
  if (isSender == isReceiver || (isReceiver && isDust)) return std::nullopt;
  const EventKind kind = isReceiver ? EventKind::In : isDust ? EventKind::Call : EventKind::Out;
  return makeEvent(std::clamp(time, -kMaxAbsoluteTime, kMaxAbsoluteTime), amount,
                   isSender ? to : from, row, kind);
}

void sortEvents(span<Event> events) {
  const auto getSortKey = [](const Event& event) {
    return std::tie(event.time, event.kind, event.amount, event.counterparty);
  };
  const auto sortRun = [&](auto begin, auto end) { std::ranges::sort(begin, end, {}, getSortKey); };
  if (!std::ranges::is_sorted(events, {}, &Event::time)) sortRun(events.begin(), events.end());
  for (auto begin = events.begin(), end = begin; begin != events.end(); begin = end) {
    while (end != events.end() && end->time == begin->time) ++end;
    if (end - begin > 1) sortRun(begin, end);
  }
}

span<const Event> filterPayments(span<const Event> events, Arena& arena) {
  const span<Event> payments = arena.allocate<Event>(events.size());
  const auto isPayment = [](const Event& event) { return event.kind != EventKind::Call; };
  return {payments.begin(), std::ranges::copy_if(events, payments.begin(), isPayment).out};
}

History buildHistory(const Graph& graph, u32 account, Arena& arena) {
  const span<Event> events = arena.allocate<Event>(graph.size());
  size_t eventCount = 0;
  for (u32 row = 0; row < graph.size(); ++row) {
    const auto event = toAccountEvent(account, graph.from[row], graph.to[row], graph.amount[row],
                                      graph.time[row], row);
    if (event) events[eventCount++] = clearCallAmount(*event);
  }
  sortEvents(events.first(eventCount));
  return {events.first(eventCount), graph.addressCount()};
}

}  // namespace tsgn
