#pragma once

#include "read/kind_text.h"
#include "read/scan_statistics.h"
#include "read/table_format.h"

namespace tsgn {

// The token name of a row that has neither a contract nor a symbol.
inline constexpr std::string_view kUnnamedToken = "unnamed token";

// Identifies and counts each row's asset and chain. A contract takes precedence over a token
// standard, and both over a symbol, which anyone can forge.
class AssetReader {
 public:
  AssetReader(const TableFormat& format, ScanStatistics& statistics);

  // Returns the row's token contract, or its symbol if it has no contract, or empty for the native
  // coin. `selectedToken` is counted even after the limit on distinct tokens is reached.
  std::string_view readToken(RowView& view, KindKeyword kind, std::string_view selectedToken);
  void readChain(RowView& view);

 private:
  std::string_view readContract(RowView& view, KindKeyword kind);
  std::string_view identifyToken(RowView& view, KindKeyword kind);

  const TableFormat* format_;
  ScanStatistics* statistics_;
  bool hasAssetColumns_;
  std::string tokenBuffer_;
  std::string addressBuffer_;
};

}  // namespace tsgn
