#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "read/address_table.h"

namespace tsgn {

// Divides the targets, in output order, into consecutive ranges. A target's key is a text that
// sorts in that order: its address if all accounts are targets, or else its position in the list.
class TargetRanges {
 public:
  // The estimated memory of the rows that some targets need, by key.
  using Weights = std::map<std::string, double, std::less<>>;

  // `listedAddresses` must be distinct. Without them, every address is a target.
  explicit TargetRanges(const std::optional<std::vector<std::string>>& listedAddresses);

  // Returns nullopt if `address` is no target. The key may be a view of `address`.
  [[nodiscard]] std::optional<std::string_view> findKey(std::string_view address) const;
  // Sets ranges of at most `maxWeight` each. A target with over a third of that is a range alone.
  void split(const Weights& weights, double maxWeight);

  [[nodiscard]] u32 size() const { return static_cast<u32>(firstKeys_.size()); }
  // Returns kNone if `address` is no target.
  [[nodiscard]] u32 findRange(std::string_view address) const;
  // Returns the target that was given `range` alone, if there is one.
  [[nodiscard]] std::optional<std::string_view> getIsolatedAddress(u32 range) const;

  [[nodiscard]] bool hasList() const { return listed_.has_value(); }
  // With a list: the position of the first target of `range`, which may be `size()`.
  [[nodiscard]] u32 getFirstPosition(u32 range) const;
  // Without a list: the least possible address of `range`.
  [[nodiscard]] std::string_view getFirstAddress(u32 range) const { return firstKeys_[range]; }

 private:
  [[nodiscard]] std::string_view getListedKey(u32 position) const;

  std::optional<AddressTable> listed_;  // an address's id is its position
  std::string listedKeys_;              // each position as four big-endian bytes
  std::vector<std::string> firstKeys_{""};
};

}  // namespace tsgn
