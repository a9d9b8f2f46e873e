#pragma once

// Walker's alias method for sampling from a discrete distribution.
//
// Requires at least one value and a positive total weight. Construction takes O(values) time and 12
// bytes per value; a draw takes O(1) time.

#include <numeric>
#include <vector>

#include "runtime/random.h"

namespace tsgn {

// Draws each of `values` with a probability proportional to its weight.
class AliasTable {
 public:
  AliasTable(span<const u32> values, std::vector<double> weights) : slots_(values.size()) {
    const double mean =
        std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(values.size());
    std::vector<u32> underfull;
    std::vector<u32> overfull;
    for (u32 i = 0; i < values.size(); ++i) {
      slots_[i] = {0, values[i], values[i]};
      (weights[i] < mean ? underfull : overfull).push_back(i);
    }
    while (!underfull.empty() && !overfull.empty()) {
      const u32 recipient = underfull.back();
      const u32 donor = overfull.back();
      underfull.pop_back();
      slots_[recipient].threshold =
          static_cast<u32>(std::max(0.0, weights[recipient] / mean) * kNone);
      slots_[recipient].alias = values[donor];
      weights[donor] -= mean - weights[recipient];
      if (weights[donor] >= mean) continue;
      overfull.pop_back();
      underfull.push_back(donor);
    }
  }

  u32 draw(Random& random) const {
    const u64 bits = random.next();
    const Slot& slot = slots_[((bits >> 32) * slots_.size()) >> 32];
    const u32 value = slot.value;
    const u32 alias = slot.alias;
    return static_cast<u32>(bits) < slot.threshold ? value : alias;
  }

 private:
  struct Slot {
    u32 threshold;  // the probability of `value`, scaled to 2^32
    u32 value;
    u32 alias;
  };
  std::vector<Slot> slots_;
};

}  // namespace tsgn
