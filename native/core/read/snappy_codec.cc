// Snappy decompression. A block is its uncompressed size, and then elements that are either
// literals or copies of earlier output. In hex text both are short and alternate unpredictably, so
// the main loop selects an element's source without a branch, and copies a fixed number of bytes.
// Preconditions: none; any bytes are accepted, or reported as malformed.
// Cost: linear time, and no allocation.

#include "read/snappy_codec.h"

#include <array>
#include <cstring>

namespace tsgn {
namespace {

constexpr size_t kMaxShortElementBytes = 64;
constexpr u32 kMaxInlineLiteralBytes = 60;

// What the first byte of an element determines.
struct SnappyTag {
  u8 length;      // of the output, except for a long literal
  u8 inputBytes;  // with the tag and, for a short literal, its text
  u8 isLiteral;
  u8 isShort;  // neither a long literal nor a copy with a 4-byte offset
  std::uint16_t offsetBase;
  std::uint16_t offsetMask;  // selects the offset's low bits from the next two bytes
  u32 minOffset = 0;         // an element with a lower offset is left to decodeElement
};

constexpr std::array<SnappyTag, 256> kSnappyTags = [] {
  std::array<SnappyTag, 256> tags{};
  for (u32 byte = 0; byte < tags.size(); ++byte) {
    const auto length = static_cast<u8>((byte >> 2) + 1);
    const auto isInline = static_cast<u8>(length <= kMaxInlineLiteralBytes);
    const std::array<SnappyTag, 4> byType{
        {{length, static_cast<u8>(isInline != 0 ? 1 + length : 1 + length - kMaxInlineLiteralBytes),
          1, isInline, 0, 0},
         {static_cast<u8>(4 + ((byte >> 2) & 7)), 2, 0, 1,
          static_cast<std::uint16_t>((byte >> 5) << 8), 0xff},
         {length, 3, 0, 1, 0, 0xffff},
         {length, 5, 0, 0, 0, 0}}};
    SnappyTag& tag = tags[byte] = byType[byte & 3];
    tag.minOffset = tag.isLiteral != 0 ? 0 : tag.length;
    if (tag.isShort == 0) tag.minOffset = kNone;
  }
  return tags;
}();

size_t readLittleEndian(const char* bytes, size_t byteCount) {
  u32 value = 0;
  std::memcpy(&value, bytes, byteCount);
  return value;
}

struct SnappyDecoder {
  const char* in;
  const char* inputEnd;
  char* outputBegin;
  char* out;
  char* outputEnd;

  // Decodes short elements that do not overlap their source, until it is near either end.
  void decodeShortElements() {
    constexpr size_t kVectorBytes = 16;
    const char* input = in;
    char* output = out;
    while (static_cast<size_t>(inputEnd - input) > kMaxShortElementBytes &&
           static_cast<size_t>(outputEnd - output) >= kMaxShortElementBytes) {
      const size_t byte = static_cast<u8>(*input);
      const SnappyTag& tag = kSnappyTags[byte];
      const size_t length = tag.length;
      const size_t offset = tag.offsetBase + (readLittleEndian(input + 1, 2) & tag.offsetMask);
      if (offset < tag.minOffset || offset > static_cast<size_t>(output - outputBegin)) break;
      const size_t type = byte & 3;
      const size_t literalMask = 0 - static_cast<size_t>(type == 0);
      const std::array<const char*, 2> sources{output - offset, input + 1};
      const char* const source = sources[literalMask & 1];
      std::memmove(output, source, kVectorBytes);
      if (length > kVectorBytes) {
        for (size_t begin = kVectorBytes; begin < kMaxShortElementBytes; begin += kVectorBytes)
          std::memmove(output + begin, source + begin, kVectorBytes);
      }
      // Equals tag.inputBytes, but does not wait for that load.
      input += 1 + type + (((byte >> 2) + 1) & literalMask);
      output += length;
    }
    in = input;
    out = output;
  }

  // Decodes one element of any kind. Returns false if it is malformed.
  bool decodeElement() {
    const SnappyTag tag = kSnappyTags[static_cast<u8>(*in)];
    const size_t headerBytes = (tag.isLiteral & tag.isShort) != 0 ? 1 : tag.inputBytes;
    if (headerBytes > static_cast<size_t>(inputEnd - in)) return false;
    const size_t operand = readLittleEndian(in + 1, headerBytes - 1);
    in += headerBytes;
    const size_t length = tag.isLiteral != 0 && tag.isShort == 0 ? operand + 1 : tag.length;
    if (length > static_cast<size_t>(outputEnd - out)) return false;
    if (tag.isLiteral != 0) {
      if (length > static_cast<size_t>(inputEnd - in)) return false;
      std::memcpy(out, in, length);
      in += length;
    } else {
      const size_t offset = tag.offsetBase + operand;
      if (offset == 0 || offset > static_cast<size_t>(out - outputBegin)) return false;
      // An overlapping copy repeats its first `offset` bytes.
      for (size_t index = 0; index < length; ++index) out[index] = *(out + index - offset);
    }
    out += length;
    return true;
  }
};

}  // namespace

bool decompressSnappy(std::string_view input, span<char> output) {
  u64 size = 0;
  for (int shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    if (input.empty() || shift > 28) return false;
    byte = static_cast<u8>(input.front());
    size |= u64{byte & 0x7fU} << shift;
    input.remove_prefix(1);
  }
  if (size != output.size()) return false;
  SnappyDecoder decoder{input.data(), input.data() + input.size(), output.data(), output.data(),
                        output.data() + output.size()};
  while (decoder.in != decoder.inputEnd) {
    decoder.decodeShortElements();
    if (!decoder.decodeElement()) return false;
  }
  return decoder.out == decoder.outputEnd;
}

}  // namespace tsgn
