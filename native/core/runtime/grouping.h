#pragma once

#include <numeric>

#include "runtime/arena.h"

namespace tsgn {

// Values grouped by key, in compressed sparse row form.
template <class Value = u32>
struct Groups {
  span<u32> starts;  // keyCount() + 1 offsets into `values`
  span<Value> values;

  [[nodiscard]] u32 keyCount() const { return static_cast<u32>(starts.size() - 1); }
  [[nodiscard]] Range getRange(size_t key) const { return {starts[key], starts[key + 1]}; }
  [[nodiscard]] span<Value> getValues(size_t key) const {
    return values.subspan(starts[key], getRange(key).size());
  }
};

// Groups values by a stable counting sort, in O(keyCount + values) time and memory.
// `forEachEntry(emit)` is called twice, and must make the same `emit(key, value)` calls both times,
// with key < keyCount.
template <class Value = u32, class ForEachEntry>
Groups<Value> groupByKey(Arena& arena, size_t keyCount, const ForEachEntry& forEachEntry) {
  const span<u32> cursors = arena.allocateFilled<u32>(keyCount + 2);
  forEachEntry([&](size_t key, const Value&) { ++cursors[key + 2]; });
  std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
  const span<Value> values = arena.allocate<Value>(cursors.back());
  forEachEntry([&](size_t key, const Value& value) { values[cursors[key + 1]++] = value; });
  return {cursors.first(keyCount + 1), values};
}

}  // namespace tsgn
