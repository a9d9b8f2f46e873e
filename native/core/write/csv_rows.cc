// CSV encoder. The leading run-length columns, such as an edge's graph and source, are formatted
// once for each run and copied to its rows as a prefix.
// Preconditions: the table has at least one column.
// Cost: O(output bytes) time.

#include "write/csv_rows.h"

#include "runtime/simd.h"

namespace tsgn {
namespace {

constexpr u32 kCsvCellsPerChunk = 1 << 15;
// A prefix is copied in blocks of this size, which is faster than a variable-length memcpy.
constexpr size_t kCopyBlockBytes = 32;

template <class T>
TSGN_INLINE inline char* writeCsvNumber(char* out, T value) {
  if constexpr (std::is_integral_v<T>) {
    return value < 0 ? std::to_chars(out, out + kMaxNumberBytes, value).ptr
                     : writeInteger(out, static_cast<u64>(value));
  } else {
    return writeNumber(out, value);
  }
}

// Writes value `index` of `column` and a comma at `out`, a write pointer of `text` with capacity
// for a number. After a text value, the returned pointer has a new capacity of `reservedBytes`.
TSGN_INLINE inline char* writeCsvCell(const ColumnChunk& column, size_t index, char* out,
                                      size_t reservedBytes, TextBuffer& text) {
  const auto writeValue = [&]<class T>(span<const T> values) TSGN_INLINE {
    if constexpr (std::is_same_v<T, std::string_view>) {
      text.commit(out);
      if (isPlainCsvField(values[index])) {
        text.append(values[index]);
      } else {
        text.append(formatCsvField(values[index], FormulaEscaping::On));
      }
      return text.reserve(reservedBytes);
    } else {
      return writeCsvNumber(out, values[index]);
    }
  };
  if (column.isValid(index)) out = std::visit(writeValue, column.values);
  *out = ',';
  return out + 1;
}

TSGN_INLINE inline char* copyPrefix(char* out, std::string_view prefix) {
  for (size_t offset = 0; offset < prefix.size(); offset += kCopyBlockBytes)
    std::memcpy(out + offset, prefix.data() + offset, kCopyBlockBytes);
  return out + prefix.size();
}

// Returns the values of `column` if they have the type T and no nulls, and otherwise none.
template <class T>
span<const T> getDenseValues(const ColumnChunk& column) {
  const auto* values = std::get_if<span<const T>>(&column.values);
  return values != nullptr && column.validity.empty() ? *values : span<const T>();
}

// Appends a line of `prefix` and the cells of `columns` for each of `rows`. `numberBytes` bounds
// the length of a line's numbers and commas, plus one copy block.
TSGN_INLINE inline void formatCsvRun(std::string_view prefix, span<const ColumnChunk> columns,
                                     Range rows, size_t numberBytes, TextBuffer& text) {
  // An edge's target and logarithmic weight are most of all output, so they skip the type dispatch.
  const auto targets =
      columns.size() == 2 ? getDenseValues<std::int32_t>(columns[0]) : span<const std::int32_t>();
  const auto weights = targets.empty() ? span<const float>() : getDenseValues<float>(columns[1]);
  if (!weights.empty()) {
    char* out = text.reserve(rows.size() * (prefix.size() + numberBytes));
    for (u32 row = rows.begin; row < rows.end; ++row) {
      out = writeCsvNumber(copyPrefix(out, prefix), targets[row]);
      *out = ',';
      out = writeCsvNumber(out + 1, weights[row]);
      *out++ = '\n';
    }
    text.commit(out);
    return;
  }
  for (u32 row = rows.begin; row < rows.end; ++row) {
    char* out = copyPrefix(text.reserve(prefix.size() + numberBytes), prefix);
    for (const ColumnChunk& column : columns)
      out = writeCsvCell(column, row, out, numberBytes, text);
    out[-1] = '\n';
    text.commit(out);
  }
}

// The position in a run-length column.
struct RunCursor {
  size_t index = 0;
  u32 consumedRowCount = 0;
};

TSGN_INLINE inline void formatCsvRows(const RowChunk& chunk, TextBuffer& text) {
  std::vector<RunCursor> cursors;
  std::vector<ColumnChunk> rowColumns;
  for (const ColumnChunk& column : chunk.columns) {
    if (rowColumns.empty() && !column.runLengths.empty()) {
      cursors.emplace_back();
    } else {
      rowColumns.push_back(column.expandRuns(chunk.rowCount, chunk.arena));
    }
  }
  const size_t numberBytes = (chunk.columns.size() * (kMaxNumberBytes + 1)) + kCopyBlockBytes;
  TextBuffer prefixText;
  std::vector<size_t> prefixEnds(cursors.size() + 1);
  for (u32 row = 0; row < chunk.rowCount;) {
    u32 runLength = chunk.rowCount - row;
    bool isUnchanged = true;
    for (size_t i = 0; i < cursors.size(); ++i) {
      const auto [index, consumedRowCount] = cursors[i];
      runLength = std::min(runLength, chunk.columns[i].runLengths[index] - consumedRowCount);
      isUnchanged = isUnchanged && consumedRowCount > 0;
      if (isUnchanged) continue;
      prefixText.commit(prefixText.text().data() + prefixEnds[i]);
      char* const out = prefixText.reserve(2 * numberBytes);
      prefixText.commit(writeCsvCell(chunk.columns[i], index, out, 2 * numberBytes, prefixText));
      prefixEnds[i + 1] = prefixText.text().size();
    }
    formatCsvRun(prefixText.text(), rowColumns, {row, row + runLength}, numberBytes, text);
    row += runLength;
    for (size_t i = 0; i < cursors.size(); ++i) {
      RunCursor& cursor = cursors[i];
      cursor.consumedRowCount += runLength;
      if (cursor.consumedRowCount == chunk.columns[i].runLengths[cursor.index])
        cursor = {cursor.index + 1, 0};
    }
  }
}

u32 getCsvRowsPerChunk(const ColumnTable& table) {
  require(!table.fields.empty(), "table must have at least one column.");
  return static_cast<u32>(1 + (kCsvCellsPerChunk / table.fields.size()));
}

void encodeCsvChunk(const RowChunk& chunk, TextBuffer& text) {
  runVectorized([&]() TSGN_INLINE { formatCsvRows(chunk, text); });
}

}  // namespace

void appendCsvRows(Task& task, const ColumnTable& table, const std::filesystem::path& path) {
  appendRowChunks(task, table, getCsvRowsPerChunk(table), path, encodeCsvChunk);
}

std::vector<Buffer<char>> encodeCsvRows(Task& task, const ColumnTable& table) {
  return encodeRowChunks(task, table, getCsvRowsPerChunk(table), encodeCsvChunk);
}

}  // namespace tsgn
