// A partitioned hash join. The counterparties' rows are divided into buckets by the counterparty's
// digest. Those rows themselves name the targets next to it, so each bucket alone determines the
// ranges that need its rows. For nets, only the endpoint of lower degree owns a row, so that a
// hub's rows are not copied to every range.
// Preconditions: the form is Net or TwoHops.
// Cost: O(rows log rows + output) time. Memory is a quarter of `maxLedgerBytes` for the degree
// sketch, and 32 bytes for each distinct range or retained time of a bucket's counterparties.

#include "extract/outer_rows.h"

#include <array>
#include <utility>

#include "runtime/random.h"

namespace tsgn {
namespace {

struct Endpoint {
  u64 digest;
  u64 otherDigest;
  u32 otherRange;  // kNone if the other endpoint is no target
};

struct JoinedRow {
  const SpilledRow* row;
  std::array<Endpoint, 2> endpoints;
};

// Visits the rows that can be outer rows. The visits run in order, and the lookups in parallel.
template <class Visit>
void forEachJoinedRow(Task& task, const std::filesystem::path& path, const TargetRanges& targets,
                      const Visit& visit) {
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    std::vector<JoinedRow> joinedRows;
    for (const SpilledRow& row : rows) {
      if (row.isSupplemental()) continue;
      const u64 sender = digestText(row.getSender());
      const u64 receiver = digestText(row.getReceiver());
      joinedRows.push_back({&row,
                            {{{sender, receiver, targets.findRange(row.getReceiver())},
                              {receiver, sender, targets.findRange(row.getSender())}}}});
    }
    enter();
    for (const JoinedRow& joinedRow : joinedRows) visit(*joinedRow.row, joinedRow.endpoints);
  });
}

// For each digest, its `maxValueCount` least distinct values.
template <class Value>
class MinValues {
 public:
  using Entry = std::pair<u64, Value>;

  explicit MinValues(size_t maxValueCount) : maxValueCount_(maxValueCount) {}

  void add(u64 digest, Value value) {
    entries_.emplace_back(digest, value);
    if (entries_.size() > (2 * compactSize_) + 4096) compact();
  }

  void compact() {
    std::ranges::sort(entries_);
    entries_.erase(std::ranges::unique(entries_).begin(), entries_.end());
    compactSize_ = 0;
    for (const Entry& entry : entries_) {
      if (compactSize_ < maxValueCount_ ||
          entries_[compactSize_ - maxValueCount_].first != entry.first)
        entries_[compactSize_++] = entry;
    }
    entries_.resize(compactSize_);
  }

  // Returns the entries in ascending order. Requires `compact` after the last `add`.
  [[nodiscard]] span<const Entry> find(u64 digest) const {
    return std::ranges::equal_range(entries_, digest, {}, &Entry::first);
  }

 private:
  std::vector<Entry> entries_;
  size_t maxValueCount_;
  size_t compactSize_ = 0;
};

u32 getBucket(u64 digest, const PartitionFiles& buckets) {
  return mixBits(digest) % buckets.size();
}

}  // namespace

OuterRows::OuterRows(Task& task, std::filesystem::path path, const TargetRanges& targets,
                     NeighborhoodOptions options, double maxLedgerBytes)
    : path_(std::move(path)),
      targets_(&targets),
      options_(options),
      bucketCount_(countSpillPartitions(path_, maxLedgerBytes)),
      cells_(static_cast<size_t>(maxLedgerBytes / 4) / sizeof(Cell)) {
  std::ranges::fill(cells_.view(), Cell{});
  forEachJoinedRow(task, path_, targets, [&](const SpilledRow&, const auto& endpoints) {
    for (const Endpoint& endpoint : endpoints) {
      Cell& cell = getCell(endpoint.digest);
      cell.degree += cell.degree < kNone ? 1 : 0;
      if (endpoint.otherRange != kNone) cell.isCounterparty = 1;
    }
  });
  if (options.form != Form::Net) return;
  forEachJoinedRow(task, path_, targets, [&](const SpilledRow&, const auto& endpoints) {
    for (const Endpoint& endpoint : endpoints) {
      if (ownsRow(endpoint.digest, endpoint.otherDigest)) ++getCell(endpoint.digest).ownedRowCount;
    }
  });
}

bool OuterRows::ownsRow(u64 digest, u64 otherDigest) const {
  if (options_.form != Form::Net) return true;
  const Cell& other = getCell(otherDigest);
  return other.isCounterparty != 0 &&
         std::pair(getCell(digest).degree, digest) <= std::pair(other.degree, otherDigest);
}

u32 OuterRows::estimateRowCount(u64 digest) const {
  const Cell& cell = getCell(digest);
  return options_.form == Form::Net ? cell.ownedRowCount : std::min(cell.degree, options_.hubCap);
}

void OuterRows::distribute(Task& task, PartitionFiles& rangeFiles) const {
  PartitionFiles buckets(path_, "-bucket-", bucketCount_);
  forEachJoinedRow(task, path_, *targets_, [&](const SpilledRow& row, const auto& endpoints) {
    u32 previousBucket = kNone;
    for (const Endpoint& endpoint : endpoints) {
      const u32 bucket = getBucket(endpoint.digest, buckets);
      if (getCell(endpoint.digest).isCounterparty == 0 || bucket == previousBucket) continue;
      buckets.append(bucket, row.record);
      previousBucket = bucket;
    }
  });
  buckets.flush();
  for (u32 bucket = 0; bucket < buckets.size(); ++bucket) {
    distributeBucket(task, buckets, bucket, rangeFiles);
    std::filesystem::remove(buckets.getPath(bucket));
  }
}

void OuterRows::distributeBucket(Task& task, const PartitionFiles& buckets, u32 bucket,
                                 PartitionFiles& rangeFiles) const {
  const auto isInBucket = [&](u64 digest) { return getBucket(digest, buckets) == bucket; };
  const auto mayBeCapped = [&](u64 digest) {
    return options_.form == Form::TwoHops && getCell(digest).degree > options_.hubCap;
  };
  MinValues<u32> ranges(kNone);
  // One time more than the cap, so that the extraction detects the truncation.
  MinValues<double> negatedTimes(size_t{options_.hubCap} + 1);
  const std::filesystem::path path = buckets.getPath(bucket);
  forEachJoinedRow(task, path, *targets_, [&](const SpilledRow& row, const auto& endpoints) {
    for (const auto& [digest, otherDigest, otherRange] : endpoints) {
      if (!isInBucket(digest)) continue;
      if (otherRange != kNone) ranges.add(digest, otherRange);
      if (mayBeCapped(digest)) negatedTimes.add(digest, -row.time);
    }
  });
  ranges.compact();
  negatedTimes.compact();

  forEachJoinedRow(task, path, *targets_, [&](const SpilledRow& row, const auto& endpoints) {
    for (const auto& [digest, otherDigest, otherRange] : endpoints) {
      if (!isInBucket(digest) || !ownsRow(digest, otherDigest)) continue;
      if (mayBeCapped(digest) && -row.time > negatedTimes.find(digest).back().second) continue;
      for (const auto& entry : ranges.find(digest)) {
        const u32 range = entry.second;
        if (range != endpoints[0].otherRange && range != endpoints[1].otherRange)
          rangeFiles.append(range, row.record);
      }
    }
  });
}

}  // namespace tsgn
