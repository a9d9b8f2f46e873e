#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "runtime/buffer.h"

namespace tsgn {

enum class ParquetCodec : u8 { Uncompressed, Snappy, Zstd };

// The pages of one column in one row group, as the footer describes them.
struct ParquetChunk {
  u64 offset;
  u64 storedBytes;
  u64 uncompressedBytes;
  ParquetCodec codec;
  bool isOptional;  // its pages have definition levels
};

struct ParquetPage {
  // The values of PageType and Encoding in parquet.thrift.
  static constexpr u32 kData = 0, kDictionary = 2, kDataV2 = 3;
  static constexpr u32 kPlain = 0, kPlainDictionary = 2, kRle = 3, kRleDictionary = 8;

  u64 offset = 0;  // of the body in the file
  u32 type = kNone;
  u32 storedBytes = 0;
  u32 uncompressedBytes = 0;
  u32 valueCount = 0;  // includes the nulls
  u32 encoding = kNone;
  u32 levelEncoding = kRle;
  u32 levelBytes = 0;  // kDataV2 only: the definition levels, which are never compressed
  bool isCompressed = true;
};

// Reads the pages of a column chunk in order. Throws IrregularParquet.
class ParquetPageReader {
 public:
  using Key = std::pair<const std::string*, u64>;
  // The buffer of a larger compressed page is freed as soon as the page is decompressed.
  static constexpr u64 kMaxRetainedBytes = u64{16} << 20;

  // `path` is UTF-8, and must outlive the reader. `chunk` must be within the file.
  ParquetPageReader(const std::string& path, const ParquetChunk& chunk)
      : path_(&path), chunk_(chunk), offset_(chunk.offset) {}

  [[nodiscard]] bool isAtEnd() const { return offset_ == chunk_.offset + chunk_.storedBytes; }
  // Returns a key that identifies `page` among the pages of all files.
  [[nodiscard]] Key getKey(const ParquetPage& page) const { return {path_, page.offset}; }
  // Returns the next page, without reading its body.
  ParquetPage readHeader();
  // Returns the uncompressed body of `page`, which is stored in `buffer`.
  std::string_view readBody(const ParquetPage& page, Buffer<char>& buffer);

 private:
  const std::string* path_;
  ParquetChunk chunk_;
  u64 offset_;
  Buffer<char> storedBytes_;
};

}  // namespace tsgn
