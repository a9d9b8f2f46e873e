#pragma once

// Parallel forms of groupByKey, with the same results. `forEachEntry(begin, end, emit)` emits the
// entries of the items in that range. It is called twice for each range, from any thread.

#include <bit>
#include <utility>

#include "runtime/grouping.h"
#include "runtime/thread_pool.h"

namespace tsgn {

inline constexpr size_t kItemsPerGroupingBlock = size_t{1} << 17;

// For a small `keyCount`: each block of items counts its keys, and then writes its own part of
// every group. Takes O(values + blocks * keyCount) time and memory.
template <class Value, class ForEachEntry>
Groups<Value> partitionByKey(Task& task, Arena& arena, size_t keyCount, size_t itemCount,
                             const ForEachEntry& forEachEntry) {
  constexpr size_t kMaxBlockCount = 256;
  const size_t blockSize = std::max(kItemsPerGroupingBlock, 1 + (itemCount / kMaxBlockCount));
  const span<u32> cursors = arena.allocateFilled<u32>((1 + (itemCount / blockSize)) * keyCount);
  const auto forEachBlockEntry = [&](const auto& visit) {
    parallelForBlocks(task, itemCount, blockSize, [&](size_t begin, size_t end) {
      u32* const blockCursors = &cursors[begin / blockSize * keyCount];
      forEachEntry(begin, end,
                   [&](size_t key, const Value& value) { visit(blockCursors[key], value); });
    });
  };
  forEachBlockEntry([](u32& count, const Value&) { ++count; });
  const span<u32> starts = arena.allocateFilled<u32>(keyCount + 1);
  for (size_t key = 0; key < keyCount; ++key) {
    u32 end = starts[key];
    for (size_t index = key; index < cursors.size(); index += keyCount) {
      const u32 count = std::exchange(cursors[index], end);
      end += count;
    }
    starts[key + 1] = end;
  }
  const span<Value> values = arena.allocate<Value>(starts.back());
  forEachBlockEntry([&](u32& cursor, const Value& value) { values[cursor++] = value; });
  return {starts, values};
}

// For a large `keyCount`: partitions the entries by ranges of keys, whose counts then fit in the
// CPU cache. Takes O(keyCount + values) time, and 8 more bytes for each value while it runs.
template <class ForEachEntry>
Groups<> groupByKeyInParallel(Task& task, Arena& arena, size_t keyCount, size_t itemCount,
                              const ForEachEntry& forEachEntry) {
  if (itemCount <= kItemsPerGroupingBlock)
    return groupByKey(arena, keyCount, [&](const auto& emit) { forEachEntry(0, itemCount, emit); });
  struct Entry {
    u32 key;
    u32 value;
  };
  constexpr size_t kMaxPartitionCount = 256;
  const auto shift = std::bit_width(keyCount / kMaxPartitionCount);
  Arena scratch;
  const auto partitions = partitionByKey<Entry>(task, scratch, 1 + (keyCount >> shift), itemCount,
                                                [&](size_t begin, size_t end, const auto& emit) {
                                                  forEachEntry(begin, end, [&](u32 key, u32 value) {
                                                    emit(key >> shift, Entry{key, value});
                                                  });
                                                });
  const Groups<> groups{arena.allocate<u32>(keyCount + 1),
                        arena.allocate<u32>(partitions.values.size())};
  groups.starts[0] = 0;
  parallelFor(task, partitions.keyCount(), [&](size_t partition, unsigned) {
    // Each element is a key's count, then its cursor, and finally the start of the next key.
    const span<u32> ends = groups.starts.subspan(1);
    const size_t firstKey = partition << shift;
    const span<u32> ownEnds =
        ends.subspan(firstKey, std::min(size_t{1} << shift, keyCount - firstKey));
    std::ranges::fill(ownEnds, 0);
    for (const Entry& entry : partitions.getValues(partition)) ++ends[entry.key];
    std::exclusive_scan(ownEnds.begin(), ownEnds.end(), ownEnds.begin(),
                        partitions.starts[partition]);
    for (const Entry& entry : partitions.getValues(partition))
      groups.values[ends[entry.key]++] = entry.value;
  });
  return groups;
}

}  // namespace tsgn
