#include "read/transfer_details.h"

#include <cstring>

#include "read/cell.h"
#include "runtime/error.h"

namespace tsgn {
namespace {

// Returns the hex digits of `text`, or empty unless it is hex with an even digit count.
std::string_view findHexBytes(std::string_view text) {
  constexpr size_t kHashDigits = 64;
  const bool isBareHash = text.size() == kHashDigits && areHexDigits(text);
  const std::string_view digits = isBareHash ? text : getHexDigits(text);
  return digits.size() % 2 == 0 ? digits : std::string_view();
}

// Decodes eight digits at a time. Requires a little-endian machine.
void decodeHex(std::string_view digits, u8* bytes) {
  constexpr u64 kLowBits = 0x0101010101010101ULL;
  const auto decodeWord = [](u64 word) {
    const u64 nibbles = (word & (15 * kLowBits)) + (9 * ((word >> 6) & kLowBits));
    const u64 pairs = ((nibbles << 4) | (nibbles >> 8)) & 0x00ff00ff00ff00ffULL;
    const u64 halves = (pairs | (pairs >> 8)) & 0x0000ffff0000ffffULL;
    return static_cast<u32>(halves | (halves >> 16));
  };
  const auto decodePart = [&](size_t offset, size_t digitCount) {
    u64 word = 0;
    std::memcpy(&word, digits.data() + offset, digitCount);
    const u32 decoded = decodeWord(word);
    std::memcpy(bytes + (offset / 2), &decoded, digitCount / 2);
  };
  size_t offset = 0;
  for (; offset + sizeof(u64) <= digits.size(); offset += sizeof(u64))
    decodePart(offset, sizeof(u64));
  if (offset < digits.size()) decodePart(offset, digits.size() - offset);
}

size_t readKeptSize(const char* bytes) {
  u32 size = 0;
  std::memcpy(&size, bytes, sizeof size);
  return size;
}

}  // namespace

const PackedDetails* PackedDetails::pack(const TransferDetails& details, Arena& arena) {
  const bool isKindAssumed =
      details.kind == TransferKind::Unknown || details.kind == TransferKind::Transaction;
  const bool isIdentified = !isKindAssumed || !details.hash.empty() || !details.position.empty();
  if (!isIdentified && details.keptValues.empty()) return nullptr;

  std::array texts{details.hash, details.position, details.token};
  PackedDetails header{};
  header.kind_ = isIdentified ? details.kind : TransferKind::Unknown;
  header.positionKind_ = details.positionKind;
  header.hasKeptValues_ = !details.keptValues.empty();
  for (size_t field = 0; field < texts.size(); ++field) {
    if (texts[field].empty()) continue;
    texts[field] = texts[field].substr(0, kHexFlag - 1);
    const std::string_view digits = findHexBytes(texts[field]);
    header.sizes_[field] = digits.empty() ? texts[field].size() : (digits.size() / 2) | kHexFlag;
    if (!digits.empty()) texts[field] = digits;
  }
  const auto keptSize = static_cast<u32>(details.keptValues.size());
  const size_t tailSize = header.hasKeptValues_ ? sizeof keptSize + keptSize : 0;
  u8* const start = arena.allocate<u8>(header.getIdentityBytes().size() + tailSize).data();
  u8* end = start + sizeof header;
  for (size_t field = 0; field < texts.size(); ++field) {
    if ((header.sizes_[field] & kHexFlag) != 0) {
      decodeHex(texts[field], end);
    } else {
      std::ranges::copy(texts[field], end);
    }
    end += header.getSize(field);
  }
  if (header.hasKeptValues_) {
    std::memcpy(end, &keptSize, sizeof keptSize);
    std::memcpy(end + sizeof keptSize, details.keptValues.data(), keptSize);
  }
  return new (start) PackedDetails(header);
}

const PackedDetails* PackedDetails::restore(std::string_view bytes, Arena& arena) {
  if (bytes.empty()) return nullptr;
  PackedDetails header{};
  std::memcpy(&header, bytes.data(), std::min(sizeof header, bytes.size()));
  size_t expectedSize = header.getIdentityBytes().size();
  if (header.hasKeptValues_) {
    const bool hasKeptSize = expectedSize + sizeof(u32) <= bytes.size();
    expectedSize += sizeof(u32) + (hasKeptSize ? readKeptSize(&bytes[expectedSize]) : 0);
  }
  require(expectedSize == bytes.size() && header.kind_ <= TransferKind::Token &&
              header.positionKind_ <= PositionKind::Ordinal,
          "The details of a spilled transfer are malformed.");
  char* const start = arena.allocate<char>(bytes.size()).data();
  std::ranges::copy(bytes, start);
  return new (start) PackedDetails(header);
}

std::string_view PackedDetails::getBytes() const {
  const std::string_view identity = getIdentityBytes();
  if (!hasKeptValues_) return identity;
  return {identity.data(),
          identity.size() + sizeof(u32) + readKeptSize(identity.data() + identity.size())};
}

std::string_view PackedDetails::getKeptValue(u32 column) const {
  if (!hasKeptValues_) return {};
  std::string_view values = getBytes().substr(getIdentityBytes().size() + sizeof(u32));
  for (;; --column) {
    const size_t size = values.find(kKeptValueEnd);
    if (size == std::string_view::npos) return {};
    if (column == 0) return values.substr(0, size);
    values.remove_prefix(size + 1);
  }
}

std::string_view PackedDetails::getText(Field field, std::string& buffer) const {
  const auto index = static_cast<size_t>(field);
  size_t offset = sizeof *this;
  for (size_t previousField = 0; previousField < index; ++previousField)
    offset += getSize(previousField);
  const std::string_view bytes = getIdentityBytes().substr(offset, getSize(index));
  return (sizes_[index] & kHexFlag) != 0 ? encodeHex(bytes, buffer) : bytes;
}

}  // namespace tsgn
