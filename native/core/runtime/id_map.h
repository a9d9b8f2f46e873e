#pragma once

#include <bit>

#include "runtime/arena.h"

namespace tsgn {

// A fixed-capacity hash map from integers to u32 values other than kNone, with Fibonacci hashing
// and linear probing: expected O(1) per operation. It must hold at most `maxKeyCount` keys.
template <class Key>
class IdMap {
 public:
  IdMap(Arena& arena, size_t maxKeyCount)
      : slots_(arena.allocateFilled<Slot>(std::bit_ceil(maxKeyCount + (maxKeyCount / 2) + 2),
                                          {0, kNone})),
        shift_(64 - std::countr_zero(slots_.size())) {}

  // Maps `key` to `value` unless `key` is present, and returns the value that `key` maps to.
  u32 insert(Key key, u32 value) {
    Slot& slot = findSlot(key);
    if (slot.value == kNone) slot = {key, value};
    return slot.value;
  }

  // Returns kNone if `key` is absent.
  [[nodiscard]] u32 find(Key key) const { return findSlot(key).value; }

 private:
  struct Slot {
    Key key;
    u32 value;
  };

  [[nodiscard]] Slot& findSlot(Key key) const {
    size_t index = (key * 0x9e3779b97f4a7c15ULL) >> shift_;
    while (slots_[index].value != kNone && slots_[index].key != key) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return slots_[index];
  }

  span<Slot> slots_;
  int shift_;
};

}  // namespace tsgn
