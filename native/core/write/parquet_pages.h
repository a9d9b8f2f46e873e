#pragma once

#include <optional>

#include "write/column_table.h"

namespace tsgn {

// What a Parquet footer records about one column of one row group.
struct ParquetChunkLayout {
  u64 dictionaryBytes = 0;  // the stored size of the dictionary page, or 0 if there is none
  u64 storedBytes = 0;
  u64 uncompressedBytes = 0;
  u32 nullCount = 0;
  std::optional<std::pair<std::string, std::string>> bounds;  // the minimum and maximum of text
};

// Appends `table` to `path` as row groups of `rowsPerGroup` rows, compressed if hasZstd(). Every
// column is OPTIONAL. Returns the layouts of each row group's columns.
std::vector<std::vector<ParquetChunkLayout>> appendRowGroups(Task& task, const ColumnTable& table,
                                                             u32 rowsPerGroup,
                                                             const std::filesystem::path& path);

}  // namespace tsgn
