#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "read/amount_text.h"
#include "read/row_span.h"
#include "read/time_text.h"
#include "runtime/constants.h"
#include "runtime/types.h"

// The statistics that a scan collects about a table, besides the rows that it stores.

namespace tsgn {

struct BadRow {
  Outcome outcome;
  u32 file;    // the file's index within the scan
  u64 record;  // the record's number within the file, from 1
  u32 column;
  std::string text;
};

struct TokenCount {
  u64 rowCount = 0;
  std::string symbol;
  size_t ordinal = 0;  // in order of first occurrence
};

inline constexpr size_t kMaxCountedTokens = 4096;
inline constexpr size_t kMaxCountedChains = 16;

struct AssetStatistics {
  u64 coinRowCount = 0;
  std::map<std::string, TokenCount, std::less<>> tokens;  // the first 4,096, and the selected one
  std::vector<std::string> chains;                        // the first 16 distinct cells
  // A segment has no limit, because any of its tokens may be among the first of the whole scan.
  size_t maxTokenCount = kMaxCountedTokens;
  // Whether Role::Contract held an address other than the row's sender and receiver, and whether
  // it held one of those two.
  bool hasThirdPartyContract = false;
  bool hasPartyContract = false;

  void addChain(std::string_view chain) {
    if (chains.size() < kMaxCountedChains && std::ranges::find(chains, chain) == chains.end())
      chains.emplace_back(chain);
  }
};

// Statistics of the unscaled amounts whose scale depends on the table's unit.
struct UnitEvidence {
  double maxAmount = 0;
  double fractionalAmount = 0;  // the first non-integer amount
  int tokenDecimals = 0;        // set if the amounts are of a token
};

// Filled only if ReadContext::collectsActivity is set.
struct ActivityStatistics {
  // The skipped rows that are in the supplement, by their outcome.
  std::array<u64, kOutcomeCount> supplementalCounts{};
  // For each file, bit k is set if it has a row whose TransferKind is k.
  std::vector<u8> kindMaskByFile;
  RowSpan rowSpan;  // of the kept rows, including those that the address filter excludes
};

struct ScanStatistics {
  std::array<u64, kOutcomeCount> outcomeCounts{};
  std::vector<u64> rowCountByFile;
  std::vector<u64> recordCountByFile;  // includes blank rows
  u64 unknownStatusRowCount = 0;       // among the kept rows
  std::optional<BadRow> badRow;        // the row at which the scan stopped
  NumberEvidence numbers;
  DateEvidence dates;
  UnitEvidence units;
  AssetStatistics assets;
  ActivityStatistics activity;
  bool hasNewRevertedCalls = false;
  // A thousands separator may have split an amount. Confirming it needs an overflow column.
  bool mayHaveSplitAmount = false;

  // Adds the statistics of the rows that follow, whose file 0 is `firstFile` here. Every member
  // must be merged.
  void merge(const ScanStatistics& later, u32 firstFile, std::string_view selectedToken);
};

}  // namespace tsgn
