#pragma once

#include <memory>
#include <optional>

#include "write/column_table.h"

namespace tsgn {

// The cells of a table that is held in memory.
struct TableCells {
  std::vector<ColumnField> fields;
  size_t rowCount = 0;
  std::vector<std::vector<std::optional<std::string>>> texts;  // one list for each text field
  Buffer<double> numbers;  // the other fields, in row-major order
  Buffer<u8> validity;     // 0 for each of `numbers` that is null; empty means no nulls
};

// Returns a table that shares the ownership of `cells`. No field may be a category.
ColumnTable createMemoryTable(const std::shared_ptr<const TableCells>& cells);

}  // namespace tsgn
