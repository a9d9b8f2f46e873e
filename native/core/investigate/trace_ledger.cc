// Feeds a ledger to a Tracer by sample sort. Sampled timestamps divide the rows into time ranges,
// which the threads load and order in parallel, and apply in turn. The ranges of a spilled ledger
// are files, so only its addresses must fit in memory.
// Preconditions: `partitionBytes` is at least kMinPartitionBytes.
// Cost: O(rows log rows) time. Memory for the addresses and for one range per thread, and for a
// ledger in memory 8 bytes per row.

#include "investigate/trace_ledger.h"

#include <cmath>
#include <cstring>
#include <optional>

#include "read/distinct_partitions.h"
#include "read/file_batch.h"
#include "read/partition_files.h"
#include "read/spill.h"
#include "runtime/grouping.h"
#include "runtime/object_pool.h"
#include "runtime/random.h"
#include "runtime/thread_pool.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

// The memory for a row of a range, reached if all its rows have one timestamp and are carrying.
constexpr size_t kBytesPerRangeRow = 200;

// Consecutive ranges of time, with about equal row counts.
class TimeRanges {
 public:
  TimeRanges(const Ledger& sample, size_t rangeCount) {
    constexpr size_t kSamplesPerRange = 16;
    if (sample.size() == 0) return;
    std::vector<double> times(rangeCount * kSamplesPerRange);
    for (size_t i = 0; i < times.size(); ++i) times[i] = sample[mixBits(i) % sample.size()].time;
    std::ranges::sort(times);
    for (size_t range = 1; range < rangeCount; ++range)
      starts_.push_back(times[range * kSamplesPerRange]);
  }

  [[nodiscard]] size_t size() const { return starts_.size() + 1; }
  // A binary search without branches, which shuffled rows would mispredict.
  [[nodiscard]] u32 find(double time) const {
    size_t range = 0;
    for (size_t count = size(); count > 1; count -= count / 2)
      range += (count / 2) * static_cast<size_t>(starts_[range + (count / 2) - 1] <= time);
    return static_cast<u32>(range);
  }
  [[nodiscard]] bool contains(u32 range, double time) const {
    return (range == 0 || starts_[range - 1] <= time) &&
           (range == starts_.size() || time < starts_[range]);
  }

 private:
  std::vector<double> starts_;  // of each range but the first
};

// The rows of a ledger, by time range.
struct RangeSource {
  const AddressTable* addresses;
  size_t residentBytes;  // the memory that the source uses throughout
  std::vector<u64> rowCounts;
  // Fills `rows`, whose size is the range's row count. Must be thread-safe.
  std::function<void(size_t range, span<TraceRow> rows, Arena& arena)> loadRows;
};

bool isInPeriod(const TraceOptions& options, double time) {
  return time >= options.since && time <= options.until;
}

// Returns the part of `maxBytes` that the rows of the ranges may use.
double checkTraceMemory(const AddressTable& addresses, size_t residentBytes, u64 maxRangeRowCount,
                        double maxBytes) {
  const auto fixedBytes =
      static_cast<double>(residentBytes + (addresses.size() * Tracer::kBytesPerAddress));
  const double requiredBytes =
      fixedBytes + static_cast<double>(maxRangeRowCount * kBytesPerRangeRow);
  if (requiredBytes <= maxBytes) return maxBytes - fixedBytes;
  const auto megabytes = static_cast<u64>(std::ceil(requiredBytes / 1e6));
  throw Error("LIMIT_EXCEEDED", "The trace needs at least " + std::to_string(megabytes) + " MB.");
}

Trace traceRanges(Task& task, const RangeSource& source, const TraceOptions& options,
                  double maxBytes) {
  const u64 maxRowCount = std::max<u64>(1, std::ranges::max(source.rowCounts));
  const double freeBytes =
      checkTraceMemory(*source.addresses, source.residentBytes, maxRowCount, maxBytes);
  const auto concurrency = static_cast<size_t>(std::clamp<double>(
      freeBytes / static_cast<double>(maxRowCount * kBytesPerRangeRow), 1, kMaxThreads));
  const size_t rangeCount = source.rowCounts.size();
  const bool isForward = options.direction == TraceDirection::Forward;
  Tracer tracer(*source.addresses, options);
  ObjectPool<Arena> arenas;
  task.addTotalWork(rangeCount);
  const auto traceRange = [&](size_t index, unsigned, const EnterOrderedSection& enter) {
    const size_t range = isForward ? index : rangeCount - 1 - index;
    auto arena = arenas.acquire([] { return std::make_unique<Arena>(); });
    arena->reset();
    const span<TraceRow> rows = arena->allocate<TraceRow>(source.rowCounts[range]);
    source.loadRows(range, rows, *arena);
    orderTraceSteps(rows, *source.addresses, options.direction);
    enter();
    tracer.applyRows(rows);
    task.addCompletedWork(1);
    return LoopControl::Continue;
  };
  parallelForOrdered(task, rangeCount, traceRange, concurrency);
  return std::move(tracer).finish(task);
}

// The fixed part of a record in the file of a range, which the packed details follow.
struct RangeRecord {
  u32 from;
  u32 to;
  double amount;
  double time;
  u64 detailBytes;
};

void loadRangeFile(const std::filesystem::path& path, span<TraceRow> rows, Arena& arena) {
  if (rows.empty()) return;
  const Buffer<char> buffer(std::filesystem::file_size(path));
  readFileRange(toUtf8(path), 0, buffer.view());
  std::filesystem::remove(path);
  std::string_view bytes(buffer.data(), buffer.size());
  for (TraceRow& row : rows) {
    RangeRecord record{};
    require(bytes.size() >= sizeof record, "The file of a range ends in an incomplete record.");
    std::memcpy(&record, bytes.data(), sizeof record);
    const std::string_view details = bytes.substr(sizeof record, record.detailBytes);
    bytes.remove_prefix(sizeof record + details.size());
    row = {record.from,
           record.to,
           record.amount,
           record.time,
           PackedDetails::restore(details, arena),
           0};
  }
}

}  // namespace

Trace traceLedger(Task& task, const Ledger& ledger, const TraceOptions& options, double maxBytes) {
  // The rows of a range fit in the CPU cache.
  constexpr size_t kRowsPerRange = size_t{1} << 14;
  const TimeRanges ranges(ledger, 1 + (ledger.size() / kRowsPerRange));
  Buffer<u32> rangeByRow(ledger.size());
  parallelForBlocks(task, ledger.size(), kRowsPerRange, [&](size_t begin, size_t end) {
    // Most ledgers are in order of time, so a row is usually in the range of the previous one.
    u32 range = 0;
    for (auto row = static_cast<u32>(begin); row < end; ++row) {
      const double time = ledger[row].time;
      if (!ranges.contains(range, time)) range = ranges.find(time);
      rangeByRow[row] = isInPeriod(options, time) ? range : kNone;
    }
  });
  Arena arena;
  const Groups<> rowsByRange = groupByKey(arena, ranges.size(), [&](const auto& emit) {
    for (u32 row = 0; row < ledger.size(); ++row) {
      if (rangeByRow[row] != kNone) emit(rangeByRow[row], row);
    }
  });
  rangeByRow = {};

  const auto loadRows = [&](size_t range, span<TraceRow> rows, Arena&) {
    std::ranges::transform(rowsByRange.getValues(range), rows.begin(), [&](u32 row) {
      const auto& [from, to, amount, time, identity] = ledger[row];
      return TraceRow{from, to, amount, time, ledger.getDetails(row), 0};
    });
  };
  RangeSource source{
      &ledger.addresses, ledger.bytes() + rowsByRange.values.size_bytes(), {}, loadRows};
  for (size_t range = 0; range < ranges.size(); ++range)
    source.rowCounts.push_back(rowsByRange.getRange(range).size());
  return traceRanges(task, source, options, maxBytes);
}

Trace traceSpill(Task& task, const std::filesystem::path& path, const TraceOptions& options,
                 double maxBytes, double partitionBytes) {
  constexpr double kMaxRangeBytes = 16e6;
  constexpr size_t kMaxRangeCount = 8192;
  const size_t rangeCount = std::min(
      kMaxRangeCount, countSpillPartitions(path, std::min(partitionBytes, kMaxRangeBytes)));
  PartitionFiles rangeFiles(path, "-range-", rangeCount);
  AddressTable addresses;
  RangeSource source{&addresses, 0, std::vector<u64>(rangeCount), {}};
  std::optional<TimeRanges> ranges;
  std::string bytes;
  const auto distributeRows = [&](const Ledger& ledger) {
    if (ledger.size() == 0) return;
    if (!ranges) ranges.emplace(ledger, rangeCount);
    const std::vector<u32> ids = addresses.internAll(ledger.addresses);
    checkTraceMemory(addresses, addresses.bytes(), 0, maxBytes);
    for (u32 row = 0; row < ledger.size(); ++row) {
      const auto& [from, to, amount, time, identity] = ledger[row];
      if (!isInPeriod(options, time)) continue;
      const std::string_view details = getBytes(ledger.getDetails(row));
      const RangeRecord record{ids[from], ids[to], amount, time, details.size()};
      bytes.assign(reinterpret_cast<const char*>(&record), sizeof record).append(details);
      const u32 range = ranges->find(time);
      rangeFiles.append(range, bytes);
      ++source.rowCounts[range];
    }
  };
  const u64 duplicateCount = forEachDistinctPartition(
      task, path, countSpillPartitions(path, partitionBytes), distributeRows);
  rangeFiles.flush();

  source.residentBytes = addresses.bytes();
  source.loadRows = [&](size_t range, span<TraceRow> rows, Arena& arena) {
    loadRangeFile(rangeFiles.getPath(static_cast<u32>(range)), rows, arena);
  };
  Trace trace = traceRanges(task, source, options, maxBytes);
  trace.duplicateCount = duplicateCount;
  return trace;
}

}  // namespace tsgn
