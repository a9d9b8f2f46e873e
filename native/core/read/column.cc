#include "read/column.h"

#include <algorithm>

#include "runtime/error.h"

namespace tsgn {
namespace {

constexpr size_t kTextCellBytes = Column::getCellBytes(Column::Type::Text);

}  // namespace

Chunk TextTable::split(std::string_view texts, size_t columnCount) {
  const auto cellCount = static_cast<size_t>(std::ranges::count(texts, '\0'));
  require(columnCount > 0 && cellCount % columnCount == 0,
          "The cell count must be a multiple of a positive columnCount.");
  const size_t rowCount = cellCount / columnCount;
  cells_.assign(kTextCellBytes * cellCount, 0);
  fileIndices_.assign(sizeof(u64) * rowCount, 0);
  for (size_t index = 0; index < cellCount; ++index) {
    const auto length = static_cast<u32>(texts.find('\0'));
    const size_t cellIndex = (index % columnCount * rowCount) + (index / columnCount);
    Column::writeTextCell(&cells_[kTextCellBytes * cellIndex], texts.substr(0, length));
    texts.remove_prefix(length + 1);
  }
  Chunk chunk{{Column::Type::Uint64, fileIndices_, {}}};
  const size_t columnBytes = kTextCellBytes * rowCount;
  for (size_t column = 0; column < columnCount; ++column) {
    chunk.push_back(
        {Column::Type::Text, span(cells_).subspan(column * columnBytes, columnBytes), {}});
  }
  return chunk;
}

}  // namespace tsgn
