// Decodes PLAIN and dictionary pages to the cells that DuckDB would return, except that a decimal
// is always exact text. Text cells point into the page, so no string is copied, and a dictionary's
// values are validated and converted once.
// Preconditions: the column is flat, so that its definition levels are 0 or 1.
// Cost: linear time. Memory is one page and the dictionary. Skipped pages are not decompressed.

#include "read/parquet_column_reader.h"

#include <charconv>
#include <cmath>
#include <numeric>

#include "read/decimal_text.h"
#include "read/utf8_text.h"
#include "runtime/error.h"

namespace tsgn {
namespace {

using ParquetSource = ParquetColumnType::Source;

constexpr size_t kParquetTextCellBytes = Column::getCellBytes(Column::Type::Text);

std::string_view truncateText(std::string_view text, u32 maxLength) {
  if (text.size() <= maxLength) return text;
  size_t end = 0;
  for (u32 count = 0; end < text.size(); ++end) {
    if ((static_cast<u8>(text[end]) & 0xC0) != 0x80 && count++ == maxLength) break;
  }
  return text.substr(0, end);
}

void decodeByteArrays(ParquetColumnType type, std::string_view& bytes, u32 count, u8* cells) {
  const bool isText = type.source == ParquetSource::Text;
  std::string_view rest = bytes;
  for (u32 index = 0; index < count; ++index) {
    const std::string_view value = takePrefixedBytes(rest);
    Column::writeTextCell(
        cells + (index * kParquetTextCellBytes),
        isText ? truncateText(value, type.maxLength) : value.substr(0, type.maxLength));
  }
  std::string_view decoded = takeBytes(bytes, bytes.size() - rest.size());
  // The lengths of short values are ASCII bytes too.
  if (!isText || isAscii(decoded)) return;
  while (!decoded.empty()) checkRegular(isValidUtf8(takePrefixedBytes(decoded)));
}

// Rounds to microseconds, as DuckDB does.
double convertTicksToSeconds(std::int64_t ticks, u32 ticksPerSecond) {
  constexpr u32 kMicrosecondsPerSecond = 1'000'000;
  // DuckDB gives the largest values a special meaning.
  checkRegular(ticks >= 0 && static_cast<double>(ticks) < 0x1p53 / 1e6 * ticksPerSecond);
  if (ticksPerSecond <= kMicrosecondsPerSecond) return static_cast<double>(ticks) / ticksPerSecond;
  const std::int64_t microseconds = (ticks + 500) / 1000;
  return static_cast<double>(microseconds) / kMicrosecondsPerSecond;
}

// Spark's default timestamp: the nanoseconds of a day, and its Julian day number.
void decodeInt96Times(std::string_view& bytes, u32 count, u8* cells) {
  constexpr double kUnixEpochDay = 2'440'588;
  for (size_t index = 0; index < count; ++index) {
    const std::int64_t microsecondsOfDay = takeValue<std::int64_t>(bytes) / 1000;
    const double day = takeValue<std::int32_t>(bytes) - kUnixEpochDay;
    const double seconds = ((day * 86'400e6) + static_cast<double>(microsecondsOfDay)) / 1e6;
    checkRegular(std::abs(seconds) < 0x1p53 / 1e6);
    std::memcpy(cells + (index * sizeof seconds), &seconds, sizeof seconds);
  }
}

template <class T>
void decodeNumbers(ParquetColumnType type, std::string_view& bytes, u32 count, u8* cells,
                   Arena& texts) {
  constexpr size_t kMaxTextBytes = 24;
  const std::string_view values = takeBytes(bytes, u64{count} * sizeof(T));
  for (size_t index = 0; index < count; ++index) {
    T value;
    std::memcpy(&value, &values[index * sizeof value], sizeof value);
    if (type.isNumber) {
      auto number = static_cast<double>(value);
      if constexpr (std::is_same_v<T, std::int64_t>) {
        if (type.ticksPerSecond > 1) number = convertTicksToSeconds(value, type.ticksPerSecond);
      }
      std::memcpy(cells + (index * sizeof number), &number, sizeof number);
    } else if constexpr (std::is_integral_v<T>) {
      char* const begin = texts.allocate<char>(kMaxTextBytes).data();
      const std::string_view text(begin, std::to_chars(begin, begin + kMaxTextBytes, value).ptr);
      Column::writeTextCell(cells + (index * kParquetTextCellBytes),
                            text.substr(0, type.maxLength));
    }
  }
}

void decodeDecimals(ParquetColumnType type, std::string_view& bytes, u32 count, u8* cells,
                    Arena& texts) {
  DecimalTextBuffer buffer;
  for (size_t index = 0; index < count; ++index) {
    const std::string_view text =
        formatDecimal(takeBytes(bytes, type.decimalBytes), type.decimalScale, buffer)
            .substr(0, type.maxLength);
    char* const begin = texts.allocate<char>(text.size()).data();
    Column::writeTextCell(cells + (index * kParquetTextCellBytes),
                          {begin, std::ranges::copy(text, begin).out});
  }
}

template <size_t kCellBytes>
void copyDictionaryCells(span<const u8> dictionary, span<const u32> indices, u8* cells) {
  for (const u32 index : indices) {
    checkRegular(index < dictionary.size() / kCellBytes);
    std::memcpy(cells, &dictionary[index * kCellBytes], kCellBytes);
    cells += kCellBytes;
  }
}

}  // namespace

Column::Type ParquetColumnType::getCellType() const {
  if (isNumber) return Column::Type::Number;
  return source == Source::Binary ? Column::Type::Binary : Column::Type::Text;
}

ParquetColumnReader::ParquetColumnReader(ParquetColumnType type)
    : type_(type),
      cellBytes_(Column::getCellBytes(type.getCellType())),
      cells_(kMaxRowsPerRead * cellBytes_) {
  const bool isNumeric =
      type.source > ParquetSource::Boolean && type.source <= ParquetSource::Double;
  const bool isAlwaysNumber = isNumeric && type.source >= ParquetSource::Int96;
  require(type.isNumber ? isNumeric : !isAlwaysNumber,
          "isNumber must be true for Int96 and Double, and false for any other non-integer.");
  require(type.source != ParquetSource::Decimal ||
              (type.decimalBytes > 0 && type.decimalBytes <= kMaxDecimalBytes &&
               type.decimalScale <= kMaxDecimalScale),
          "decimalBytes must be from 1 to 32, and decimalScale at most 76.");
}

void ParquetColumnReader::openChunk(const std::string& path, const ParquetChunk& chunk,
                                    u64 firstRow) {
  pages_.emplace(path, chunk);
  isOptional_ = chunk.isOptional;
  unloadedDictionary_.reset();
  dictionaryArena_.reset();
  dictionary_ = {};
  // A Boolean value is decoded as an index into this dictionary.
  if (type_.source == ParquetSource::Boolean) {
    dictionary_ = dictionaryArena_.allocate<u8>(2 * cellBytes_);
    Column::writeTextCell(dictionary_.data(), "false");
    Column::writeTextCell(&dictionary_[cellBytes_], "true");
  }
  for (u32 skippedRowCount = loadPage(firstRow); skippedRowCount > 0;) {
    const u32 rowCount = std::min(skippedRowCount, kMaxRowsPerRead);
    read(rowCount);
    skippedRowCount -= rowCount;
  }
}

u32 ParquetColumnReader::loadPage(u64 skippedRowCount) {
  ParquetPage page;
  for (;;) {
    page = pages_->readHeader();
    if (page.type == ParquetPage::kDictionary) {
      unloadedDictionary_ = page;
      continue;
    }
    checkRegular(page.type == ParquetPage::kData || page.type == ParquetPage::kDataV2);
    if (skippedRowCount < page.valueCount) break;
    skippedRowCount -= page.valueCount;
  }
  // A large page spans several segments, and is decompressed once for those of one reader.
  if (pageKey_ != pages_->getKey(page)) pages_->readBody(page, pageBody_);
  pageKey_ = pages_->getKey(page);
  std::string_view body(pageBody_.data(), page.uncompressedBytes);
  const bool hasPrefixedLevels = isOptional_ && page.type == ParquetPage::kData;
  checkRegular(!isOptional_ || page.levelEncoding == ParquetPage::kRle);
  levelDecoder_ = {hasPrefixedLevels ? takePrefixedBytes(body) : takeBytes(body, page.levelBytes),
                   1};
  indexDecoder_.reset();
  if (type_.source == ParquetSource::Boolean) {
    checkRegular(page.encoding == ParquetPage::kPlain || page.encoding == ParquetPage::kRle);
    indexDecoder_ = page.encoding == ParquetPage::kPlain
                        ? HybridDecoder::createForBits(body)
                        : HybridDecoder(takePrefixedBytes(body), 1);
  } else if (page.encoding != ParquetPage::kPlain) {
    checkRegular(page.encoding == ParquetPage::kRleDictionary ||
                 page.encoding == ParquetPage::kPlainDictionary);
    if (unloadedDictionary_) loadDictionary();
    // A page of nulls may have no bit width.
    const u32 bitWidth = body.empty() ? 0 : takeValue<u8>(body);
    indexDecoder_.emplace(body, bitWidth);
  }
  plainValues_ = body;
  remainingRowCount_ = page.valueCount;
  return static_cast<u32>(skippedRowCount);
}

void ParquetColumnReader::loadDictionary() {
  const ParquetPage page = unloadedDictionary_.value_or(ParquetPage());
  unloadedDictionary_.reset();
  std::string_view body = pages_->readBody(page, dictionaryBody_);
  // Every PLAIN value has at least four bytes.
  checkRegular(
      page.valueCount <= body.size() / 4 &&
      (page.encoding == ParquetPage::kPlain || page.encoding == ParquetPage::kPlainDictionary));
  dictionaryArena_.reset();
  dictionary_ = dictionaryArena_.allocate<u8>(page.valueCount * cellBytes_);
  decodePlain(body, page.valueCount, dictionary_.data(), dictionaryArena_);
}

void ParquetColumnReader::decodePlain(std::string_view& bytes, u32 count, u8* cells,
                                      Arena& texts) const {
  const auto decodeAs = [&]<class T>(T) { decodeNumbers<T>(type_, bytes, count, cells, texts); };
  if (type_.source == ParquetSource::Int32) decodeAs(std::int32_t{});
  if (type_.source == ParquetSource::Uint32) decodeAs(u32{});
  if (type_.source == ParquetSource::Int64) decodeAs(std::int64_t{});
  if (type_.source == ParquetSource::Uint64) decodeAs(u64{});
  if (type_.source == ParquetSource::Int96) decodeInt96Times(bytes, count, cells);
  if (type_.source == ParquetSource::Double) decodeAs(double{});
  if (type_.source == ParquetSource::Decimal) decodeDecimals(type_, bytes, count, cells, texts);
  if (type_.source >= ParquetSource::Text) decodeByteArrays(type_, bytes, count, cells);
}

u32 ParquetColumnReader::prepareRows() {
  if (remainingRowCount_ == 0) loadPage(0);
  return std::min(remainingRowCount_, kMaxRowsPerRead);
}

void ParquetColumnReader::insertNulls(u32 rowCount, u32 valueCount) {
  std::ranges::fill(validity_.view(), 0);
  for (u32 row = rowCount; row-- > 0;) {
    if (levels_[row] == 0) continue;
    std::memmove(&cells_[row * cellBytes_], &cells_[--valueCount * cellBytes_], cellBytes_);
    validity_[row / 8] |= static_cast<u8>(1U << (row % 8));
  }
}

Column ParquetColumnReader::read(u32 rowCount) {
  remainingRowCount_ -= rowCount;
  u32 valueCount = rowCount;
  if (isOptional_) {
    const span<u32> levels = levels_.view(0, rowCount);
    levelDecoder_.read(levels);
    checkRegular(std::reduce(levels.begin(), levels.end(), 0U, std::bit_or{}) <= 1);
    valueCount = std::reduce(levels.begin(), levels.end());
  }
  if (indexDecoder_) {
    const span<u32> indices = indices_.view(0, valueCount);
    indexDecoder_->read(indices);
    const auto gather = cellBytes_ == kParquetTextCellBytes
                            ? copyDictionaryCells<kParquetTextCellBytes>
                            : copyDictionaryCells<sizeof(double)>;
    gather(dictionary_, indices, cells_.data());
  } else {
    textArena_.reset();
    decodePlain(plainValues_, valueCount, cells_.data(), textArena_);
  }
  Column column{type_.getCellType(), cells_.view(0, rowCount * cellBytes_), {}};
  if (valueCount < rowCount) {
    insertNulls(rowCount, valueCount);
    column.validity = validity_.view();
  }
  return column;
}

}  // namespace tsgn
