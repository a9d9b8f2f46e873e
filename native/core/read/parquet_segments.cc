// Reads ranges of rows from Parquet files. DuckDB would copy each string twice, and decompress the
// earlier pages of a row group to skip them. A chunk of rows ends where any column's page does.
// Preconditions: none on the pages; any bytes are accepted, or reported as irregular.
// Cost: linear time, and each thread holds one page and one dictionary for each column.

#include "read/parquet_segments.h"

#include "runtime/error.h"

namespace tsgn {

ParquetSegments::ParquetSegments(std::vector<std::string> paths,
                                 std::vector<ParquetColumnType> columns,
                                 std::vector<RowGroup> rowGroups, std::vector<Segment> segments)
    : paths_(std::move(paths)),
      columns_(std::move(columns)),
      rowGroups_(std::move(rowGroups)),
      segments_(std::move(segments)) {
  const auto isValid = [&](const RowGroup& group) {
    return group.file < paths_.size() && group.chunks.size() == columns_.size();
  };
  require(!columns_.empty() && std::ranges::all_of(rowGroups_, isValid) &&
              std::ranges::is_sorted(rowGroups_, {}, &RowGroup::file),
          "rowGroups must be in the order of paths, with one chunk for each of the columns.");
}

bool ParquetSegments::read(size_t segment, u64 firstRow, const ChunkConsumer& consume) const try {
  auto readers = readerPool_.acquire(
      [&] { return std::make_unique<Readers>(columns_.begin(), columns_.end()); });
  readRows(segments_[segment], firstRow, *readers, consume);
  readerPool_.release(std::move(readers));
  return true;
} catch (const IrregularParquet&) {
  return false;
}

void ParquetSegments::readRows(const Segment& segment, u64 firstRow, Readers& readers,
                               const ChunkConsumer& consume) const {
  const auto [files, beginRow, segmentRowCount] = segment;
  std::vector<u64> fileIndices;
  Chunk chunk(1 + readers.size());
  u64 skippedRowCount = beginRow + firstRow;
  u64 remainingRowCount = segmentRowCount - std::min(segmentRowCount, firstRow);
  auto group = std::ranges::lower_bound(rowGroups_, files.begin, {}, &RowGroup::file);
  for (; remainingRowCount > 0 && group != rowGroups_.end(); ++group) {
    if (skippedRowCount >= group->rowCount) {
      skippedRowCount -= group->rowCount;
      continue;
    }
    for (size_t column = 0; column < readers.size(); ++column)
      readers[column].openChunk(paths_[group->file], group->chunks[column], skippedRowCount);
    fileIndices.assign(ParquetColumnReader::kMaxRowsPerRead, group->file - files.begin);
    chunk[0] = {Column::Type::Uint64,
                {reinterpret_cast<const u8*>(fileIndices.data()), span(fileIndices).size_bytes()},
                {}};
    u64 groupRowCount = std::min(remainingRowCount, group->rowCount - skippedRowCount);
    remainingRowCount -= groupRowCount;
    skippedRowCount = 0;
    while (groupRowCount > 0) {
      auto rowCount = static_cast<u32>(std::min<u64>(groupRowCount, kNone));
      for (ParquetColumnReader& reader : readers)
        rowCount = std::min(rowCount, reader.prepareRows());
      for (size_t column = 0; column < readers.size(); ++column)
        chunk[1 + column] = readers[column].read(rowCount);
      if (!consume(chunk, {0, rowCount})) return;
      groupRowCount -= rowCount;
    }
  }
}

u64 ParquetSegments::estimateBufferBytes(Task& task) const {
  constexpr u64 kSmallChunkBytes = u64{1} << 20;
  u64 totalBytes = 0;
  u64 maxStoredBytes = 0;
  for (size_t column = 0; column < columns_.size() && !rowGroups_.empty(); ++column) {
    const RowGroup& group = *std::ranges::max_element(rowGroups_, {}, [&](const RowGroup& other) {
      return other.chunks[column].uncompressedBytes;
    });
    const ParquetChunk& chunk = group.chunks[column];
    u64 pageBytes = std::min(kSmallChunkBytes, chunk.uncompressedBytes);
    try {
      ParquetPageReader pages(paths_[group.file], chunk);
      while (chunk.uncompressedBytes > kSmallChunkBytes && !pages.isAtEnd()) {
        task.checkCancelled();
        const ParquetPage page = pages.readHeader();
        if (page.type == ParquetPage::kDictionary) totalBytes += page.uncompressedBytes;
        const u64 retainedBytes =
            std::min<u64>(page.storedBytes, ParquetPageReader::kMaxRetainedBytes);
        pageBytes = std::max(pageBytes, retainedBytes + page.uncompressedBytes);
        maxStoredBytes = std::max(maxStoredBytes, page.storedBytes - retainedBytes);
      }
    } catch (const IrregularParquet&) {  // NOLINT(bugprone-empty-catch): `read` reports it
    }
    totalBytes += pageBytes;
  }
  return totalBytes + maxStoredBytes;
}

}  // namespace tsgn
