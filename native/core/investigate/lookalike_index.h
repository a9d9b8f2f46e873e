#pragma once

#include <array>
#include <cstring>
#include <string_view>

#include "runtime/id_map.h"

namespace tsgn {

// Two addresses resemble each other from this many matching hex digits on.
inline constexpr u32 kMinMatchingDigits = 7;

// The leading and trailing hex digits that two different addresses have in common.
struct AddressMatch {
  u32 prefixLength = 0;
  u32 suffixLength = 0;
  // Their sum, with a discount for the runs of one digit that vanity addresses have.
  u32 digitCount = 0;

  [[nodiscard]] bool isLookalike() const { return digitCount >= kMinMatchingDigits; }
};

// Whether `address` is canonical hex of 20 bytes, and no placeholder such as the zero address.
bool isAccountAddress(std::string_view address);

// Both must satisfy isAccountAddress. Equal addresses have an empty match.
AddressMatch matchAddresses(std::string_view first, std::string_view second);

// The first and the last byte of an address. Look-alikes are equal in at least one of them.
struct AddressEnds {
  AddressEnds() = default;
  explicit AddressEnds(std::string_view address);
  [[nodiscard]] bool mayResemble(AddressEnds other) const {
    return first == other.first || last == other.last;
  }

  u8 first = 0;
  u8 last = 0;
};

// A growing subset of `addresses`, indexed by prefix and by suffix.
class LookalikeIndex {
 public:
  // `addresses` and `arena` must outlive the index.
  LookalikeIndex(span<const std::string_view> addresses, Arena& arena);

  // Adds `addresses[id]`, which must satisfy isAccountAddress and must not be in the index.
  void insert(u32 id);

  // Calls `visit(id, match)` once for each indexed address that resembles `address`, which must
  // satisfy isAccountAddress.
  template <class Visit>
  void forEachLookalike(std::string_view address, const Visit& visit) const {
    for (size_t side = 0; side < chains_.size(); ++side) {
      const Chains& chains = chains_[side];
      const u32 bucket = chains.buckets.find(getKey(address, side));
      u32 id = bucket == kNone ? kNone : chains.newestIds[bucket];
      for (u32 step = 0; id != kNone && step < kMaxChainLength; ++step, id = chains.olderIds[id]) {
        const AddressMatch match = matchAddresses(address, addresses_[id]);
        // An address that is in both chains is reported from that of the suffix.
        if (match.isLookalike() && (side == 1 || match.suffixLength < kKeyDigits)) visit(id, match);
      }
    }
  }

 private:
  // A match of kMinMatchingDigits has this many digits at one end or more.
  static constexpr u32 kKeyDigits = (kMinMatchingDigits + 1) / 2;
  static_assert(kKeyDigits == sizeof(u32));
  // Bounds a query among vanity addresses. Random ones need 67 million entries to reach it.
  static constexpr u32 kMaxChainLength = 1024;

  // The addresses with an equal key form a linked list. The id of its oldest member names it.
  struct Chains {
    Chains(size_t idBound, Arena& arena)
        : buckets(arena, std::min<size_t>(idBound, 1 << (4 * kKeyDigits))),
          newestIds(arena.allocate<u32>(idBound)),
          olderIds(arena.allocate<u32>(idBound)) {}

    IdMap<u32> buckets;
    span<u32> newestIds;
    span<u32> olderIds;
  };

  // Side 0 is the prefix, and side 1 the suffix.
  static u32 getKey(std::string_view address, size_t side) {
    u32 key = 0;
    std::memcpy(&key, &address[side == 0 ? 2 : address.size() - kKeyDigits], sizeof key);
    return key;
  }

  span<const std::string_view> addresses_;
  std::array<Chains, 2> chains_;
};

// Whether any two of `addresses` resemble each other.
bool hasLookalikePair(span<const std::string_view> addresses, Arena& arena);

}  // namespace tsgn
