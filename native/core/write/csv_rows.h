#pragma once

#include "write/column_table.h"

namespace tsgn {

// Appends the rows of `table` to `path` as CSV, without a header. A null is an empty field.
void appendCsvRows(Task& task, const ColumnTable& table, const std::filesystem::path& path);

// As appendCsvRows, but returns the text in chunks of whole lines.
std::vector<Buffer<char>> encodeCsvRows(Task& task, const ColumnTable& table);

}  // namespace tsgn
