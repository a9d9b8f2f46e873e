// Parquet page encoder. A column chunk is one version 1 data page. Long runs, such as an edge's
// graph and source, become a dictionary page and RLE indices without being expanded. All other
// values are PLAIN: neighbouring sources repeat a range of targets, and repeat its weights if their
// amounts are equal, which Zstandard stores as one match. Spark's vectorized reader supports both
// encodings, but not BYTE_STREAM_SPLIT.
// Preconditions: those of ColumnChunk.
// Cost: O(runs) expected time for a dictionary column, and O(bytes) for a PLAIN one.

#include "write/parquet_pages.h"

#include <unordered_map>
#include <utility>

#include "runtime/id_map.h"
#include "runtime/zstd_codec.h"

namespace tsgn {
namespace {

// The values of PageType and Encoding in parquet.thrift.
enum class PageType : u8 { Data = 0, Dictionary = 2 };
enum class PageEncoding : u8 { Plain = 0, Rle = 3, RleDictionary = 8 };

constexpr size_t kMinMeanRunLength = 4;
constexpr size_t kMaxRleRunBytes = 9;
constexpr size_t kMaxPageHeaderBytes = 64;
// Longer bounds are omitted, to keep the footer small.
constexpr size_t kMaxBoundBytes = 128;

char* writeValueBytes(char* out, auto value) {
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

char* writeVarint(char* out, u64 value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out = static_cast<char>(value);
  return out + 1;
}

char* writeRleRun(char* out, u32 runLength, u32 value, size_t valueBytes) {
  out = writeVarint(out, u64{runLength} << 1);
  writeValueBytes(out, value);
  return out + valueBytes;
}

// Writes a non-negative i32 whose field id follows the previous one, in Thrift's compact protocol.
char* writeNextThriftField(char* out, auto value) {
  *out = 0x15;
  return writeVarint(out + 1, static_cast<u64>(value) << 1);
}

class ParquetChunkEncoder {
 public:
  ParquetChunkEncoder(const RowChunk& chunk, const ColumnChunk& column, TextBuffer& output)
      : column_(column), rowCount_(chunk.rowCount), arena_(chunk.arena), output_(output) {}

  template <class T>
  ParquetChunkLayout encode(span<const T> values) {
    layout_.nullCount = column_.countNulls();
    if constexpr (std::is_same_v<T, std::string_view>) computeBounds(values);
    if constexpr (std::is_same_v<T, std::string_view> || std::is_same_v<T, std::int32_t>) {
      if (layout_.nullCount == 0 && values.size() * kMinMeanRunLength <= rowCount_) {
        appendDictionaryPages(values);
        return layout_;
      }
    }
    appendDataPage(PageEncoding::Plain, countPlainBytes(values, column_),
                   [&](char* out) { return writePlainValues(out, values, column_); });
    return layout_;
  }

 private:
  template <class T>
  static u64 countPlainBytes(span<const T> values, const ColumnChunk& column) {
    if (!std::is_same_v<T, std::string_view> && column.runLengths.empty())
      return values.size_bytes();
    u64 byteCount = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      u64 valueBytes = sizeof(T);
      if constexpr (std::is_same_v<T, std::string_view>)
        valueBytes = sizeof(u32) + values[i].size();
      if (column.isValid(i)) byteCount += valueBytes * column.getRunLength(i);
    }
    checkChunkBytes(byteCount);
    return byteCount;
  }

  template <class T>
  static char* writePlainValues(char* out, span<const T> values, const ColumnChunk& column) {
    if (!std::is_same_v<T, std::string_view> && column.runLengths.empty() &&
        column.validity.empty())
      return copyBytes(out, viewBytes(values));
    for (size_t i = 0; i < values.size(); ++i) {
      for (u32 count = column.isValid(i) ? column.getRunLength(i) : 0; count > 0; --count) {
        if constexpr (std::is_same_v<T, std::string_view>) {
          out = writeValueBytes(out, static_cast<u32>(values[i].size()));
          out = copyBytes(out, values[i]);
        } else {
          out = writeValueBytes(out, values[i]);
        }
      }
    }
    return out;
  }

  void computeBounds(span<const std::string_view> values) {
    std::optional<std::pair<std::string_view, std::string_view>> bounds;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!column_.isValid(i)) continue;
      const auto [minimum, maximum] = bounds.value_or(std::pair(values[i], values[i]));
      bounds = {std::min(minimum, values[i]), std::max(maximum, values[i])};
    }
    if (bounds && std::max(bounds->first.size(), bounds->second.size()) <= kMaxBoundBytes)
      layout_.bounds.emplace(bounds->first, bounds->second);
  }

  template <class T>
  void appendDictionaryPages(span<const T> values) {
    const span<u32> indices = arena_.allocate<u32>(values.size());
    const span<T> entries = arena_.allocate<T>(values.size());
    u32 entryCount = 0;
    const auto collectEntries = [&](const auto& insertEntry) {
      for (size_t i = 0; i < values.size(); ++i) {
        indices[i] = insertEntry(values[i]);
        if (indices[i] == entryCount) entries[entryCount++] = values[i];
      }
    };
    if constexpr (std::is_same_v<T, std::string_view>) {
      std::unordered_map<T, u32> map;
      collectEntries([&](T value) { return map.try_emplace(value, entryCount).first->second; });
    } else {
      IdMap<u32> map(arena_, values.size());
      collectEntries([&](T value) { return map.insert(static_cast<u32>(value), entryCount); });
    }
    const span<const T> dictionary = entries.first(entryCount);
    const ColumnChunk dictionaryColumn{dictionary};
    char* const page = arena_.allocate<char>(countPlainBytes(dictionary, dictionaryColumn)).data();
    appendPage(PageType::Dictionary, PageEncoding::Plain, entryCount,
               {page, writePlainValues(page, dictionary, dictionaryColumn)});
    layout_.dictionaryBytes = layout_.storedBytes;

    appendDataPage(
        PageEncoding::RleDictionary, 1 + (values.size() * kMaxRleRunBytes), [&](char* out) {
          const auto bitWidth = static_cast<size_t>(std::bit_width(entryCount));
          *out++ = static_cast<char>(bitWidth);
          for (size_t i = 0; i < values.size(); ++i)
            out = writeRleRun(out, column_.getRunLength(i), indices[i], (bitWidth + 7) / 8);
          return out;
        });
  }

  // Writes the definition levels, which are 0 for a null and 1 otherwise, after their byte count.
  char* writeDefinitionLevels(char* start) const {
    char* out = start + sizeof(u32);
    const span<const u8> validity = column_.validity;
    if (validity.empty()) out = writeRleRun(out, rowCount_, 1, 1);
    u32 runLength = 0;
    for (size_t i = 0; i < validity.size(); ++i) {
      runLength += column_.getRunLength(i);
      if (i + 1 < validity.size() && column_.isValid(i + 1) == column_.isValid(i)) continue;
      out = writeRleRun(out, std::exchange(runLength, 0), column_.isValid(i) ? 1 : 0, 1);
    }
    writeValueBytes(start, static_cast<u32>(out - start) - u32{sizeof(u32)});
    return out;
  }

  // `writeValues(out)` writes at most `maxValueBytes`, and returns their end.
  void appendDataPage(PageEncoding encoding, u64 maxValueBytes, const auto& writeValues) {
    const size_t maxLevelBytes = sizeof(u32) + ((1 + column_.validity.size()) * kMaxRleRunBytes);
    char* const page = arena_.allocate<char>(maxLevelBytes + maxValueBytes).data();
    appendPage(PageType::Data, encoding, rowCount_,
               {page, writeValues(writeDefinitionLevels(page))});
  }

  void appendPage(PageType type, PageEncoding encoding, u32 valueCount, std::string_view page) {
    const std::string_view storedPage = hasZstd() ? compressZstd(page, arena_) : page;
    char* const header = output_.reserve(kMaxPageHeaderBytes);
    char* out = writeNextThriftField(header, type);
    out = writeNextThriftField(writeNextThriftField(out, page.size()), storedPage.size());
    // The struct in field 5, DataPageHeader, or in field 7, DictionaryPageHeader.
    *out++ = type == PageType::Data ? 0x2c : 0x4c;
    out = writeNextThriftField(writeNextThriftField(out, valueCount), encoding);
    if (type == PageType::Data)  // The encodings of the definition and repetition levels.
      out = writeNextThriftField(writeNextThriftField(out, PageEncoding::Rle), PageEncoding::Rle);
    out = std::fill_n(out, 2, '\0');  // The ends of both structs.
    const auto headerBytes = static_cast<u64>(out - header);
    output_.commit(out);
    appendBytes(output_, storedPage);
    layout_.storedBytes += headerBytes + storedPage.size();
    layout_.uncompressedBytes += headerBytes + page.size();
  }

  const ColumnChunk& column_;
  u32 rowCount_;
  Arena& arena_;
  TextBuffer& output_;
  ParquetChunkLayout layout_;
};

}  // namespace

std::vector<std::vector<ParquetChunkLayout>> appendRowGroups(Task& task, const ColumnTable& table,
                                                             u32 rowsPerGroup,
                                                             const std::filesystem::path& path) {
  std::vector<std::vector<ParquetChunkLayout>> layouts(table.countChunks(rowsPerGroup));
  appendRowChunks(task, table, rowsPerGroup, path, [&](const RowChunk& chunk, TextBuffer& output) {
    for (const ColumnChunk& column : chunk.columns) {
      ParquetChunkEncoder encoder(chunk, column, output);
      layouts[chunk.index].push_back(
          std::visit([&](auto values) { return encoder.encode(values); }, column.values));
    }
  });
  return layouts;
}

}  // namespace tsgn
