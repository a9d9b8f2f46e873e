#pragma once

#include <functional>
#include <limits>

#include "read/table_scanner.h"
#include "runtime/task.h"

namespace tsgn {

// Receives some rows of a chunk. Returns false to skip the rest of the segment.
using ChunkConsumer = std::function<bool(const Chunk& chunk, Range rows)>;

// Returns a consumer that passes all but the first `rowCount` rows to `consume`.
ChunkConsumer skipRows(u64 rowCount, ChunkConsumer consume);

// The rows of a scan, divided into consecutive segments that threads can read independently.
class Segments {
 public:
  Segments() = default;
  Segments(const Segments&) = delete;
  Segments& operator=(const Segments&) = delete;
  virtual ~Segments() = default;

  [[nodiscard]] virtual size_t size() const = 0;
  // Returns the files of the scan that `segment` covers. Its chunks number them from 0.
  [[nodiscard]] virtual Range getFiles(size_t segment) const = 0;
  // Passes the rows of `segment` to `consume` in order, from its row `firstRow`. Returns false if
  // the input is irregular, so that only DuckDB can read it. Thread-safe.
  [[nodiscard]] virtual bool read(size_t segment, u64 firstRow,
                                  const ChunkConsumer& consume) const = 0;
};

struct ScanPosition {
  size_t segment = 0;
  u64 row = 0;  // in the segment
};

struct SegmentScanLimits {
  ScanPosition start;
  size_t maxConcurrency = kMaxThreads;
  // The scan pauses above this size, after the segments that it has started.
  double maxLedgerBytes = std::numeric_limits<double>::infinity();
  // The scan pauses inside a segment whose rows exceed this size.
  double maxSegmentBytes = std::numeric_limits<double>::infinity();
  // The scan ends after a segment with a larger unscaled amount.
  double maxAmount = std::numeric_limits<double>::infinity();
};

struct SegmentScanResult {
  ScanPosition next;
  bool isIrregular;  // Segments::read failed, so the scanned rows and statistics are invalid
};

// Scans segments in parallel, with the effect on `scanner` and `ledger` of one sequential scan.
// `ledger` may be null. Reports progress in segments.
SegmentScanResult scanSegments(Task& task, const Segments& segments, TableScanner& scanner,
                               Ledger* ledger, const SegmentScanLimits& limits);

}  // namespace tsgn
