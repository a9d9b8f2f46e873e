#include "read/address_table.h"

#include <algorithm>
#include <utility>

#include "runtime/ordered_loop.h"

namespace tsgn {

Buffer<AddressTable::Slot> AddressTable::createEmptySlots(size_t count) {
  Buffer<Slot> slots(count);
  std::ranges::fill(slots.view(), Slot{0, kNone});
  return slots;
}

size_t AddressTable::findSlotIndex(const HashedAddress& address) const {
  const span<const Slot> slots = slots_.view();
  const u32 hash = address.hash;
  size_t index = hash & (slots.size() - 1);
  while (slots[index].id != kNone &&
         (slots[index].hash != hash || texts_[slots[index].id] != address.text)) {
    index = (index + 1) & (slots.size() - 1);
  }
  return index;
}

u32 AddressTable::intern(const HashedAddress& address) {
  Slot& slot = slots_[findSlotIndex(address)];
  if (slot.id != kNone) return slot.id;
  const span<char> stored = textStorage_->allocate<char>(address.text.size());
  std::ranges::copy(address.text, stored.begin());
  textBytes_ += stored.size();
  slot = {address.hash, size()};
  texts_.emplace_back(stored.data(), stored.size());
  if (texts_.size() * 2 > slots_.size()) rehash(slots_.size() * 2);
  return size() - 1;
}

std::vector<u32> AddressTable::internAll(const AddressTable& other) {
  constexpr size_t kPrefetchDistance = 12;
  constexpr size_t kLookupsPerBlock = 1024;
  std::vector<u32> hashes(other.size());
  shareBlocksWithWaiters(other.slots_.size(), 16 * kLookupsPerBlock, [&](size_t begin, size_t end) {
    u32 unusedHash = 0;
    for (const Slot& slot : other.slots_.view(begin, end - begin))
      *(slot.id == kNone ? &unusedHash : &hashes[slot.id]) = slot.hash;
  });

  // Most addresses are known, and finding those changes nothing, so threads can share that work.
  std::vector<u32> ids(other.size());
  shareBlocksWithWaiters(ids.size(), kLookupsPerBlock, [&](size_t begin, size_t end) {
    for (size_t id = begin; id < end + (3 * kPrefetchDistance); ++id) {
      // Each stage works on an earlier element than the stage before it.
      const auto runStage = [&](size_t stage, const auto& process) {
        const size_t index = id - (stage * kPrefetchDistance);
        if (index - begin < end - begin) process(index);
      };
      runStage(0, [&](size_t index) { prefetchSlot(hashes[index]); });
      runStage(1, [&](size_t index) { ids[index] = prefetchCandidate(hashes[index]); });
      runStage(2, [&](size_t index) { prefetchText(ids[index]); });
      runStage(3, [&](size_t index) {
        if (ids[index] != kNone && texts_[ids[index]] != other.texts_[index])
          ids[index] = find({other.texts_[index], hashes[index]});
      });
    }
  });

  std::vector<u32> newIds;
  for (u32 id = 0; id < ids.size(); ++id) {
    if (ids[id] == kNone) newIds.push_back(id);
  }
  for (size_t index = 0; index < newIds.size(); ++index) {
    const u32 laterId = newIds[std::min(index + (2 * kPrefetchDistance), newIds.size() - 1)];
    prefetchSlot(hashes[laterId]);
    prefetch(other.texts_[laterId].data());
    const u32 id = newIds[index];
    ids[id] = intern({other.texts_[id], hashes[id]});
  }
  return ids;
}

void AddressTable::rehash(size_t slotCount) {
  const Buffer<Slot> oldSlots = std::exchange(slots_, createEmptySlots(slotCount));
  // Half of the slots are empty, so a branch to skip them would be unpredictable.
  Slot* usedEnd = oldSlots.data();
  for (const Slot entry : oldSlots.view()) {
    *usedEnd = entry;
    usedEnd += entry.id == kNone ? 0 : 1;
  }
  for (const Slot& entry : span(oldSlots.data(), usedEnd)) {
    size_t index = entry.hash & (slotCount - 1);
    while (slots_[index].id != kNone) index = (index + 1) & (slotCount - 1);
    slots_[index] = entry;
  }
}

void AddressTable::clear() {
  textStorage_->reset();
  textBytes_ = 0;
  texts_.clear();
  std::ranges::fill(slots_.view(), Slot{0, kNone});
}

u32 AddressTable::internText(std::string_view text) {
  std::string buffer;
  return intern(HashedAddress(canonicalizeAddress(text, buffer)));
}

u32 AddressTable::findText(std::string_view text) const {
  std::string buffer;
  return find(HashedAddress(canonicalizeAddress(text, buffer)));
}

size_t AddressTable::bytes() const {
  return textBytes_ + (texts_.size() * sizeof(std::string_view)) + slots_.bytes();
}

}  // namespace tsgn
