// Splits regular CSV into cells. DuckDB can do so in parallel only if it may reorder the rows, and
// takes 0.5 ms to open each file. A segment starts after a line feed. That is a record boundary if
// every earlier line is a complete record, which the earlier segments verify.
// Preconditions: none; any bytes are accepted, or reported as irregular.
// Cost: linear time, and memory for one segment of 1 MiB per thread.

#include "read/csv_segments.h"

#include "read/file_batch.h"
#include "read/utf8_text.h"

namespace tsgn {
namespace {

constexpr u64 kCsvSegmentBytes = u64{1} << 20;
constexpr u32 kMaxFilesPerSegment = 128;
constexpr u32 kCsvRowsPerChunk = 512;

// Returns `end` if the range has no `byte`.
char* findByte(char* begin, char* end, char byte) {
  void* const match = std::memchr(begin, byte, static_cast<size_t>(end - begin));
  return match == nullptr ? end : static_cast<char*>(match);
}

// Unescapes in place the quoted cell at `begin`, and appends it to `cells`. Returns the position
// after its closing quote, or null if there is none before `end`.
char* appendQuotedCell(char* begin, char* end, std::vector<std::string_view>& cells) {
  char* const text = begin + 1;
  char* textEnd = findByte(text, end, '"');
  char* quote = textEnd;
  while (end - quote > 1 && quote[1] == '"') {
    char* const nextQuote = findByte(quote + 2, end, '"');
    textEnd = std::copy(quote + 1, nextQuote, textEnd);
    quote = nextQuote;
  }
  cells.emplace_back(text, textEnd);
  return quote == end ? nullptr : quote + 1;
}

// Converts lines to chunks, and passes those to a consumer.
class CsvChunker {
 public:
  CsvChunker(const CsvGrid& grid, const ChunkConsumer& consume)
      : grid_(&grid),
        consume_(&consume),
        cellBytes_(grid.selectedColumns.size() * kColumnBytes),
        fileIndices_(kCsvRowsPerChunk) {
    const auto* indexBytes = reinterpret_cast<const u8*>(fileIndices_.data());
    chunk_.push_back({Column::Type::Uint64, {indexBytes, fileIndices_.bytes()}, {}});
    for (size_t column = 0; column < grid.selectedColumns.size(); ++column)
      chunk_.push_back(
          {Column::Type::Text, cellBytes_.view(column * kColumnBytes, kColumnBytes), {}});
  }

  [[nodiscard]] bool isStopped() const { return isStopped_; }

  // Consumes the records of `lines`, which it overwrites. Returns false if one is irregular.
  bool addLines(span<char> lines, u32 fileIndex, u32 skippedLineCount) {
    char* const end = lines.data() + lines.size();
    // DuckDB reads a cell that consists of the byte 1 as empty.
    if (!isValidUtf8({lines.data(), end}) || findByte(lines.data(), end, 1) != end) return false;
    const bool hasQuote = findByte(lines.data(), end, '"') != end;
    const bool hasCarriageReturn = findByte(lines.data(), end, '\r') != end;
    u32 lineIndex = 0;
    for (char* line = lines.data(); line < end && !isStopped_; ++lineIndex) {
      char* const lineFeed = findByte(line, end, '\n');
      char* const lineEnd = hasCarriageReturn ? findByte(line, lineFeed, '\r') : lineFeed;
      if (lineFeed - lineEnd > 1 || !splitLine(line, lineEnd, hasQuote)) return false;
      if (lineIndex >= skippedLineCount && lineEnd > line) {
        if (cells_.size() != grid_->columnCount) return false;
        appendRow(fileIndex);
      }
      line = lineFeed == end ? end : lineFeed + 1;
    }
    flush();
    return lineIndex >= skippedLineCount || isStopped_;
  }

 private:
  static constexpr size_t kCellBytes = Column::getCellBytes(Column::Type::Text);
  static constexpr size_t kColumnBytes = kCellBytes * kCsvRowsPerChunk;

  bool splitLine(char* cell, char* end, bool mayHaveQuote) {
    cells_.clear();
    for (;;) {
      char* cellEnd = nullptr;
      if (cell < end && *cell == '"') {
        cellEnd = appendQuotedCell(cell, end, cells_);
        if (cellEnd == nullptr || (cellEnd < end && *cellEnd != grid_->delimiter)) return false;
      } else {
        cellEnd = findByte(cell, end, grid_->delimiter);
        if (mayHaveQuote && findByte(cell, cellEnd, '"') != cellEnd) return false;
        cells_.emplace_back(cell, cellEnd);
      }
      if (cellEnd == end) return true;
      cell = cellEnd + 1;
    }
  }

  void appendRow(u32 fileIndex) {
    fileIndices_[rowCount_] = fileIndex;
    size_t offset = rowCount_ * kCellBytes;
    for (const u32 column : grid_->selectedColumns) {
      Column::writeTextCell(&cellBytes_[offset], cells_[column]);
      offset += kColumnBytes;
    }
    if (++rowCount_ == kCsvRowsPerChunk) flush();
  }

  void flush() {
    if (rowCount_ > 0) isStopped_ = !(*consume_)(chunk_, {0, rowCount_});
    rowCount_ = 0;
  }

  const CsvGrid* grid_;
  const ChunkConsumer* consume_;
  Buffer<u8> cellBytes_;
  Buffer<u64> fileIndices_;
  Chunk chunk_;
  std::vector<std::string_view> cells_;  // of the current line
  u32 rowCount_ = 0;
  bool isStopped_ = false;
};

}  // namespace

CsvSegments::CsvSegments(std::vector<std::string> paths, std::vector<u64> sizes, CsvGrid grid)
    : paths_(std::move(paths)), sizes_(std::move(sizes)), grid_(std::move(grid)) {
  const auto isColumn = [&](u32 column) { return column < grid_.columnCount; };
  require(sizes_.size() == paths_.size() && std::ranges::all_of(grid_.selectedColumns, isColumn),
          "sizes must have one entry per path, and selectedColumns must be below columnCount.");
  u64 lastSegmentBytes = 0;
  for (u32 file = 0; file < sizes_.size(); ++file) {
    lastSegmentBytes += sizes_[file];
    if (!segments_.empty() && lastSegmentBytes <= kCsvSegmentBytes &&
        segments_.back().files.size() < kMaxFilesPerSegment) {
      ++segments_.back().files.end;
      continue;
    }
    lastSegmentBytes = sizes_[file];
    for (u64 offset = 0; offset == 0 || offset < sizes_[file]; offset += kCsvSegmentBytes)
      segments_.push_back({{file, file + 1}, offset});
  }
}

std::optional<span<char>> CsvSegments::loadLines(u32 file, u64 beginOffset,
                                                 std::string& buffer) const {
  // One byte before the segment shows whether a line starts at its first byte.
  const u64 readOffset = beginOffset == 0 ? 0 : beginOffset - 1;
  const u64 endOffset = std::min(sizes_[file], beginOffset + kCsvSegmentBytes);
  buffer.clear();
  size_t lineFeed = std::string::npos;
  for (const u64 extraBytes : {u64{1} << 12, kCsvSegmentBytes}) {
    const size_t loadedBytes = buffer.size();
    buffer.resize(std::min(sizes_[file], endOffset + extraBytes) - readOffset);
    if (buffer.size() > loadedBytes)
      readFileRange(paths_[file], readOffset + loadedBytes, span(buffer).subspan(loadedBytes));
    lineFeed = buffer.find('\n', endOffset - readOffset - 1);
    if (lineFeed != std::string::npos) break;
  }
  if (lineFeed == std::string::npos && readOffset + buffer.size() < sizes_[file])
    return std::nullopt;

  const size_t end = lineFeed == std::string::npos ? buffer.size() : lineFeed + 1;
  size_t begin = buffer.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  if (beginOffset > 0) begin = std::min(buffer.find('\n'), end - 1) + 1;
  return span(buffer).subspan(begin, end - begin);
}

bool CsvSegments::read(size_t segment, u64 firstRow, const ChunkConsumer& consume) const {
  const auto [files, beginOffset] = segments_[segment];
  const ChunkConsumer consumeRest = skipRows(firstRow, consume);
  CsvChunker chunker(grid_, consumeRest);
  std::string buffer;
  for (u32 file = files.begin; file < files.end && !chunker.isStopped(); ++file) {
    const std::optional<span<char>> lines = loadLines(file, beginOffset, buffer);
    const u32 skippedLineCount = beginOffset == 0 ? grid_.skippedLineCount : 0;
    if (!lines || !chunker.addLines(*lines, file - files.begin, skippedLineCount)) return false;
  }
  return true;
}

}  // namespace tsgn
