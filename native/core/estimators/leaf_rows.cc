// A split compares a whole column of bins with vector instructions, and intersects the result with
// its leaf's mask. For at most 128 leaves this is faster than moving rows between lists, which
// reads each bin at a random address.
//
// Requires at least one row. Time per call: O(rows / 64), plus O(listed rows). Memory: a bit for
// each row and leaf, and 4 bytes for each row.

#include "estimators/leaf_rows.h"

#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr size_t kMaskBits = 64;
constexpr size_t kBlockMasks = 512;
constexpr size_t kBlockRows = kBlockMasks * kMaskBits;

// Sets bit i of `masks` to `isSet(bytes[i])`, and the remaining bits of the last mask to 0.
template <class Predicate>
TSGN_INLINE inline void packFlags(span<const u8> bytes, const Predicate& isSet, u64* masks) {
  static_assert(std::endian::native == std::endian::little);
  // A chunk stays in the L1 cache between the two loops.
  constexpr size_t kChunkSize = 2048;
  std::array<u8, kChunkSize + kMaskBits> flags;
  for (size_t first = 0; first < bytes.size(); first += kChunkSize) {
    const size_t count = std::min(kChunkSize, bytes.size() - first);
    for (size_t index = 0; index < count; ++index) flags[index] = isSet(bytes[first + index]);
    std::fill_n(&flags[count], kMaskBits, 0);
    u8* target = reinterpret_cast<u8*>(masks) + (first / 8);
    for (size_t index = 0; index < (count + kMaskBits - 1) / kMaskBits * 8; ++index) {
      u64 word = 0;
      std::memcpy(&word, &flags[8 * index], sizeof word);
      // Moves the lowest bit of each byte into the first byte.
      word |= word >> 7;
      word |= word >> 14;
      target[index] = static_cast<u8>(word | (word >> 28));
    }
  }
}

// Writes `firstRow` plus the index of each set bit of `masks` to `target`.
TSGN_INLINE inline void listSetBits(span<const u64> masks, u32 firstRow, u32* target) {
  // Decoding four bits at a time makes the branch predictable. The buffer takes the excess.
  constexpr size_t kFlushCount = 1024;
  std::array<u32, kFlushCount + kMaskBits> buffer;
  size_t count = 0;
  for (u64 mask : masks) {
    u32* next = &buffer[count];
    count += std::popcount(mask);
    do {
      for (int i = 0; i < 4; ++i, mask &= mask - 1) *next++ = firstRow + std::countr_zero(mask);
    } while (mask != 0);
    firstRow += kMaskBits;
    if (count >= kFlushCount) target = std::copy_n(buffer.data(), std::exchange(count, 0), target);
  }
  std::copy_n(buffer.data(), count, target);
}

}  // namespace

LeafRows::LeafRows(Task& task, size_t rowCount, size_t maxLeafCount)
    : task_(task),
      rowCount_(rowCount),
      maskCount_((rowCount + kMaskBits - 1) / kMaskBits),
      masks_(maxLeafCount * maskCount_),
      counts_(maxLeafCount * countBlocks()),
      nodeSlots_(2 * maxLeafCount),
      rows_(rowCount) {}

size_t LeafRows::countBlocks() const { return (maskCount_ + kBlockMasks - 1) / kBlockMasks; }

span<u64> LeafRows::getMasks(size_t slot, size_t block) {
  const size_t first = block * kBlockMasks;
  return span(masks_).subspan((slot * maskCount_) + first,
                              std::min(kBlockMasks, maskCount_ - first));
}

span<u32> LeafRows::getCounts(size_t slot) {
  return span(counts_).subspan(slot * countBlocks(), countBlocks());
}

void LeafRows::startTree(const u8* flags) {
  parallelForBlocks(task_, rowCount_, kBlockRows, [&](size_t begin, size_t end) {
    const span<u64> masks = getMasks(0, begin / kBlockRows);
    runVectorized([&]() TSGN_INLINE {
      packFlags({flags + begin, end - begin}, [](u8 flag) { return flag; }, masks.data());
      u32 count = 0;
      for (const u64 mask : masks) count += std::popcount(mask);
      getCounts(0)[begin / kBlockRows] = count;
    });
  });
}

u32 LeafRows::partition(u32 parent, u32 left, const u8* bins, u8 lastLowerBin) {
  const size_t lowerSlot = nodeSlots_[left] = nodeSlots_[parent];
  const size_t upperSlot = nodeSlots_[left + 1] = (left + 1) / 2;
  parallelForBlocks(task_, rowCount_, kBlockRows, [&](size_t begin, size_t end) {
    const size_t block = begin / kBlockRows;
    u32 upperCount = 0;
    runVectorized([=, &upperCount, lower = getMasks(lowerSlot, block),
                   upper = getMasks(upperSlot, block)]() TSGN_INLINE {
      packFlags(
          {bins + begin, end - begin}, [=](u8 bin) { return bin > lastLowerBin; }, upper.data());
      u32 count = 0;
      for (size_t index = 0; index < lower.size(); ++index) {
        const u64 mask = upper[index] & lower[index];
        upper[index] = mask;
        lower[index] ^= mask;
        count += std::popcount(mask);
      }
      upperCount = count;
    });
    getCounts(upperSlot)[block] = upperCount;
    getCounts(lowerSlot)[block] -= upperCount;
  });
  const span<const u32> lowerCounts = getCounts(lowerSlot);
  return std::reduce(lowerCounts.begin(), lowerCounts.end());
}

span<const u32> LeafRows::listRows(u32 node) {
  const size_t slot = nodeSlots_[node];
  const span<const u32> counts = getCounts(slot);
  std::vector<u32> offsets(counts.size() + 1);
  std::inclusive_scan(counts.begin(), counts.end(), offsets.begin() + 1);
  parallelForBlocks(task_, rowCount_, kBlockRows, [&](size_t begin, size_t) {
    const size_t block = begin / kBlockRows;
    runVectorized([&]() TSGN_INLINE {
      listSetBits(getMasks(slot, block), static_cast<u32>(begin), rows_.data() + offsets[block]);
    });
  });
  return rows_.view(0, offsets.back());
}

}  // namespace tsgn
