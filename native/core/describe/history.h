#pragma once

#include <optional>

#include "extract/graph_set.h"

namespace tsgn {

// Dust threshold, in ether. Anyone can send such an amount to any address, so receiving it carries
// no information.
inline constexpr double kDust = 1e-3;
// Bound on the absolute value of an event's time, in seconds. It exceeds every real timestamp and
// keeps sums of gaps from overflowing.
inline constexpr double kMaxAbsoluteTime = 1e15;

enum class EventKind : u8 {
  In,
  Out,
  Call,  // outgoing with at most kDust, as for token transfers and other contract calls
};

// A transaction from the perspective of one account.
struct Event {
  double time;
  double amount;
  u32 counterparty;
  u32 row;  // row index in the graph
  EventKind kind;
  u8 decimals;  // decimal places of `amount`; 9 means more than 8
};

struct History {
  span<const Event> events;  // sorted by time; at equal times, incoming events come first
  u32 counterpartyBound;     // exclusive upper bound of Event::counterparty
};

Event makeEvent(double time, double amount, u32 counterparty, u32 row, EventKind kind);
// Converts a transaction to an event of `account`. A call retains its amount. Returns nullopt for a
// self-transfer, for incoming dust, and if `account` is not an endpoint.
std::optional<Event> toAccountEvent(u32 account, u32 from, u32 to, double amount, double time,
                                    u32 row);
// Returns `event` with `amount` and `decimals` set to 0 if it is a call.
inline Event clearCallAmount(Event event) {
  if (event.kind == EventKind::Call) event.amount = event.decimals = 0;
  return event;
}
// Sorts `events` by (time, kind, amount, counterparty).
void sortEvents(span<Event> events);
// Returns the events that are not calls, allocated in `arena`.
span<const Event> filterPayments(span<const Event> events, Arena& arena);

// Returns the events of `account` in `graph`. Incoming dust and self-transfers are excluded: they
// cost their sender no more than a fee, so they must not affect a verdict.
History buildHistory(const Graph& graph, u32 account, Arena& arena);

}  // namespace tsgn
