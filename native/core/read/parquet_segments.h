#pragma once

#include "read/parquet_column_reader.h"
#include "read/segments.h"
#include "runtime/object_pool.h"

namespace tsgn {

// Flat Parquet columns whose pages the core decodes. The footers have been read by the caller.
// `read` returns false for a malformed page, and for an encoding other than PLAIN or a dictionary.
class ParquetSegments : public Segments {
 public:
  struct RowGroup {
    u32 file;
    u64 rowCount;
    std::vector<ParquetChunk> chunks;  // one for each column; must be within the file
  };
  // `rowCount` rows of `files`, from the row `beginRow` of the first.
  struct Segment {
    Range files;
    u64 beginRow;
    u64 rowCount;
  };

  // `paths` are UTF-8. `rowGroups` must be in file order.
  ParquetSegments(std::vector<std::string> paths, std::vector<ParquetColumnType> columns,
                  std::vector<RowGroup> rowGroups, std::vector<Segment> segments);

  [[nodiscard]] size_t size() const override { return segments_.size(); }
  [[nodiscard]] Range getFiles(size_t segment) const override { return segments_[segment].files; }
  [[nodiscard]] bool read(size_t segment, u64 firstRow,
                          const ChunkConsumer& consume) const override;

  // Estimates the memory for one thread's pages, from the largest chunk of each column.
  [[nodiscard]] u64 estimateBufferBytes(Task& task) const;

 private:
  using Readers = std::vector<ParquetColumnReader>;

  void readRows(const Segment& segment, u64 firstRow, Readers& readers,
                const ChunkConsumer& consume) const;

  std::vector<std::string> paths_;
  std::vector<ParquetColumnType> columns_;
  std::vector<RowGroup> rowGroups_;
  std::vector<Segment> segments_;
  mutable ObjectPool<Readers> readerPool_;  // a new page buffer would have to be zeroed by the OS
};

}  // namespace tsgn
