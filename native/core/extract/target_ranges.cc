#include "extract/target_ranges.h"

#include <algorithm>

#include "runtime/error.h"

namespace tsgn {

TargetRanges::TargetRanges(const std::optional<std::vector<std::string>>& listedAddresses) {
  if (!listedAddresses) return;
  AddressTable& table = listed_.emplace();
  for (const std::string& address : *listedAddresses) {
    const u32 position = table.size();
    require(table.intern(HashedAddress(address)) == position, "The targets must be distinct.");
    for (const int shift : {24, 16, 8, 0}) listedKeys_ += static_cast<char>(position >> shift);
  }
}

std::string_view TargetRanges::getListedKey(u32 position) const {
  return std::string_view(listedKeys_).substr(sizeof(u32) * position, sizeof(u32));
}

std::optional<std::string_view> TargetRanges::findKey(std::string_view address) const {
  if (!listed_) return address;
  const u32 position = listed_->find(HashedAddress(address));
  return position == kNone ? std::nullopt : std::optional(getListedKey(position));
}

void TargetRanges::split(const Weights& weights, double maxWeight) {
  double rangeWeight = 0;
  for (const auto& [key, weight] : weights) {
    const bool isIsolated = weight > maxWeight / 3;
    rangeWeight += weight;
    if (!isIsolated && rangeWeight <= maxWeight) continue;
    if (firstKeys_.back() != key) firstKeys_.push_back(key);
    // No text sorts between a key and the key with a NUL appended.
    if (isIsolated) firstKeys_.push_back(key + '\0');
    rangeWeight = isIsolated ? 0 : weight;
  }
}

u32 TargetRanges::findRange(std::string_view address) const {
  const std::optional<std::string_view> key = findKey(address);
  if (!key) return kNone;
  const auto next = std::ranges::upper_bound(firstKeys_, *key, std::less<std::string_view>{});
  return static_cast<u32>(next - firstKeys_.begin() - 1);
}

std::optional<std::string_view> TargetRanges::getIsolatedAddress(u32 range) const {
  if (range + 1 >= size() || firstKeys_[range + 1] != firstKeys_[range] + '\0') return std::nullopt;
  return listed_ ? listed_->getText(getFirstPosition(range)) : getFirstAddress(range);
}

u32 TargetRanges::getFirstPosition(u32 range) const {
  if (range == size()) return static_cast<u32>(listedKeys_.size() / sizeof(u32));
  const std::string_view key = firstKeys_[range];
  u32 position = 0;
  for (const char byte : key.substr(0, sizeof(u32)))
    position = (position << 8) | static_cast<u8>(byte);
  return position + (key.size() > sizeof(u32) ? 1 : 0);
}

}  // namespace tsgn
