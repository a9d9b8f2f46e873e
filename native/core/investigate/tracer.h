#pragma once

#include <functional>

#include "investigate/trace_log.h"
#include "investigate/trace_steps.h"
#include "runtime/task.h"

namespace tsgn {

struct TraceOptions {
  std::vector<std::string> sources;
  TraceDirection direction = TraceDirection::Forward;
  // A transfer is not followed if its sender has `maxHops` hops or is one of `stops`, or if it
  // would carry less than `minAmount`.
  u32 maxHops = kNone;
  double minAmount = 0;
  AddressTable stops;
  // Only a source's transfers from this time on, in the direction of the trace, are traced.
  double startTime = 0;
  // Rows outside this inclusive period are ignored.
  double since = 0;
  double until = 0;
  // Takes a canonical address. Empty if there is no block list.
  std::function<bool(std::string_view)> isListed;
  bool logsTransfers = false;
  std::filesystem::path logPath;  // see TraceLog
};

// A source, or an address to which something was carried.
struct TracedAddress {
  std::string_view text;
  double received = 0;
  double remaining = 0;  // excludes `cutOff` until the trace is finished
  double cutOff = 0;     // what the address sent on in transfers that were not followed
  double unlisted = 0;   // the part of `remaining` that no listed address has received
  double firstTime = std::numeric_limits<double>::infinity();
  double lastTime = -std::numeric_limits<double>::infinity();
  u32 hops = kNone;
  u32 onwardRowCount = 0;  // its rows as the sender, in the direction of the trace
  bool isStop = false;
  bool isListed = false;
  bool hasForwarded = false;

  [[nodiscard]] bool isSource() const { return hops == 0; }
};

struct Trace {
  Buffer<TracedAddress> addressStorage;  // pages that are never written take no memory
  span<TracedAddress> addresses;         // starts with the sources that are not missing
  u32 sourceCount = 0;
  // The indices of the addresses that received or retain something, sorted by hops, then by
  // descending `received`, then by text.
  std::vector<u32> rows;
  std::vector<u32> rowByAddress;  // the inverse of `rows`; kNone for a source without a row
  std::vector<u32> listedRows;    // ascending indices into `rows`
  std::vector<std::string> missingSources;
  TraceLog log;
  TraceDirection direction = TraceDirection::Forward;
  u64 transferCount = 0;
  u64 duplicateCount = 0;  // of a spilled ledger
  double sent = 0;
  double cutOff = 0;
  u32 reachedCount = 0;  // excludes the sources
  // The addresses other than sources that have no onward row, and their `remaining`.
  u32 openEndedCount = 0;
  double openEndedAmount = 0;
  // What listed addresses other than sources received, counted at the first one on each path.
  double listedAmount = 0;
  std::shared_ptr<const Arena> textStorage;

  [[nodiscard]] size_t bytes() const {
    return (addresses.size() * (sizeof(TracedAddress) + (2 * sizeof(u32)))) + log.getMemoryBytes();
  }
};

// The state of a trace in progress.
class Tracer {
 public:
  // The peak memory for each address of the ledger, reached if the trace reaches all of them.
  static constexpr size_t kBytesPerAddress = sizeof(TracedAddress) + 40;

  // Both arguments must outlive the tracer.
  Tracer(const AddressTable& addresses, const TraceOptions& options);

  // Applies the result of orderTraceSteps. The calls must be in the order of the trace.
  void applyRows(span<const TraceRow> rows);
  Trace finish(Task& task) &&;

 private:
  struct Account {
    double balance = 0;
    double stepOutflow = 0;  // 0 between steps
    u32 onwardRowCount = 0;
    u32 tracedIndex = kNone;  // into Trace::addresses

    // The amount over which the traced funds are spread in the current step.
    [[nodiscard]] double getPoolAmount() const;
  };

  struct Credit {
    const TraceRow* row;
    double carried;
    double unlisted;
    u32 hops;
  };

  TracedAddress& findOrAddTraced(u32 id);
  void prefetchTraced(u32 id) const;
  void applyStep(span<const TraceRow> rows);
  void computeCredit(const TraceRow& row);
  void debitAccount(Account& account);
  void applyCredit(const Credit& credit);
  void sortRows(Task& task);

  const AddressTable* addresses_;
  const TraceOptions* options_;
  Buffer<Account> accounts_;  // by address id
  std::vector<Credit> credits_;
  Trace trace_;
};

}  // namespace tsgn
