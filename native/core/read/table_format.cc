#include "read/table_format.h"

#include <algorithm>

#include "read/cell.h"
#include "runtime/error.h"

namespace tsgn {

RowView::RowView(const TableFormat& format, const Chunk& chunk, size_t rowCount)
    : format_(&format), chunk_(&chunk) {
  const auto hasColumn = [&](u32 column) { return column < chunk.size(); };
  const auto hasEnoughRows = [&](const Column& column) {
    return column.size() >= rowCount &&
           (column.validity.empty() || column.validity.size() * 8 >= rowCount);
  };
  require(
      hasColumn(format.lastColumn) && hasColumn(format.afterAmountColumn) &&
          hasColumn(format.overflowColumn) &&
          std::ranges::all_of(format.unmapped, hasColumn, &TableFormat::UnmappedColumn::column) &&
          std::ranges::all_of(format.roles, hasColumn) &&
          std::ranges::all_of(format.kinds, hasColumn) &&
          std::ranges::all_of(format.keptColumns, hasColumn) &&
          std::ranges::all_of(format.trailingColumns, hasColumn) &&
          std::ranges::all_of(format.statuses, hasColumn, &TableFormat::StatusColumn::column) &&
          std::ranges::all_of(chunk, hasEnoughRows),
      "The chunk must have every column of its format, each with at least rowCount rows.");
}

std::string_view RowView::readKeptValues(std::string& buffer) {
  buffer.clear();
  for (const u32 index : format_->keptColumns) {
    // Column 0 is numeric, so its raw text is empty.
    const Column& column = (*chunk_)[index];
    buffer += column.type == Column::Type::Binary ? getColumnText(index) : column.getRawText(row);
    buffer += kKeptValueEnd;
  }
  return buffer;
}

double RowView::readTime(DateEvidence& evidence) {
  if (getColumn(Role::Time).type == Column::Type::Number)
    return toSeconds(readNumber(Role::Time), format_->timeStyle);
  return parseTime(getText(Role::Time), format_->timeStyle, evidence);
}

Status RowView::readStatus(u32& invalidColumn) {
  Status result = Status::Unknown;
  for (const auto [statusColumn, rule] : format_->statuses) {
    const Status cellStatus = parseStatus(getColumnText(statusColumn), rule);
    if (cellStatus == Status::Failed) return cellStatus;
    if (cellStatus == Status::Invalid) {
      result = cellStatus;
      invalidColumn = statusColumn;
    } else if (result == Status::Unknown) {
      result = cellStatus;
    }
  }
  return result;
}

bool RowView::hasWrongCellCount() {
  return !(*chunk_)[format_->lastColumn].hasValue(row) ||
         std::ranges::any_of(format_->trailingColumns,
                             [&](u32 column) { return !getColumnText(column).empty(); });
}

bool RowView::mayHaveSplitAmount() {
  if (format_->afterAmountColumn == 0) return false;
  const std::string_view leadingDigits = getColumn(Role::Amount).getRawText(row);
  if (leadingDigits.empty() || leadingDigits.size() > 3 || leadingDigits[0] == '0' ||
      !std::ranges::all_of(leadingDigits, isDigit)) {
    return false;
  }
  const std::string_view nextCell = (*chunk_)[format_->afterAmountColumn].getRawText(row);
  const std::string_view group = nextCell.substr(0, nextCell.find('.'));
  return group.size() == 3 && std::ranges::all_of(group, isDigit);
}

}  // namespace tsgn
