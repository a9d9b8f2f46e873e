#pragma once

#include <cstring>
#include <string>

#include "read/transfer_details.h"

namespace tsgn {

// The block and the transaction index of a transfer. A scan with TableFormat::readsChainOrder
// stores them at the start of the transfer's kept values.
struct ChainOrder {
  static constexpr u64 kUnknown = std::numeric_limits<u64>::max();

  u64 block = kUnknown;
  u64 transactionIndex = kUnknown;

  // Returns kUnknown if `number` is negative, NaN or too large.
  static u64 toIndex(double number) {
    return number >= 0 && number < 0x1p53 ? static_cast<u64>(number) : kUnknown;
  }

  // Returns the kept values of a transfer: this order, and then `cells` unless they are empty. The
  // order is big-endian and the cells are padded or truncated to one size, so that of two duplicate
  // rows the one with a known order has the lesser bytes, and dropDuplicates keeps it.
  std::string_view encode(std::string_view cells, std::string& buffer) const {
    const u64 word = __builtin_bswap64((std::min(block, kBlockMask) << kIndexBits) |
                                       std::min(transactionIndex, kIndexMask));
    buffer.assign(reinterpret_cast<const char*>(&word), sizeof word).append(cells);
    if (!cells.empty()) buffer.resize(sizeof word + kCellBytes);
    return buffer;
  }

  // Returns unknown values if `details` is null or has no kept values.
  static ChainOrder decode(const PackedDetails* details) {
    const std::string_view bytes = getKeptBytes(details);
    u64 word = 0;
    if (bytes.size() < sizeof word) return {};
    std::memcpy(&word, bytes.data(), sizeof word);
    const auto extractField = [](u64 bits, u64 mask) {
      return (bits & mask) == mask ? kUnknown : bits & mask;
    };
    word = __builtin_bswap64(word);
    return {extractField(word >> kIndexBits, kBlockMask), extractField(word, kIndexMask)};
  }

  // Returns the cells that `encode` stored whole, each followed by kKeptValueEnd.
  static std::string_view decodeCells(const PackedDetails* details) {
    std::string_view bytes = getKeptBytes(details);
    bytes.remove_prefix(std::min(bytes.size(), sizeof(u64)));
    return bytes.substr(0, bytes.rfind(kKeptValueEnd) + 1);
  }

 private:
  // A value that does not fit in its field is stored as unknown.
  static constexpr int kIndexBits = 24;
  static constexpr u64 kIndexMask = (u64{1} << kIndexBits) - 1;
  static constexpr u64 kBlockMask = kUnknown >> kIndexBits;
  static constexpr size_t kCellBytes = 48;

  static std::string_view getKeptBytes(const PackedDetails* details) {
    if (details == nullptr || !details->hasKeptValues()) return {};
    return details->getBytes().substr(details->getIdentityBytes().size() + sizeof(u32));
  }
};

}  // namespace tsgn
