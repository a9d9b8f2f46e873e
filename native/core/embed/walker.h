#pragma once

#include "embed/walk_network.h"
#include "runtime/random.h"

namespace tsgn {

struct WalkOptions {
  WalkRules rules;
  u32 walksPerAddress;
  u32 length;  // in addresses
  u64 seed;
};

// Generates random walks over the addresses of a graph. The seed and a walk's index determine the
// walk, so walks need not be stored.
class Walker {
 public:
  Walker(const Task& task, const Graph& graph, const WalkOptions& options);

  [[nodiscard]] u32 walkCount() const {
    return static_cast<u32>(startAddresses_.size()) * options_.walksPerAddress;
  }
  [[nodiscard]] u32 length() const { return options_.length; }

  // Writes one row of `length()` addresses per walk to `rows`. A walk that ends early is padded
  // with kNone.
  void generateWalks(Range walks, span<u32> rows) const;

  // Calls `body(walks)` in parallel, for ranges that partition [0, walkCount()).
  void forEachWalkRange(Task& task, const std::function<void(Range walks)>& body) const;

 private:
  struct State;

  template <class Advance>
  void interleaveWalks(Range walks, span<u32> rows, const Advance& advance) const;
  u32 drawStep(Range steps, Random& random) const;
  u32 drawSecondOrderStep(u32 previous, u32 address, Random& random) const;

  WalkOptions options_;
  Arena arena_;
  WalkNetwork network_;
  span<u32> startAddresses_;  // a random permutation of the addresses
};

}  // namespace tsgn
