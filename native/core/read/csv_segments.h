#pragma once

#include "read/segments.h"

namespace tsgn {

struct CsvGrid {
  char delimiter;
  u32 skippedLineCount;  // at the start of each file; these lines must end in its first segment
  u32 columnCount;
  std::vector<u32> selectedColumns;  // become the columns of a chunk, after the file index
};

// Uncompressed CSV files in which each record is one line of `columnCount` cells of valid UTF-8,
// and quotes enclose only entire cells. `read` returns false for anything else.
class CsvSegments : public Segments {
 public:
  // `sizes` has the size in bytes of each of `paths`, which are UTF-8.
  CsvSegments(std::vector<std::string> paths, std::vector<u64> sizes, CsvGrid grid);

  [[nodiscard]] size_t size() const override { return segments_.size(); }
  [[nodiscard]] Range getFiles(size_t segment) const override { return segments_[segment].files; }
  [[nodiscard]] bool read(size_t segment, u64 firstRow,
                          const ChunkConsumer& consume) const override;

 private:
  // The lines that start in the byte range of one large file, or of each of several small files.
  struct Segment {
    Range files;
    u64 beginOffset;
  };

  // Loads the lines of `file` that start at `beginOffset` or in the following segment of bytes, and
  // returns them. Returns nullopt if the last one is too long.
  std::optional<span<char>> loadLines(u32 file, u64 beginOffset, std::string& buffer) const;

  std::vector<std::string> paths_;
  std::vector<u64> sizes_;
  CsvGrid grid_;
  std::vector<Segment> segments_;
};

}  // namespace tsgn
