#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "read/row_facts.h"
#include "read/transfer_details.h"
#include "runtime/arena.h"
#include "runtime/task.h"

namespace tsgn {

// What the reader knows about an account's input.
struct Coverage {
  bool hasInternal = false;  // an input of internal transfers was supplied, even if it was empty
  bool hasTokens = false;    // an input of token transfers was supplied, even if it was empty
  bool isTruncated = false;  // rows are known to be missing, as after a row cap or a start time
  // The time span of a ledger of many accounts. Infinite for an account's own export.
  double windowSeconds = std::numeric_limits<double>::infinity();
};

// One graph's transactions as columns, not merged into pairs. Addresses are numbered in text order
// and rows are sorted by (time, from, to, amount, details), so no result depends on the input
// order.
struct Graph {
  span<const std::string_view> addresses;
  span<const u32> from;
  span<const u32> to;
  span<const double> amount;
  span<const double> time;
  span<const PackedDetails* const> details = {};  // empty, or one nullable pointer per row

  // Only an account's activity uses the remaining members.
  span<const RowFacts> facts = {};    // empty, or one element per row
  const Graph* supplement = nullptr;  // the target's supplemental rows; null if there are none
  Coverage coverage = {};

  [[nodiscard]] u32 addressCount() const { return static_cast<u32>(addresses.size()); }
  [[nodiscard]] u32 size() const { return static_cast<u32>(from.size()); }
  [[nodiscard]] const PackedDetails* getDetails(u32 row) const {
    return details.empty() ? nullptr : details[row];
  }
  [[nodiscard]] RowFacts getFacts(u32 row) const { return facts.empty() ? RowFacts{} : facts[row]; }
};

struct GraphSet {
  std::vector<Graph> graphs;
  std::vector<std::shared_ptr<const void>> owners;  // keep the graphs' memory alive

  // Returns the graphs at `indices`, sharing this set's memory.
  [[nodiscard]] GraphSet selectGraphs(span<const u32> indices) const;
  // Returns each graph's supplement, or an empty graph if it has none, sharing this set's memory.
  [[nodiscard]] GraphSet selectSupplements() const;
  // Makes each non-empty graph of `supplements` the supplement of the graph at the same index.
  void attachSupplements(GraphSet supplements);
  // Estimates the memory that the graphs reference, in bytes.
  [[nodiscard]] size_t bytes() const;
};

// Calls `body(graph, slot)` for every graph index, in parallel batches of similar cost, and reports
// progress in transactions. `slot` is less than the task's thread count and can index per-thread
// state.
void forEachGraph(Task& task, const GraphSet& set,
                  const std::function<void(size_t graph, unsigned slot)>& body);

// Calls `body(graph, scratch)` for every graph index, as forEachGraph does. `scratch` is a
// per-thread arena that is reset before each call.
template <class Body>
void forEachGraphWithScratch(Task& task, const GraphSet& set, const Body& body) {
  std::vector<Arena> arenas(task.threadCount());
  forEachGraph(task, set, [&](size_t graph, unsigned slot) {
    arenas[slot].reset();
    body(graph, arenas[slot]);
  });
}

// Counts the rows of `graph` that `address` sends or receives. A self-transfer counts once.
u32 countAddressTransactions(const Graph& graph, u32 address);

// Returns the address that is an endpoint of every row, or kNone unless exactly one exists.
u32 findCommonAddress(const Graph& graph);

// Returns the index of `address` in `graph`, or kNone if it is absent.
u32 findAddress(const Graph& graph, std::string_view address);

}  // namespace tsgn
