#include "read/scan_statistics.h"

#include <algorithm>

namespace tsgn {
namespace {

void mergeEvidence(NumberEvidence& numbers, const NumberEvidence& later) {
  for (const auto field : {&NumberEvidence::decimalPoint, &NumberEvidence::decimalComma,
                           &NumberEvidence::ambiguousPoint, &NumberEvidence::ambiguousComma}) {
    recordExample(numbers.*field, later.*field);
  }
  if (!later.coin.empty()) recordCoin(numbers, later.coin);
  if (!later.otherCoin.empty()) recordCoin(numbers, later.otherCoin);
}

void mergeAssets(AssetStatistics& assets, const AssetStatistics& later,
                 std::string_view selectedToken) {
  assets.coinRowCount += later.coinRowCount;
  std::vector<const decltype(later.tokens)::value_type*> laterTokens;
  laterTokens.reserve(later.tokens.size());
  for (const auto& entry : later.tokens) laterTokens.push_back(&entry);
  std::ranges::sort(laterTokens, {}, [](const auto* entry) { return entry->second.ordinal; });
  for (const auto* laterEntry : laterTokens) {
    const auto& [token, count] = *laterEntry;
    if (const auto entry = assets.tokens.find(token); entry != assets.tokens.end()) {
      entry->second.rowCount += count.rowCount;
    } else if (assets.tokens.size() < assets.maxTokenCount || token == selectedToken) {
      assets.tokens.emplace(token, count);
    }
  }
  for (const std::string& chain : later.chains) assets.addChain(chain);
  assets.hasThirdPartyContract |= later.hasThirdPartyContract;
  assets.hasPartyContract |= later.hasPartyContract;
}

}  // namespace

void ScanStatistics::merge(const ScanStatistics& later, u32 firstFile,
                           std::string_view selectedToken) {
  for (size_t outcome = 0; outcome < kOutcomeCount; ++outcome) {
    outcomeCounts[outcome] += later.outcomeCounts[outcome];
    activity.supplementalCounts[outcome] += later.activity.supplementalCounts[outcome];
  }
  if (!badRow && later.badRow) {
    badRow = later.badRow;
    badRow->file += firstFile;
    badRow->record += recordCountByFile[badRow->file];
  }
  for (size_t file = 0; file < later.rowCountByFile.size(); ++file) {
    rowCountByFile[firstFile + file] += later.rowCountByFile[file];
    recordCountByFile[firstFile + file] += later.recordCountByFile[file];
    activity.kindMaskByFile[firstFile + file] |= later.activity.kindMaskByFile[file];
  }
  unknownStatusRowCount += later.unknownStatusRowCount;
  mergeEvidence(numbers, later.numbers);
  for (const auto field :
       {&DateEvidence::dayFirst, &DateEvidence::monthFirst, &DateEvidence::ambiguous}) {
    recordExample(dates.*field, later.dates.*field);
  }
  units.maxAmount = std::max(units.maxAmount, later.units.maxAmount);
  if (units.fractionalAmount == 0) units.fractionalAmount = later.units.fractionalAmount;
  if (later.units.tokenDecimals != 0) units.tokenDecimals = later.units.tokenDecimals;
  mergeAssets(assets, later.assets, selectedToken);
  activity.rowSpan.merge(later.activity.rowSpan);
  hasNewRevertedCalls |= later.hasNewRevertedCalls;
  mayHaveSplitAmount |= later.mayHaveSplitAmount;
}

}  // namespace tsgn
