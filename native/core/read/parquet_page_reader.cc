// Parquet's page headers, which are structs in Thrift's compact protocol, and page decompression.
// Preconditions: none; any bytes are accepted, or reported as irregular.
// Cost: one read for each header and each body, and memory for one compressed page.

#include "read/parquet_page_reader.h"

#include <array>

#include "read/file_batch.h"
#include "read/parquet_bytes.h"
#include "read/snappy_codec.h"
#include "runtime/zstd_codec.h"

namespace tsgn {
namespace {

// Larger pages are left to DuckDB, which enforces its memory limit.
constexpr u32 kMaxPageBytes = 160 << 20;

enum class ThriftType : u8 {
  End = 0,
  True = 1,
  False = 2,
  I32 = 5,
  I64 = 6,
  Binary = 8,
  Struct = 12
};

struct ThriftField {
  u32 id;
  ThriftType type;
  u64 number;  // of an integer, still zigzag-encoded

  [[nodiscard]] u32 getCount() const {
    checkRegular(type == ThriftType::I32 && number % 2 == 0 && number <= kNone);
    return static_cast<u32>(number / 2);
  }
};

// Calls `visit(field, parentId)` on the scalar fields of the struct at the start of `bytes`, and on
// those of its child structs. Skips deeper ones, which are statistics.
template <class Visit>
void visitThriftFields(std::string_view& bytes, const Visit& visit) {
  std::array<u32, 4> fieldIds{};  // the current field of each open struct
  for (size_t depth = 0;;) {
    const u8 header = takeValue<u8>(bytes);
    const auto type = static_cast<ThriftType>(header & 15);
    if (type == ThriftType::End) {
      if (depth-- == 0) return;
      continue;
    }
    fieldIds[depth] =
        header < 16 ? static_cast<u32>(takeVarint(bytes) / 2) : fieldIds[depth] + (header >> 4);
    if (type == ThriftType::Struct) {
      checkRegular(++depth < fieldIds.size());
      fieldIds[depth] = 0;
      continue;
    }
    const bool isBoolean = type == ThriftType::True || type == ThriftType::False;
    checkRegular(isBoolean || type == ThriftType::I32 || type == ThriftType::I64 ||
                 type == ThriftType::Binary);
    const u64 number = isBoolean ? 0 : takeVarint(bytes);
    if (type == ThriftType::Binary) takeBytes(bytes, number);
    if (depth <= 1) visit(ThriftField{fieldIds[depth], type, number}, depth == 0 ? 0 : fieldIds[0]);
  }
}

ParquetPage takePageHeader(std::string_view& bytes) {
  constexpr u32 kRoot = 0;
  constexpr u32 kDataHeader = 5;
  constexpr u32 kDictionaryHeader = 7;
  constexpr u32 kDataV2Header = 8;
  ParquetPage page;
  visitThriftFields(bytes, [&](const ThriftField& field, u32 parentId) {
    const auto isField = [&](u32 parent, u32 id) { return parentId == parent && field.id == id; };
    if (isField(kRoot, 1)) page.type = field.getCount();
    if (isField(kRoot, 2)) page.uncompressedBytes = field.getCount();
    if (isField(kRoot, 3)) page.storedBytes = field.getCount();
    if (isField(kDataHeader, 1) || isField(kDictionaryHeader, 1) || isField(kDataV2Header, 1))
      page.valueCount = field.getCount();
    if (isField(kDataHeader, 2) || isField(kDictionaryHeader, 2) || isField(kDataV2Header, 4))
      page.encoding = field.getCount();
    if (isField(kDataHeader, 3)) page.levelEncoding = field.getCount();
    if (isField(kDataV2Header, 5)) page.levelBytes = field.getCount();
    // A flat column has no repetition levels.
    if (isField(kDataV2Header, 6)) checkRegular(field.getCount() == 0);
    if (isField(kDataV2Header, 7)) page.isCompressed = field.type == ThriftType::True;
  });
  return page;
}

span<char> reserveBytes(Buffer<char>& buffer, size_t byteCount) {
  if (buffer.size() < byteCount) {
    buffer = {};
    buffer = Buffer<char>(byteCount + std::min<size_t>(byteCount / 8, 1 << 20));
  }
  return buffer.view(0, byteCount);
}

}  // namespace

ParquetPage ParquetPageReader::readHeader() {
  constexpr u64 kMaxHeaderBytes = 1 << 20;
  const u64 end = chunk_.offset + chunk_.storedBytes;
  // A header's size is unknown, and its statistics can hold long values.
  for (u64 byteCount = 1024;; byteCount *= 32) {
    const span<char> buffer = reserveBytes(storedBytes_, std::min(byteCount, end - offset_));
    readFileRange(*path_, offset_, buffer);
    std::string_view bytes(buffer.data(), buffer.size());
    ParquetPage page;
    try {
      page = takePageHeader(bytes);
    } catch (const IrregularParquet&) {
      checkRegular(byteCount < kMaxHeaderBytes);
      continue;
    }
    page.offset = offset_ + buffer.size() - bytes.size();
    checkRegular(page.storedBytes <= end - page.offset &&
                 std::max(page.storedBytes, page.uncompressedBytes) <= kMaxPageBytes &&
                 page.levelBytes <= std::min(page.storedBytes, page.uncompressedBytes));
    offset_ = page.offset + page.storedBytes;
    return page;
  }
}

std::string_view ParquetPageReader::readBody(const ParquetPage& page, Buffer<char>& buffer) {
  const span<char> body = reserveBytes(buffer, page.uncompressedBytes);
  if (chunk_.codec == ParquetCodec::Uncompressed || !page.isCompressed) {
    checkRegular(page.storedBytes == page.uncompressedBytes);
    readFileRange(*path_, page.offset, body);
    return {body.data(), body.size()};
  }
  const span<char> stored = reserveBytes(storedBytes_, page.storedBytes);
  readFileRange(*path_, page.offset, stored);
  std::ranges::copy(stored.first(page.levelBytes), body.begin());
  const std::string_view input(stored.data() + page.levelBytes, stored.size() - page.levelBytes);
  const span<char> output = body.subspan(page.levelBytes);
  checkRegular(output.empty() ||
               (chunk_.codec == ParquetCodec::Snappy ? decompressSnappy(input, output)
                                                     : hasZstd() && decompressZstd(input, output)));
  if (stored.size() > kMaxRetainedBytes) storedBytes_ = {};
  return {body.data(), body.size()};
}

}  // namespace tsgn
