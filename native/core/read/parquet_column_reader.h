#pragma once

#include <optional>

#include "read/column.h"
#include "read/parquet_bytes.h"
#include "read/parquet_page_reader.h"
#include "runtime/arena.h"

namespace tsgn {

// The type of a flat column's values, and the conversion to its cells.
struct ParquetColumnType {
  enum class Source : u8 {
    Boolean,
    Int32,
    Uint32,
    Int64,
    Uint64,
    Int96,
    Double,
    Decimal,
    Text,
    Binary
  };

  Source source;
  // Whether the cells are doubles, which requires a source from Int32 to Double. Otherwise they are
  // text or binary, which excludes Int96 and Double.
  bool isNumber;
  // Text is truncated to this many characters, and a binary value to this many bytes.
  u32 maxLength;
  // Above 1, an Int64 is a timestamp in this many ticks per second, and becomes seconds.
  u32 ticksPerSecond = 1;
  // The size of a Decimal, which is a fixed-length byte array, and its digits after the point.
  u32 decimalBytes = 0;
  u32 decimalScale = 0;

  [[nodiscard]] Column::Type getCellType() const;
};

// Decodes the rows of a flat column, one chunk after another. Throws IrregularParquet.
class ParquetColumnReader {
 public:
  static constexpr u32 kMaxRowsPerRead = 1024;

  explicit ParquetColumnReader(ParquetColumnType type);

  // Moves to row `firstRow` of `chunk`. The arguments are those of ParquetPageReader.
  void openChunk(const std::string& path, const ParquetChunk& chunk, u64 firstRow);
  // Loads a page if necessary, and returns the positive row count that the next `read` may have.
  u32 prepareRows();
  // Returns the next `rowCount` rows, which are valid until the next call of any method.
  Column read(u32 rowCount);

 private:
  // Loads the data page that has the row after `skippedRowCount` more rows, and returns that row's
  // index in the page.
  u32 loadPage(u64 skippedRowCount);
  void loadDictionary();
  // Removes `count` PLAIN values from `bytes`. The cells may point into `bytes` and `texts`.
  void decodePlain(std::string_view& bytes, u32 count, u8* cells, Arena& texts) const;
  // Moves the `valueCount` leading cells to the rows whose level is 1.
  void insertNulls(u32 rowCount, u32 valueCount);

  ParquetColumnType type_;
  size_t cellBytes_;
  bool isOptional_ = false;
  std::optional<ParquetPageReader> pages_;

  std::optional<ParquetPage> unloadedDictionary_;
  Buffer<char> dictionaryBody_;
  Arena dictionaryArena_;
  span<u8> dictionary_;  // cells

  Buffer<char> pageBody_;
  ParquetPageReader::Key pageKey_;  // of `pageBody_`
  u32 remainingRowCount_ = 0;
  HybridDecoder levelDecoder_;
  std::optional<HybridDecoder> indexDecoder_;  // absent for PLAIN values
  std::string_view plainValues_;

  Arena textArena_;
  Buffer<u32> levels_{kMaxRowsPerRead};
  Buffer<u32> indices_{kMaxRowsPerRead};
  Buffer<u8> validity_{kMaxRowsPerRead / 8};
  Buffer<u8> cells_;
};

}  // namespace tsgn
