#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "read/cell.h"
#include "runtime/arena.h"
#include "runtime/large_vector.h"
#include "runtime/prefetch.h"

namespace tsgn {

// A canonical address with its hash, computed once for several lookups.
struct HashedAddress {
  explicit HashedAddress(std::string_view canonical = {})
      : text(canonical), hash(static_cast<u32>(digestText(canonical))) {}
  HashedAddress(std::string_view canonical, u32 knownHash) : text(canonical), hash(knownHash) {}

  std::string_view text;
  u32 hash;
};

// Interns addresses, assigning ids in order of first occurrence. Results must not depend on the
// ids. A hash table with linear probing and a load factor of at most 1/2: expected O(1) per lookup.
class AddressTable {
 public:
  u32 intern(const HashedAddress& address);
  // Interns every address of `other`, and returns their ids here, indexed by their ids there.
  std::vector<u32> internAll(const AddressTable& other);
  // Returns the id of `address`, or kNone if it is absent.
  [[nodiscard]] u32 find(const HashedAddress& address) const {
    return slots_[findSlotIndex(address)].id;
  }

  // A lookup has three dependent cache misses: the slot, the text's view, and the text. These start
  // one load each, and should be called in this order, several lookups apart.
  void prefetchSlot(u32 hash) const { prefetch(slots_.data() + (hash & (slots_.size() - 1))); }
  // Returns the first id with `hash`, or kNone.
  [[nodiscard]] u32 prefetchCandidate(u32 hash) const {
    const size_t mask = slots_.size() - 1;
    const Slot* const slots = slots_.data();
    size_t index = hash & mask;
    while (slots[index].id != kNone && slots[index].hash != hash) index = (index + 1) & mask;
    if (slots[index].id != kNone) prefetchView(slots[index].id);
    return slots[index].id;
  }
  void prefetchText(u32 id) const {
    if (id >= texts_.size()) return;
    prefetch(texts_[id].data());
    prefetch(texts_[id].data() + texts_[id].size());
  }
  // Starts the load that `getText(id)` needs.
  void prefetchView(u32 id) const { prefetch(texts_.data() + id); }

  // Removes every address, and keeps the memory. No result of getTextStorage may be in use.
  void clear();

  // Canonicalises `text`, then interns it.
  u32 internText(std::string_view text);
  // Canonicalises `text`, and returns its id, or kNone if it is absent.
  [[nodiscard]] u32 findText(std::string_view text) const;

  [[nodiscard]] std::string_view getText(u32 id) const { return texts_[id]; }
  [[nodiscard]] u32 size() const { return static_cast<u32>(texts_.size()); }
  [[nodiscard]] size_t bytes() const;
  // The returned pointer keeps the texts alive after the table is destroyed.
  [[nodiscard]] std::shared_ptr<const Arena> getTextStorage() const { return textStorage_; }

 private:
  struct Slot {
    u32 hash;
    u32 id;
  };

  [[nodiscard]] size_t findSlotIndex(const HashedAddress& address) const;
  void rehash(size_t slotCount);

  std::shared_ptr<Arena> textStorage_ = std::make_shared<Arena>();
  size_t textBytes_ = 0;
  LargeVector<std::string_view> texts_;
  Buffer<Slot> slots_ = createEmptySlots(64);

  static Buffer<Slot> createEmptySlots(size_t count);
};

}  // namespace tsgn
