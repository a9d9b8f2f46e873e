#pragma once

// Bounds-checked readers of Parquet's basic encodings. They require a little-endian machine.

#include <algorithm>
#include <cstring>
#include <exception>
#include <ranges>
#include <string_view>

#include "runtime/types.h"

namespace tsgn {

// The file is malformed, or uses a feature that the core does not decode.
struct IrregularParquet : std::exception {};

inline void checkRegular(bool isRegular) {
  if (!isRegular) throw IrregularParquet();
}

// Removes the first `count` bytes of `bytes`, and returns them.
inline std::string_view takeBytes(std::string_view& bytes, u64 count) {
  checkRegular(count <= bytes.size());
  const std::string_view taken(bytes.data(), count);
  bytes.remove_prefix(count);
  return taken;
}

template <class T>
T takeValue(std::string_view& bytes) {
  T value;
  std::memcpy(&value, takeBytes(bytes, sizeof value).data(), sizeof value);
  return value;
}

inline u64 takeVarint(std::string_view& bytes) {
  u64 value = 0;
  for (int shift = 0;; shift += 7) {
    checkRegular(shift < 64);
    const u8 byte = takeValue<u8>(bytes);
    value |= u64{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
}

// Removes a 32-bit length and that many bytes from `bytes`, and returns the latter.
inline std::string_view takePrefixedBytes(std::string_view& bytes) {
  const u32 length = takeValue<u32>(bytes);
  return takeBytes(bytes, length);
}

// Decodes the hybrid of run-length encoding and bit packing, in constant time for each value.
class HybridDecoder {
 public:
  HybridDecoder() = default;
  HybridDecoder(std::string_view runs, u32 bitWidth) : runs_(runs), bitWidth_(bitWidth) {
    checkRegular(bitWidth <= 32);
  }

  // Returns a decoder of `bits`, which have no run header.
  static HybridDecoder createForBits(std::string_view bits) {
    HybridDecoder decoder({}, 1);
    decoder.packedBytes_ = bits;
    decoder.remainingCount_ = 8 * u64{bits.size()};
    return decoder;
  }

  void read(span<u32> values) {
    while (!values.empty()) {
      while (remainingCount_ == 0) startRun();
      const span<u32> part = values.first(std::min<u64>(values.size(), remainingCount_));
      if (packedBytes_.empty()) {
        std::ranges::fill(part, repeatedValue_);
      } else {
        unpackValues(part);
      }
      remainingCount_ -= part.size();
      values = values.subspan(part.size());
    }
  }

 private:
  void startRun() {
    const u64 header = takeVarint(runs_);
    checkRegular(header <= kNone);
    remainingCount_ = header >> 1;
    packedBytes_ = {};
    repeatedValue_ = 0;
    bitOffset_ = 0;
    if ((header & 1) == 0) {
      const std::string_view value = takeBytes(runs_, (bitWidth_ + 7) / 8);
      for (const char byte : std::views::reverse(value))
        repeatedValue_ = (repeatedValue_ << 8) | static_cast<u8>(byte);
      return;
    }
    // Some writers omit the padding of the last group of eight values.
    packedBytes_ = takeBytes(runs_, std::min<u64>(runs_.size(), remainingCount_ * bitWidth_));
    remainingCount_ = bitWidth_ == 0 ? 8 * remainingCount_ : 8 * packedBytes_.size() / bitWidth_;
  }

  void unpackValues(span<u32> values) {
    const std::string_view bytes = packedBytes_;
    const u64 bitWidth = bitWidth_;
    u64 bitOffset = bitOffset_;
    for (u32& value : values) {
      u64 word = 0;
      const size_t offset = bitOffset / 8;
      if (offset + sizeof word <= bytes.size()) {
        std::memcpy(&word, &bytes[offset], sizeof word);
      } else {
        std::memcpy(&word, &bytes[offset], bytes.size() - offset);
      }
      value = static_cast<u32>((word >> (bitOffset % 8)) & ((u64{1} << bitWidth) - 1));
      bitOffset += bitWidth;
    }
    bitOffset_ = bitOffset;
  }

  std::string_view runs_;
  std::string_view packedBytes_;  // of the current run; empty if it repeats one value
  u64 remainingCount_ = 0;        // of the current run
  u64 bitOffset_ = 0;
  u32 bitWidth_ = 0;
  u32 repeatedValue_ = 0;
};

}  // namespace tsgn
