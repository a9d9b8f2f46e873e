// The Parquet reader against the writer, and on corrupt bytes. This host has no Zstandard, so the
// pages are uncompressed.

#include <fstream>

#include "harness.h"
#include "read/file_batch.h"
#include "read/parquet_segments.h"
#include "read/snappy_codec.h"
#include "runtime/random.h"
#include "write/parquet_pages.h"

namespace tsgn::test {
namespace {

std::string createCellText(u64 row, u64 runLength) {
  return row % 5 == 3 && runLength == 1 ? "" : "cell" + std::string(row / runLength % 20, 'x');
}

// Column 0 has runs, and so a dictionary. Column 1 is PLAIN, with a null for each empty text.
ColumnTable createTextTable(u64 tableRowCount, u32 runLength) {
  const auto computeRows = [runLength](u64 firstRow, u32 rowCount, Arena& arena) {
    std::vector<ColumnChunk> columns;
    for (const u32 length : {runLength, 1U}) {
      const span<std::string_view> values = arena.allocate<std::string_view>(rowCount / length);
      const span<u8> validity = arena.allocate<u8>(values.size());
      for (size_t index = 0; index < values.size(); ++index) {
        const std::string text = createCellText(firstRow + (index * length), length);
        char* const copy = arena.allocate<char>(text.size()).data();
        values[index] = {copy, copyBytes(copy, text)};
        validity[index] = text.empty() ? 0 : 1;
      }
      columns.push_back({span<const std::string_view>(values),
                         arena.allocateFilled<u32>(values.size(), length), validity});
    }
    return columns;
  };
  return {{{"runs", ColumnType::Text}, {"plain", ColumnType::Text}}, tableRowCount, computeRows};
}

TEST(parquetPagesSurviveWritingAndReading) {
  constexpr u32 kRunLength = 10;
  constexpr u32 kRowsPerGroup = 1500;
  constexpr u32 kRowCount = 2 * kRowsPerGroup;
  const std::string path = "parquet_test.pages";
  std::filesystem::remove(path);
  Task task(1);
  std::vector<ParquetSegments::RowGroup> groups;
  u64 fileBytes = 0;
  for (const auto& layouts :
       appendRowGroups(task, createTextTable(kRowCount, kRunLength), kRowsPerGroup, path)) {
    groups.push_back({0, kRowsPerGroup, {}});
    for (const ParquetChunkLayout& layout : layouts) {
      groups.back().chunks.push_back({fileBytes, layout.storedBytes, layout.uncompressedBytes,
                                      ParquetCodec::Uncompressed, true});
      fileBytes += layout.storedBytes;
    }
  }
  const ParquetColumnType type{ParquetColumnType::Source::Text, false, kNone};
  const ParquetSegments segments({path}, {type, type}, groups, {{{0, 1}, 0, kRowCount}});
  // Returns the number of rows from `firstRow` that are read correctly.
  const auto countCorrectRows = [&](u64 firstRow) {
    u64 row = firstRow;
    u64 correctCount = 0;
    std::ignore = segments.read(0, firstRow, [&](const Chunk& chunk, Range rows) {
      for (u32 index = rows.begin; index < rows.end; ++index, ++row) {
        correctCount +=
            static_cast<u64>(chunk[1].getRawText(index) == createCellText(row, kRunLength) &&
                             chunk[2].getRawText(index) == createCellText(row, 1));
      }
      return true;
    });
    return correctCount;
  };
  for (const u64 firstRow : {0, 1, 1100, 1500, 2999, 3000})
    check(countCorrectRows(firstRow) == kRowCount - firstRow);

  // The sanitizers check these reads. Most changes hit a header, a dictionary or the levels.
  std::string original(fileBytes, '\0');
  readFileRange(path, 0, original);
  Random random(1);
  u32 detectedCount = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = original;
    bytes[random.nextBelow(trial % 2 == 0 ? 40 : 2000)] = static_cast<char>(random.nextBelow(256));
    std::ofstream(path, std::ios::binary) << bytes;
    detectedCount += static_cast<u32>(countCorrectRows(0) < kRowCount);
  }
  check(detectedCount > 100);
  std::filesystem::remove(path);
}

// Appends a random element to `block`, and its expansion to `text`.
void appendSnappyElement(Random& random, std::string& block, std::string& text) {
  const auto appendNumber = [&](u64 number, u32 byteCount) {
    for (u32 index = 0; index < byteCount; ++index)
      block += static_cast<char>(number >> (8 * index));
  };
  const u32 type = text.empty() ? 0 : random.nextBelow(4);
  const u32 length =
      type == 1 ? 4 + random.nextBelow(8) : 1 + random.nextBelow(type == 0 ? 80 : 64);
  if (type == 0) {
    const u32 lengthBytes = length > 60 ? 1 + random.nextBelow(4) : 0;
    appendNumber((lengthBytes == 0 ? length - 1 : 59 + lengthBytes) << 2, 1);
    appendNumber(length - 1, lengthBytes);
    for (u32 index = 0; index < length; ++index) text += static_cast<char>(random.nextBelow(256));
    block += text.substr(text.size() - length);
    return;
  }
  const u32 offset =
      1 + random.nextBelow(std::min<u32>(text.size(), random.nextBelow(2) == 0 ? 70 : 2047));
  appendNumber(
      type == 1 ? 1 | ((length - 4) << 2) | ((offset >> 8) << 5) : type | ((length - 1) << 2), 1);
  appendNumber(offset, 1U << (type - 1));
  for (u32 index = 0; index < length; ++index) text += text[text.size() - offset];
}

TEST(snappyDecodesEveryElementAndRejectsTruncation) {
  Random random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    std::string elements;
    std::string text;
    for (u32 count = 1 + random.nextBelow(100); count > 0; --count)
      appendSnappyElement(random, elements, text);
    const std::string header{static_cast<char>(text.size() | 0x80),
                             static_cast<char>(text.size() >> 7)};
    // Buffers of the exact sizes, so that the sanitizers detect any access beyond them.
    const Buffer<char> block{span<const char>(header + elements)};
    const Buffer<char> output(text.size());
    check(decompressSnappy({block.data(), block.size()}, output.view()));
    check(std::ranges::equal(output.view(), text));
    check(!decompressSnappy({block.data(), random.nextBelow(block.size())}, output.view()));
    block[random.nextBelow(block.size())] = static_cast<char>(random.nextBelow(256));
    std::ignore = decompressSnappy({block.data(), block.size()}, output.view());
  }
}

}  // namespace
}  // namespace tsgn::test
