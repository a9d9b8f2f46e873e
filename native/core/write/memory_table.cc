// A ColumnTable over a row-major matrix and lists of text. Each chunk transposes its own rows.
// Preconditions: the values of an integer field are integers in its range.
// Cost: O(cells) time.

#include "write/memory_table.h"

namespace tsgn {
namespace {

ColumnChunk gatherTexts(span<const std::optional<std::string>> texts, Arena& arena) {
  const span<std::string_view> values = arena.allocate<std::string_view>(texts.size());
  const span<u8> validity = arena.allocate<u8>(texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::optional<std::string>& text = texts[row];
    values[row] = text ? std::string_view(*text) : "";
    validity[row] = text ? 1 : 0;
  }
  return {.values = values, .validity = validity};
}

// Returns `count` elements of `source` as T: that at `first`, and each `stride`-th after it.
template <class T, class Source>
span<const T> gatherStrided(const Buffer<Source>& source, size_t first, size_t stride, u32 count,
                            Arena& arena) {
  const span<T> values = arena.allocate<T>(count);
  for (size_t row = 0; row < count; ++row) {
    const Source value = source[first + (row * stride)];
    if constexpr (std::is_integral_v<T> && std::is_floating_point_v<Source>) {
      constexpr auto kMinimum = static_cast<double>(std::numeric_limits<T>::min());
      require(value >= kMinimum && value < -kMinimum, "An integer must be in its column's range.");
    }
    values[row] = static_cast<T>(value);
  }
  return values;
}

std::vector<ColumnChunk> gatherCells(const TableCells& cells, u64 firstRow, u32 rowCount,
                                     Arena& arena) {
  const size_t stride = cells.fields.size() - cells.texts.size();
  size_t numberIndex = firstRow * stride;
  size_t textIndex = 0;
  const auto gatherNumbers = [&]<class T>(T) {
    ColumnChunk column{gatherStrided<T>(cells.numbers, numberIndex, stride, rowCount, arena)};
    if (cells.validity.size() > 0)
      column.validity = gatherStrided<u8>(cells.validity, numberIndex, stride, rowCount, arena);
    ++numberIndex;
    return column;
  };
  const auto gatherColumn = [&](ColumnType type) {
    if (type == ColumnType::Int32) return gatherNumbers(std::int32_t{});
    if (type == ColumnType::Int64) return gatherNumbers(std::int64_t{});
    if (type == ColumnType::Float32) return gatherNumbers(float{});
    if (type == ColumnType::Float64) return gatherNumbers(double{});
    return gatherTexts(span(cells.texts[textIndex++]).subspan(firstRow, rowCount), arena);
  };
  std::vector<ColumnChunk> columns;
  columns.reserve(cells.fields.size());
  for (const ColumnField& field : cells.fields) columns.push_back(gatherColumn(field.type));
  return columns;
}

}  // namespace

ColumnTable createMemoryTable(const std::shared_ptr<const TableCells>& cells) {
  const auto countFields = [&](ColumnType type) {
    return static_cast<size_t>(std::ranges::count(cells->fields, type, &ColumnField::type));
  };
  require(!cells->fields.empty(), "A table must have at least one field.");
  require(countFields(ColumnType::Category) == 0, "No field may be a category.");
  require(countFields(ColumnType::Text) == cells->texts.size(),
          "texts must have one list per text field.");
  for (const auto& texts : cells->texts)
    require(texts.size() == cells->rowCount, "Each list of texts must have rowCount elements.");
  const size_t numberCount = cells->numbers.size();
  const size_t stride = cells->fields.size() - cells->texts.size();
  require(cells->rowCount <= kNone && numberCount == cells->rowCount * stride,
          "numbers must have rowCount elements per numeric field.");
  require(cells->validity.size() == 0 || cells->validity.size() == numberCount,
          "validity must be empty, or as long as numbers.");
  return {cells->fields, cells->rowCount, [cells](u64 firstRow, u32 rowCount, Arena& arena) {
            return gatherCells(*cells, firstRow, rowCount, arena);
          }};
}

}  // namespace tsgn
