#pragma once

#include <string_view>
#include <vector>

#include "read/address_table.h"

namespace tsgn {

// A set of addresses, each with the id of its listing: its list and category, which the caller
// keeps. Expected O(1) per operation, and about 80 bytes per address.
class Blocklist {
 public:
  // Canonicalises `address`. An address that is already present keeps its first listing.
  void add(std::string_view address, u32 listingId) {
    if (addresses_.internText(address) == listingIds_.size()) listingIds_.push_back(listingId);
  }

  // Returns the listing id of the canonical `address`, or kNone if it is absent.
  [[nodiscard]] u32 findListingId(std::string_view address) const {
    const u32 id = addresses_.find(HashedAddress(address));
    return id == kNone ? kNone : listingIds_[id];
  }
  [[nodiscard]] bool contains(std::string_view address) const {
    return addresses_.find(HashedAddress(address)) != kNone;
  }

  [[nodiscard]] u32 size() const { return addresses_.size(); }
  [[nodiscard]] size_t bytes() const {
    return addresses_.bytes() + (listingIds_.size() * sizeof(u32));
  }

 private:
  AddressTable addresses_;
  std::vector<u32> listingIds_;
};

}  // namespace tsgn
