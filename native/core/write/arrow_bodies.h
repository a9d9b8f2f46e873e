#pragma once

#include "write/column_table.h"

namespace tsgn {

// What the header of an Arrow record batch records about one column.
struct ArrowChunkLayout {
  u32 nullCount = 0;
  std::vector<u64> bufferBytes;  // the unpadded sizes: validity, offsets (only for text), values
};

// The layouts of each record batch's columns.
using ArrowLayouts = std::vector<std::vector<ArrowChunkLayout>>;

// Appends `table` to `path` as Arrow IPC record batches of `rowsPerBatch` rows. Each body follows
// `headerBytes` zeros, which the caller replaces with its header.
ArrowLayouts appendRecordBatches(Task& task, const ColumnTable& table, u32 rowsPerBatch,
                                 u32 headerBytes, const std::filesystem::path& path);

struct RecordBatches {
  ArrowLayouts layouts;
  std::vector<Buffer<char>> messages;
};

// As appendRecordBatches, but in memory.
RecordBatches encodeRecordBatches(Task& task, const ColumnTable& table, u32 rowsPerBatch,
                                  u32 headerBytes);

}  // namespace tsgn
