#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/arena.h"
#include "runtime/ordered_file.h"

namespace tsgn {

// A category is text that Arrow stores as an index into one dictionary for the whole file.
enum class ColumnType : u8 { Int32, Int64, Float32, Float64, Text, Category };

struct ColumnField {
  std::string name;
  ColumnType type;
};

// The values of one column for a range of rows.
struct ColumnChunk {
  std::variant<span<const std::int32_t>, span<const std::int64_t>, span<const float>,
               span<const double>, span<const std::string_view>>
      values;
  span<const u32> runLengths = {};      // the positive row count of each value; empty means 1
  span<const u8> validity = {};         // 0 for each value that is null; empty means no nulls
  span<const std::int32_t> codes = {};  // the dictionary index of each value of a category

  [[nodiscard]] u32 getRunLength(size_t index) const {
    return runLengths.empty() ? 1 : runLengths[index];
  }
  [[nodiscard]] bool isValid(size_t index) const {
    return validity.empty() || validity[index] != 0;
  }
  // Returns the number of null rows.
  [[nodiscard]] u32 countNulls() const;
  // Returns the same rows with one value for each, allocated in `arena`.
  [[nodiscard]] ColumnChunk expandRuns(u32 rowCount, Arena& arena) const;
};

// A table whose rows are computed on demand, so that it need not fit in memory.
struct ColumnTable {
  std::vector<ColumnField> fields;
  u64 rowCount = 0;
  // Returns one chunk per field for `rowCount` rows from `firstRow`. It must be thread-safe.
  std::function<std::vector<ColumnChunk>(u64 firstRow, u32 rowCount, Arena& arena)> computeRows;

  // Returns the number of chunks of `rowsPerChunk` rows. The last one may be shorter.
  [[nodiscard]] size_t countChunks(u32 rowsPerChunk) const;
};

// One chunk of a table's rows. `arena` holds its columns, and is reset for the next chunk.
struct RowChunk {
  size_t index;
  u32 rowCount;
  span<const ColumnChunk> columns;
  Arena& arena;
};

using ChunkEncoder = std::function<void(const RowChunk& chunk, TextBuffer& output)>;

// Computes the chunks of `table` and calls `encoder` on them in parallel, and appends the
// encoded bytes to `path` in order. Reports progress in rows.
void appendRowChunks(Task& task, const ColumnTable& table, u32 rowsPerChunk,
                     const std::filesystem::path& path, const ChunkEncoder& encoder);

// As appendRowChunks, but returns the bytes of each chunk.
std::vector<Buffer<char>> encodeRowChunks(Task& task, const ColumnTable& table, u32 rowsPerChunk,
                                          const ChunkEncoder& encoder);

// Throws LIMIT_EXCEEDED unless `byteCount` fits the 32-bit sizes of Parquet and Arrow.
void checkChunkBytes(u64 byteCount);

template <class T>
std::string_view viewBytes(span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// Copies `bytes` to `out`, and returns their end. GCC compiles std::ranges::copy from constant to
// mutable characters as a loop, which is slower than memmove.
inline char* copyBytes(char* out, std::string_view bytes) {
  return std::copy_n(bytes.data(), bytes.size(), out);
}

inline void appendBytes(TextBuffer& output, std::string_view bytes) {
  output.commit(copyBytes(output.reserve(bytes.size()), bytes));
}

}  // namespace tsgn
