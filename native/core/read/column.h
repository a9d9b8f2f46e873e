#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "read/cell.h"
#include "runtime/types.h"

namespace tsgn {

// A non-owning view of one column of a chunk, in the memory layout of DuckDB's C API.
struct Column {
  enum class Type : u8 {
    Text,    // 16 bytes: a 32-bit length, then up to 12 bytes of text, or a prefix and a pointer
    Binary,  // the layout of Text
    Number,  // a double
    Uint64,  // an unsigned 64-bit integer
  };

  Type type = Type::Text;
  span<const u8> cells;
  span<const u8> validity;  // one bit per row, 0 for NULL; empty if no cell is NULL

  static constexpr u32 kMaxInlinedBytes = 12;

  static constexpr size_t getCellBytes(Type cellType) { return cellType <= Type::Binary ? 16 : 8; }

  [[nodiscard]] size_t size() const { return cells.size() / getCellBytes(type); }

  [[nodiscard]] bool hasValue(size_t row) const {
    return validity.empty() || ((validity[row / 8] >> (row % 8)) & 1) != 0;
  }

  template <class T>
  [[nodiscard]] T getFixed(size_t row) const {
    T value;
    std::memcpy(&value, &cells[row * sizeof value], sizeof value);
    return value;
  }

  // Writes the 16 bytes of a cell of type Text, which may point into `text`.
  static void writeTextCell(u8* cell, std::string_view text) {
    const auto length = static_cast<u32>(text.size());
    const char* const start = text.data();
    std::memcpy(cell, &length, sizeof length);
    if (length > kMaxInlinedBytes) {
      std::memcpy(cell + 8, static_cast<const void*>(&start), sizeof start);
    } else {
      std::memcpy(cell + sizeof length, start, length);
    }
  }

  [[nodiscard]] std::string_view getRawText(size_t row) const {
    if (type > Type::Binary || !hasValue(row)) return {};
    const u8* cell = &cells[row * getCellBytes(Type::Text)];
    u32 length = 0;
    std::memcpy(&length, cell, sizeof length);
    const char* start = reinterpret_cast<const char*>(cell + sizeof length);
    if (length > kMaxInlinedBytes) std::memcpy(static_cast<void*>(&start), cell + 8, sizeof start);
    return {start, length};
  }

  // Returns the trimmed text, or empty for a null value. A binary cell may use `buffer`.
  [[nodiscard]] std::string_view getText(size_t row, std::string& buffer) const {
    const std::string_view bytes = getRawText(row);
    if (bytes.empty()) return bytes;
    return type == Type::Text ? normalizeCell(bytes) : formatBinaryCell(bytes, buffer);
  }
};

// The columns of a batch of rows. A TableFormat refers to them by index.
using Chunk = std::vector<Column>;

// Converts in-memory rows to a chunk, so that they are scanned like the rows of a file.
class TextTable {
 public:
  // `texts` has the cells in row-major order, each NUL-terminated. Column 0 of the chunk is the
  // file index, always 0. The chunk refers to the memory of `texts` and of this table.
  Chunk split(std::string_view texts, size_t columnCount);

 private:
  std::vector<u8> cells_;
  std::vector<u8> fileIndices_;
};

}  // namespace tsgn
