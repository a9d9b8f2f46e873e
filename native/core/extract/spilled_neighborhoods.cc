// Range partitioning by a sample. One pass estimates the memory that each target's rows need, the
// targets are split into ranges of equal weight, and a second pass copies each row to the ranges of
// its endpoints. See outer_rows.cc for the other rows of nets and of two-hop neighbourhoods.
// Preconditions: `path` is a spill file.
// Cost: O(rows log ranges) time and three times the file's size on disk for stars. Memory is
// O(ranges), independent of the address count.

#include "extract/spilled_neighborhoods.h"

#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "extract/outer_rows.h"
#include "runtime/random.h"

namespace tsgn {
namespace {

// The standard error of a range's weight is then an eighth.
constexpr double kSamplesPerRange = 64;

// Returns unbiased estimates. An item is sampled, by its hash, with a probability in proportion to
// its weight. A resumed job needs the same ranges, so the result must not depend on where the scan
// spilled: hashes use a RowNumbering, and weights are integers, whose sums are exact in any order.
TargetRanges::Weights sampleTargetWeights(Task& task, const std::filesystem::path& path,
                                          const TargetRanges& targets, const OuterRows* outerRows,
                                          double sampleWeight) {
  struct Item {
    std::string_view key;
    u64 hash;
    double weight;
  };
  const auto isSampled = [&](const Item& item) {
    return static_cast<double>(item.hash >> 11) * 0x1p-53 * sampleWeight < item.weight;
  };
  TargetRanges::Weights weights;
  // A counterparty counts once for a target, however many rows the two share.
  std::unordered_map<u64, double> sampledWeights;
  const auto addSample = [&](const Item& item) {
    const double weight = std::ceil(std::max(item.weight, sampleWeight));
    double& countedWeight = sampledWeights[item.hash];
    weights[std::string(item.key)] += std::max(0.0, weight - countedWeight);
    countedWeight = std::max(countedWeight, weight);
  };
  RowNumbering numbering;
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    std::vector<std::array<std::optional<std::string_view>, 2>> rowKeys;
    std::vector<Item> counterparties;
    for (const SpilledRow& row : rows) {
      const std::array addresses{row.getSender(), row.getReceiver()};
      rowKeys.push_back({targets.findKey(addresses[0]), targets.findKey(addresses[1])});
      if (outerRows == nullptr || row.isSupplemental()) continue;
      for (size_t side = 0; side < 2; ++side) {
        const std::optional<std::string_view> key = rowKeys.back()[side];
        if (!key) continue;
        const u64 counterparty = digestText(addresses[1 - side]);
        const Item item{*key, combineDigests(digestText(*key), counterparty),
                        static_cast<double>(row.getMaxLoadedBytes()) *
                            outerRows->estimateRowCount(counterparty)};
        if (isSampled(item)) counterparties.push_back(item);
      }
    }
    enter();
    for (const Item& item : counterparties) addSample(item);
    for (size_t index = 0; index < rows.size(); ++index) {
      const u64 rowNumber = numbering.assignNumber(rows[index]);
      for (size_t side = 0; side < 2; ++side) {
        const std::optional<std::string_view> key = rowKeys[index][side];
        if (!key) continue;
        const Item item{*key, combineDigests(rowNumber, side),
                        static_cast<double>(rows[index].getMaxLoadedBytes())};
        if (isSampled(item)) addSample(item);
      }
    }
  });
  return weights;
}

}  // namespace

SpilledNeighborhoods::SpilledNeighborhoods(Task& task, const std::filesystem::path& path,
                                           TargetRanges targets, NeighborhoodOptions options,
                                           double maxLedgerBytes)
    : targets_(std::move(targets)),
      form_(options.form),
      targetRows_(path, "", 0),
      outerRows_(path, "", 0) {
  require(maxLedgerBytes >= kMinPartitionBytes && std::isfinite(maxLedgerBytes),
          "maxLedgerBytes must be finite and at least 4,096.");
  task.addTotalWork(2);
  std::optional<OuterRows> outerRows;
  if (form_ != Form::Star) outerRows.emplace(task, path, targets_, options, maxLedgerBytes);
  targets_.split(sampleTargetWeights(task, path, targets_, outerRows ? &*outerRows : nullptr,
                                     maxLedgerBytes / kSamplesPerRange),
                 maxLedgerBytes);
  task.addCompletedWork(1);
  distributeTargetRows(task, path);
  outerRows_ = PartitionFiles(path, "-outer-", targets_.size());
  if (outerRows) outerRows->distribute(task, outerRows_);
  outerRows_.flush();
  std::filesystem::remove(path);
  task.addCompletedWork(1);
}

void SpilledNeighborhoods::distributeTargetRows(Task& task, const std::filesystem::path& path) {
  targetRows_ = PartitionFiles(path, "-targets-", targets_.size());
  targetRowCounts_.resize(targets_.size());
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    std::vector<std::pair<u32, const SpilledRow*>> copies;
    for (const SpilledRow& row : rows) {
      const u32 senderRange = targets_.findRange(row.getSender());
      const u32 receiverRange = targets_.findRange(row.getReceiver());
      if (senderRange != kNone) copies.emplace_back(senderRange, &row);
      if (receiverRange != kNone && receiverRange != senderRange)
        copies.emplace_back(receiverRange, &row);
    }
    enter();
    for (const auto& [range, row] : copies) {
      targetRows_.append(range, row->record);
      RowCounts& counts = targetRowCounts_[range];
      ++(row->isSupplemental() ? counts.supplemental : counts.edges);
      if (!row->isSupplemental()) counts.edgeBytes += row->record.size();
    }
  });
  targetRows_.flush();
}

u64 SpilledNeighborhoods::loadOuterRows(Task& task, u32 range, u64 maxRowCount,
                                        Ledger& ledger) const {
  const auto isLoaded = [&](std::string_view address) {
    return ledger.addresses.find(HashedAddress(address)) != kNone;
  };
  std::unordered_set<u64> loadedIds;
  u64 rowCount = 0;
  forEachSpillBlock(task, outerRows_.getPath(range), [&](const auto& rows, const auto& enter) {
    enter();
    for (const SpilledRow& row : rows) {
      if (form_ == Form::Net && !(isLoaded(row.getSender()) && isLoaded(row.getReceiver())))
        continue;
      if (loadedIds.contains(row.id) || ++rowCount > maxRowCount) continue;
      loadedIds.insert(row.id);
      row.appendTo(ledger);
    }
  });
  return rowCount;
}

LoadedRange SpilledNeighborhoods::loadRange(Task& task, u32 range, u64 maxTransactionCount,
                                            double maxBytes, bool countsSupplement) const {
  require(range < targets_.size(), "range must be less than the range count.");
  const std::optional<std::string_view> address = targets_.getIsolatedAddress(range);
  const auto [degree, supplementalCount, edgeBytes] = targetRowCounts_[range];
  // With kept columns, the rows can be so wide that fewer of them fit.
  const double fittingCount =
      maxBytes * static_cast<double>(degree + 1) / static_cast<double>(edgeBytes + 1);
  const u64 limit =
      address ? static_cast<u64>(std::min(static_cast<double>(maxTransactionCount), fittingCount))
              : std::numeric_limits<u64>::max();
  u64 transactionCount = degree + (countsSupplement ? supplementalCount : 0);
  LoadedRange loaded{std::make_shared<Ledger>(), std::nullopt};
  if (transactionCount <= limit) {
    loadSpilledRows(task, targetRows_.getPath(range), *loaded.ledger);
    transactionCount += loadOuterRows(task, range, limit - transactionCount, *loaded.ledger);
  }
  if (address && transactionCount > limit)
    loaded = {std::make_shared<Ledger>(),
              {{std::string(*address), degree, transactionCount, limit}}};
  std::filesystem::remove(targetRows_.getPath(range));
  std::filesystem::remove(outerRows_.getPath(range));
  return loaded;
}

}  // namespace tsgn
