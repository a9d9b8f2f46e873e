// Parallel scan. Each segment is parsed into a private ledger by a private scanner, and both are
// then merged in segment order, so no result depends on the thread count.
// Preconditions: no other call uses `scanner` or `ledger`.
// Cost: the sequential part is one insertion for each new address, and one copy of each row's
// details and facts. Each thread holds the stored rows of one segment, up to `maxSegmentBytes`.

#include "read/segments.h"

#include "runtime/object_pool.h"
#include "runtime/ordered_loop.h"

namespace tsgn {

ChunkConsumer skipRows(u64 rowCount, ChunkConsumer consume) {
  return [rowCount, consume = std::move(consume)](const Chunk& chunk, Range rows) mutable {
    const auto skippedCount = static_cast<u32>(std::min<u64>(rowCount, rows.size()));
    rowCount -= skippedCount;
    return skippedCount == rows.size() || consume(chunk, {rows.begin + skippedCount, rows.end});
  };
}

SegmentScanResult scanSegments(Task& task, const Segments& segments, TableScanner& scanner,
                               Ledger* ledger, const SegmentScanLimits& limits) {
  require(limits.start.segment <= segments.size() && limits.maxConcurrency > 0,
          "start.segment must be at most the segment count, and maxConcurrency positive.");
  const size_t segmentCount = segments.size() - limits.start.segment;
  const size_t concurrency =
      scanner.dependsOnEarlierRows()
          ? 1
          : std::min({segmentCount, limits.maxConcurrency, size_t{task.threadCount()}});
  task.addTotalWork(segments.size());
  task.addCompletedWork(limits.start.segment);

  // A new ledger's memory would have to be zeroed by the OS, and its address table rehashed.
  ObjectPool<Ledger> ledgerPool;
  bool isIrregular = false;
  ScanPosition next = limits.start;
  const auto scanSegment = [&](size_t index, unsigned, const EnterOrderedSection& enter) {
    const size_t segment = limits.start.segment + index;
    const Range files = segments.getFiles(segment);
    const std::unique_ptr<TableScanner> segmentScanner = scanner.fork(files);
    auto segmentLedger = ledgerPool.acquire([] { return std::make_unique<Ledger>(); });
    segmentLedger->clear();
    Ledger* const destination =
        ledger == nullptr || concurrency == 1 ? ledger : segmentLedger.get();
    const double maxBytes = destination == ledger ? limits.maxLedgerBytes : limits.maxSegmentBytes;
    u64 row = index == 0 ? limits.start.row : 0;
    bool isPaused = false;
    const bool isRegular = segments.read(segment, row, [&](const Chunk& chunk, Range rows) {
      task.checkCancelled();
      segmentScanner->scan(chunk, rows, destination);
      row += rows.size();
      isPaused = destination != nullptr && static_cast<double>(destination->bytes()) > maxBytes;
      return !isPaused && !segmentScanner->statistics().badRow;
    });

    enter();
    next = isPaused ? ScanPosition{segment, row} : ScanPosition{segment + 1, 0};
    isIrregular = !isRegular;
    scanner.merge(*segmentScanner, files.begin);
    if (destination != ledger) ledger->appendLedger(*segmentLedger);
    ledgerPool.release(std::move(segmentLedger));
    task.addCompletedWork(isPaused ? 0 : 1);
    const ScanStatistics& statistics = scanner.statistics();
    if (isIrregular || isPaused || statistics.badRow ||
        statistics.units.maxAmount > limits.maxAmount)
      return LoopControl::Stop;
    const bool isFull =
        ledger != nullptr && static_cast<double>(ledger->bytes()) > limits.maxLedgerBytes;
    return isFull ? LoopControl::Drain : LoopControl::Continue;
  };
  parallelForOrdered(task, segmentCount, scanSegment, concurrency);
  return {next, isIrregular};
}

}  // namespace tsgn
