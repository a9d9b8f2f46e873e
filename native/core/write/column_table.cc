// The loop that the CSV, Parquet and Arrow encoders share: each thread computes and encodes a chunk
// of rows while another one writes. Chunk boundaries, and therefore the bytes, depend only on
// `rowsPerChunk`.
// Preconditions: `rowsPerChunk` is positive.
// Cost: O(cells) time, and one chunk of memory for each thread.

#include "write/column_table.h"

#include "runtime/object_pool.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

template <class T>
span<const T> repeatValues(span<const T> values, span<const u32> runLengths, u32 rowCount,
                           Arena& arena) {
  if (values.empty()) return values;
  const span<T> rows = arena.allocate<T>(rowCount);
  T* out = rows.data();
  for (size_t i = 0; i < values.size(); ++i) out = std::fill_n(out, runLengths[i], values[i]);
  return rows;
}

}  // namespace

u32 ColumnChunk::countNulls() const {
  u32 nullCount = 0;
  for (size_t i = 0; i < validity.size(); ++i) nullCount += isValid(i) ? 0 : getRunLength(i);
  return nullCount;
}

ColumnChunk ColumnChunk::expandRuns(u32 rowCount, Arena& arena) const {
  if (runLengths.empty()) return *this;
  const auto expand = [&](auto items) { return repeatValues(items, runLengths, rowCount, arena); };
  return {
      .values = std::visit([&](auto items) -> decltype(values) { return expand(items); }, values),
      .validity = expand(validity),
      .codes = expand(codes)};
}

size_t ColumnTable::countChunks(u32 rowsPerChunk) const {
  require(rowsPerChunk > 0, "rowsPerChunk must be positive.");
  return (rowCount + rowsPerChunk - 1) / rowsPerChunk;
}

namespace {

// Computes chunks, and reuses their memory.
class ChunkSource {
 public:
  ChunkSource(Task& task, const ColumnTable& table, u32 rowsPerChunk, const ChunkEncoder& encoder)
      : task_(task), table_(table), rowsPerChunk_(rowsPerChunk), encoder_(encoder) {
    task.addTotalWork(table.rowCount);
  }

  void encodeChunk(size_t index, TextBuffer& output) {
    auto arena = arenas_.acquire([] { return std::make_unique<Arena>(); });
    arena->reset();
    const u64 firstRow = u64{index} * rowsPerChunk_;
    const auto rowCount =
        static_cast<u32>(std::min<u64>(rowsPerChunk_, table_.rowCount - firstRow));
    const std::vector<ColumnChunk> columns = table_.computeRows(firstRow, rowCount, *arena);
    encoder_({index, rowCount, columns, *arena}, output);
    arenas_.release(std::move(arena));
    task_.addCompletedWork(rowCount);
  }

 private:
  Task& task_;
  const ColumnTable& table_;
  u32 rowsPerChunk_;
  const ChunkEncoder& encoder_;
  ObjectPool<Arena> arenas_;
};

}  // namespace

void appendRowChunks(Task& task, const ColumnTable& table, u32 rowsPerChunk,
                     const std::filesystem::path& path, const ChunkEncoder& encoder) {
  ChunkSource source(task, table, rowsPerChunk, encoder);
  appendChunks(task, path, table.countChunks(rowsPerChunk),
               [&](size_t index, TextBuffer& output) { source.encodeChunk(index, output); });
}

std::vector<Buffer<char>> encodeRowChunks(Task& task, const ColumnTable& table, u32 rowsPerChunk,
                                          const ChunkEncoder& encoder) {
  ChunkSource source(task, table, rowsPerChunk, encoder);
  std::vector<Buffer<char>> chunks(table.countChunks(rowsPerChunk));
  std::vector<TextBuffer> outputs(task.threadCount());
  parallelFor(task, chunks.size(), [&](size_t index, unsigned slot) {
    outputs[slot].clear();
    source.encodeChunk(index, outputs[slot]);
    chunks[index] = Buffer<char>(span(outputs[slot].text()));
  });
  return chunks;
}

void checkChunkBytes(u64 byteCount) {
  if (byteCount < u64{2'000'000'000}) return;
  throw Error("LIMIT_EXCEEDED", "A text column has " + std::to_string(byteCount) +
                                    " bytes in one chunk of rows; the limit is 2 GB.");
}

}  // namespace tsgn
