// Finds addresses that share their first and last hex digits. However 7 matching digits are split,
// 4 of them are at one end, so each address is hashed by its first 4 and by its last 4 digits, and
// a query compares only the members of two buckets.
// Cost: O(1) time to insert, and an expected O(1 + n / 65,536) to query n random addresses.

#include "investigate/lookalike_index.h"

namespace tsgn {
namespace {

constexpr size_t kAccountDigitCount = 40;

// Returns the weight of the `length` digits that match at one end of an address, from `digits` on.
// Unrelated vanity addresses share a run of one digit, so a run is weak evidence unless the other
// end matches too. Runs of zeros are mined at both ends.
template <class Iterator>
u32 weighMatchingDigits(const Iterator& digits, u32 length, bool isTwoSided) {
  constexpr u32 kMinRunLength = 4;
  u32 runLength = 0;
  while (runLength < length && digits[runLength] == digits[0]) ++runLength;
  if (runLength < kMinRunLength) return length;
  const u32 twoSidedWeight = digits[0] == '0' ? kMinRunLength - 1 : kMinRunLength;
  return length - runLength + (isTwoSided ? twoSidedWeight : 1);
}

}  // namespace

bool isAccountAddress(std::string_view address) {
  // Nobody has the key of an address with this many leading zeros.
  constexpr std::string_view kPlaceholderPrefix = "0x00000000000000000000";
  if (address.size() != 2 + kAccountDigitCount || !address.starts_with("0x") ||
      address.starts_with(kPlaceholderPrefix))
    return false;
  // This loop has no early exit, so that it is vectorised.
  u8 invalidCount = 0;
  for (size_t index = 2; index < 2 + kAccountDigitCount; ++index) {
    const auto byte = static_cast<u8>(address[index]);
    invalidCount += static_cast<u8>(static_cast<u8>(byte - '0') > 9) &
                    static_cast<u8>(static_cast<u8>(byte - 'a') > 5);
  }
  return invalidCount == 0;
}

AddressMatch matchAddresses(std::string_view first, std::string_view second) {
  constexpr u32 kMinTwoSidedLength = 3;
  first.remove_prefix(2);
  second.remove_prefix(2);
  const auto prefixLength =
      static_cast<u32>(std::ranges::mismatch(first, second).in1 - first.begin());
  if (prefixLength == kAccountDigitCount) return {};
  const auto suffixLength = static_cast<u32>(
      std::mismatch(first.rbegin(), first.rend(), second.rbegin()).first - first.rbegin());
  const bool isTwoSided = std::min(prefixLength, suffixLength) >= kMinTwoSidedLength;
  return {prefixLength, suffixLength,
          weighMatchingDigits(first.begin(), prefixLength, isTwoSided) +
              weighMatchingDigits(first.rbegin(), suffixLength, isTwoSided)};
}

AddressEnds::AddressEnds(std::string_view address) {
  if (address.size() != 2 + kAccountDigitCount) return;
  const auto decodeByte = [&](size_t offset) {
    const auto decodeDigit = [](u8 digit) { return (digit & 15) + (9 * (digit >> 6)); };
    return static_cast<u8>((decodeDigit(address[offset]) << 4) + decodeDigit(address[offset + 1]));
  };
  first = decodeByte(2);
  last = decodeByte(kAccountDigitCount);
}

LookalikeIndex::LookalikeIndex(span<const std::string_view> addresses, Arena& arena)
    : addresses_(addresses),
      chains_{Chains(addresses.size(), arena), Chains(addresses.size(), arena)} {}

void LookalikeIndex::insert(u32 id) {
  for (size_t side = 0; side < chains_.size(); ++side) {
    Chains& chains = chains_[side];
    const u32 bucket = chains.buckets.insert(getKey(addresses_[id], side), id);
    chains.olderIds[id] = bucket == id ? kNone : chains.newestIds[bucket];
    chains.newestIds[bucket] = id;
  }
}

bool hasLookalikePair(span<const std::string_view> addresses, Arena& arena) {
  LookalikeIndex index(addresses, arena);
  bool hasPair = false;
  for (u32 id = 0; id < addresses.size() && !hasPair; ++id) {
    if (!isAccountAddress(addresses[id])) continue;
    index.forEachLookalike(addresses[id], [&](u32, const AddressMatch&) { hasPair = true; });
    index.insert(id);
  }
  return hasPair;
}

}  // namespace tsgn
