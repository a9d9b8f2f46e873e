#pragma once

#include <array>
#include <limits>
#include <string>
#include <vector>

#include "read/amount_text.h"
#include "read/column.h"
#include "read/status_text.h"
#include "read/time_text.h"
#include "read/transfer_details.h"

namespace tsgn {

// The meaning of a column. The TypeScript layer documents each role, and assigns them.
enum class Role : u8 {
  From,
  To,
  Created,
  Amount,
  AmountOut,
  Time,
  Hash,
  Block,
  TransactionIndex,
  Trace,
  Log,
  Ordinal,
  Asset,
  Contract,
  Symbol,
  Decimals,
  TokenAmount,
  TokenId,
  Chain,
  Destroyed,
  Refund,
  RefundAmount,
  Nonce,
  Input,
  Method,
  ExportedFacts,  // as exportSpilledRows writes them
  File,
};
inline constexpr size_t kRoleCount = static_cast<size_t>(Role::File) + 1;

// The asset of a row whose cells name no token contract.
enum class DefaultAsset : u8 {
  Coin,
  TokenIfLogged,    // a token if the row has a log index
  TokenUnlessCoin,  // a token unless the row names the coin
  Token,
};

// The meaning of a true value in an unmapped column, as suggested by the column's name.
enum class FlagHint : u8 { None, Success, Failure };

// The column mapping of a table, which the TypeScript layer detects. Column 0 is the file index.
struct TableFormat {
  struct StatusColumn {
    u32 column;
    StatusRule rule;
  };

  struct UnmappedColumn {
    u32 column;
    FlagHint hint;
  };

  std::array<u32, kRoleCount> roles{};  // 0 where the table has no such column
  std::vector<StatusColumn> statuses;
  std::vector<u32> kinds;
  // Columns without a role, whose values are checked by checkUnmappedCells.
  std::vector<UnmappedColumn> unmapped;
  // The columns whose text is stored with each transfer; 0 where the table lacks one.
  std::vector<u32> keptColumns;
  // Stores each transfer's ChainOrder before the kept columns.
  bool readsChainOrder = false;
  // A row with too few cells has NULL in `lastColumn`. A row with too many has text in one of the
  // `trailingColumns`.
  u32 lastColumn = 0;
  std::vector<u32> trailingColumns;
  // An unquoted thousands separator moves digits to the column after the amount, and gives the row
  // a cell in the overflow column. Each is 0 where the table has none.
  u32 afterAmountColumn = 0;
  u32 overflowColumn = 0;
  bool hasBlankRows = false;  // true for CSV; in other formats an empty record counts as a row
  std::string senderHeader;   // in lower case; concatenated files repeat the header row

  // The kind of a native coin row whose cells do not specify one.
  TransferKind defaultKind = TransferKind::Transaction;
  bool isKindAssumed = false;  // `defaultKind` does not come from a known layout
  DefaultAsset defaultAsset = DefaultAsset::Coin;
  // Role::Contract names a token even where it equals the sender or the receiver.
  bool isContractToken = false;
  bool hasOnlySuccesses = false;
  int decimalPlaces = 0;  // amounts of the native coin are divided by 10^decimalPlaces
  char decimalMark = '.';
  TimeStyle timeStyle;

  [[nodiscard]] u32 getColumnIndex(Role role) const { return roles[static_cast<size_t>(role)]; }
  [[nodiscard]] bool hasRole(Role role) const { return getColumnIndex(role) != 0; }
};

// A cursor over the rows of a chunk, which reads cells by role. A returned text is valid until the
// same role is read again.
class RowView {
 public:
  // Throws INTERNAL unless `chunk` has every column of `format`, and at least `rowCount` rows.
  RowView(const TableFormat& format, const Chunk& chunk, size_t rowCount);

  size_t row = 0;

  [[nodiscard]] u64 getFileIndex() const { return (*chunk_)[0].getFixed<u64>(row); }
  [[nodiscard]] const Column& getColumn(Role role) const {
    return (*chunk_)[format_->getColumnIndex(role)];
  }

  std::string_view getText(Role role) {
    if (!format_->hasRole(role)) return {};
    return getColumn(role).getText(row, buffers_[static_cast<size_t>(role)]);
  }
  [[nodiscard]] bool hasCell(u32 column) const { return (*chunk_)[column].hasValue(row); }
  std::string_view getColumnText(u32 column) {
    return (*chunk_)[column].getText(row, buffers_.back());
  }

  // Writes TransferDetails::keptValues to `buffer`. Text is unchanged, and binary cells become hex.
  std::string_view readKeptValues(std::string& buffer);
  // Returns NaN for a missing or invalid value.
  [[nodiscard]] double readNumber(Role role) {
    constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
    if (!format_->hasRole(role)) return kMissing;
    if (getColumn(role).type != Column::Type::Number) return parseNumber(getText(role));
    return getColumn(role).hasValue(row) ? getColumn(role).getFixed<double>(row) : kMissing;
  }
  [[nodiscard]] double readTime(DateEvidence& evidence);
  // Combines all status columns. For Status::Invalid, sets `invalidColumn`.
  Status readStatus(u32& invalidColumn);
  [[nodiscard]] bool hasWrongCellCount();
  // Whether the amount and the next cell could be one number, split at a thousands separator.
  [[nodiscard]] bool mayHaveSplitAmount();

 private:
  const TableFormat* format_;
  const Chunk* chunk_;
  std::array<std::string, kRoleCount + 1> buffers_;
};

}  // namespace tsgn
