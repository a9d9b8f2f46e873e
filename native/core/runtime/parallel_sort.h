#pragma once

#include <algorithm>

#include "runtime/arena.h"
#include "runtime/thread_pool.h"

namespace tsgn {

// An unstable bottom-up merge sort: blocks are sorted in parallel, then merged pairwise. The result
// does not depend on the thread count, and cancellation is checked between blocks. Takes O(n log n)
// time, and n elements of `arena` if there is more than one block.
template <class T, class Less>
void parallelSort(Task& task, Arena& arena, span<T> values, const Less& less) {
  constexpr size_t kBlockSize = size_t{1} << 16;
  if (std::is_sorted(values.begin(), values.end(), less)) return;
  parallelForBlocks(task, values.size(), kBlockSize, [&](size_t begin, size_t end) {
    std::sort(values.data() + begin, values.data() + end, less);
  });
  if (values.size() <= kBlockSize) return;
  T* source = values.data();
  T* destination = arena.allocate<T>(values.size()).data();
  for (size_t width = kBlockSize; width < values.size();
       width *= 2, std::swap(source, destination)) {
    parallelForBlocks(task, values.size(), 2 * width, [&](size_t begin, size_t end) {
      const size_t middle = std::min(end, begin + width);
      std::merge(source + begin, source + middle, source + middle, source + end,
                 destination + begin, less);
    });
  }
  if (source != values.data()) std::copy_n(source, values.size(), values.data());
}

}  // namespace tsgn
