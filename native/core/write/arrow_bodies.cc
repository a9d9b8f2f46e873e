// Encoder of the bodies of Arrow IPC record batches: uncompressed buffers, each padded to 8 bytes,
// so that a reader can map the file.
// Preconditions: `headerBytes` and the size of the file are multiples of 8.
// Cost: O(output bytes) time.

#include "write/arrow_bodies.h"

#include "write/file_reservation.h"

namespace tsgn {
namespace {

constexpr u32 kMaxHeaderBytes = 1 << 24;

void appendZeros(TextBuffer& output, size_t byteCount) {
  output.commit(std::fill_n(output.reserve(byteCount), byteCount, '\0'));
}

span<const u8> packValidityBits(span<const u8> validity, Arena& arena) {
  const span<u8> bitmap = arena.allocateFilled<u8>((validity.size() + 7) / 8);
  for (size_t row = 0; row < validity.size(); ++row)
    bitmap[row / 8] |= static_cast<u8>((validity[row] == 0 ? 0U : 1U) << (row % 8));
  return bitmap;
}

ArrowChunkLayout appendArrowColumn(const RowChunk& chunk, ColumnChunk column, TextBuffer& output) {
  if (!column.codes.empty()) column = {column.codes, column.runLengths, column.validity};
  ArrowChunkLayout layout{column.countNulls(), {}};
  column = column.expandRuns(chunk.rowCount, chunk.arena);
  const auto finishBuffer = [&](u64 byteCount) {
    layout.bufferBytes.push_back(byteCount);
    appendZeros(output, (8 - (byteCount % 8)) % 8);
  };
  const auto appendBuffer = [&]<class T>(span<const T> values) {
    appendBytes(output, viewBytes(values));
    finishBuffer(values.size_bytes());
  };
  const auto appendValues = [&]<class T>(span<const T> values) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      const span<u32> offsets = chunk.arena.allocateFilled<u32>(values.size() + 1);
      u64 byteCount = 0;
      for (size_t row = 0; row < values.size(); ++row) {
        byteCount += values[row].size();
        offsets[row + 1] = static_cast<u32>(byteCount);
      }
      checkChunkBytes(byteCount);
      appendBuffer(span<const u32>(offsets));
      for (const std::string_view value : values) appendBytes(output, value);
      finishBuffer(byteCount);
    } else {
      appendBuffer(values);
    }
  };
  appendBuffer(layout.nullCount == 0 ? span<const u8>()
                                     : packValidityBits(column.validity, chunk.arena));
  std::visit(appendValues, column.values);
  return layout;
}

// Returns an encoder that stores the layout of each batch in `layouts`.
ChunkEncoder createBatchEncoder(u32 headerBytes, ArrowLayouts& layouts) {
  require(headerBytes < kMaxHeaderBytes, "headerBytes must be below 16 MiB.");
  return [headerBytes, &layouts](const RowChunk& chunk, TextBuffer& output) {
    appendZeros(output, headerBytes);
    for (const ColumnChunk& column : chunk.columns)
      layouts[chunk.index].push_back(appendArrowColumn(chunk, column, output));
  };
}

}  // namespace

ArrowLayouts appendRecordBatches(Task& task, const ColumnTable& table, u32 rowsPerBatch,
                                 u32 headerBytes, const std::filesystem::path& path) {
  ArrowLayouts layouts(table.countChunks(rowsPerBatch));
  // A lower bound: every cell has a value, an index or an offset.
  u64 minRowBytes = 0;
  for (const ColumnField& field : table.fields)
    minRowBytes += field.type == ColumnType::Int64 || field.type == ColumnType::Float64 ? 8 : 4;
  reserveFileBytes(path, table.rowCount * minRowBytes);
  appendRowChunks(task, table, rowsPerBatch, path, createBatchEncoder(headerBytes, layouts));
  return layouts;
}

RecordBatches encodeRecordBatches(Task& task, const ColumnTable& table, u32 rowsPerBatch,
                                  u32 headerBytes) {
  ArrowLayouts layouts(table.countChunks(rowsPerBatch));
  auto messages =
      encodeRowChunks(task, table, rowsPerBatch, createBatchEncoder(headerBytes, layouts));
  return {std::move(layouts), std::move(messages)};
}

}  // namespace tsgn
