// Random walks with one random stream per walk. A uniform step takes O(1) time, and a weighted step
// O(log degree) by binary search. A node2vec step uses rejection sampling, with an expected
// O(max(q, 1 / q)) trials of O(log degree).
//
// Requires p and q in [0.001, 1000], and fewer than 2^32 - 1 walks.
// Memory: O(addresses + transactions).

#include "embed/walker.h"

#include <array>
#include <utility>

#include "runtime/constants.h"
#include "runtime/thread_pool.h"

namespace tsgn {

struct Walker::State {
  Random random{0};
  u32 address = kNone;
  u32 previous = kNone;  // the previous address for node2vec, and otherwise the previous step
};

Walker::Walker(const Task& task, const Graph& graph, const WalkOptions& options)
    : options_(options),
      network_(buildWalkNetwork(task, graph, options.rules, arena_)),
      startAddresses_(arena_.allocate<u32>(graph.addressCount())) {
  require(options.length > 0, "The walk length must be positive.");
  for (const double parameter : {options.rules.returnParameter, options.rules.inOutParameter}) {
    require(parameter >= kMinWalkBias && parameter <= kMaxWalkBias,
            "p and q must be from kMinWalkBias to kMaxWalkBias.");
  }
  if (const u64 totalWalkCount = u64{options.walksPerAddress} * graph.addressCount();
      totalWalkCount >= kNone) {
    throw Error("LIMIT_EXCEEDED",
                "The total walk count must be below 2^32 - 1, received " +
                    std::to_string(totalWalkCount) + ".",
                "walks");
  }
  Random random(options.seed, kNone);
  for (u32 address = 0; address < startAddresses_.size(); ++address) {
    startAddresses_[address] = address;
    std::swap(startAddresses_[address], startAddresses_[random.nextBelow(address + 1)]);
  }
}

u32 Walker::drawStep(Range steps, Random& random) const {
  if (network_.suffixWeights.empty() || network_.suffixWeights[steps.begin] == 0)
    return steps.begin + random.nextBelow(steps.size());
  const span<const double> weights = network_.suffixWeights.subspan(steps.begin, steps.size());
  const double threshold = random.nextDouble() * weights[0];
  const auto stepEnd =
      std::partition_point(weights.begin() + 1, weights.end(),
                           [=](double suffixWeight) { return suffixWeight > threshold; });
  return steps.begin + static_cast<u32>(stepEnd - weights.begin()) - 1;
}

// Draws the node2vec step from `address` by rejection sampling, which needs no table that is
// quadratic in the degree. The proposal gives `previous` its exact weight 1 / p, and every other
// neighbour the upper bound max(1, 1 / q).
u32 Walker::drawSecondOrderStep(u32 previous, u32 address, Random& random) const {
  const span<const u32> neighbors = network_.steps.getValues(address);
  const auto otherCount = static_cast<u32>(neighbors.size() - 1);
  const double returnWeight = 1 / options_.rules.returnParameter;
  const double outwardWeight = 1 / options_.rules.inOutParameter;
  const double maxWeight = std::max(1.0, outwardWeight);
  while (otherCount > 0 &&
         random.nextDouble() * (returnWeight + (maxWeight * otherCount)) >= returnWeight) {
    const u32 drawn = neighbors[random.nextBelow(otherCount)];
    const u32 next = drawn == previous ? neighbors.back() : drawn;
    const double sample = random.nextDouble() * maxWeight;
    if (sample < std::min(1.0, outwardWeight)) return next;
    if (sample <
        (std::ranges::binary_search(network_.steps.getValues(previous), next) ? 1 : outwardWeight))
      return next;
  }
  return previous;
}

// Advances 32 walks in lockstep, so that their cache misses overlap.
template <class Advance>
void Walker::interleaveWalks(Range walks, span<u32> rows, const Advance& advance) const {
  std::array<State, 32> states;
  const size_t length = options_.length;
  for (u64 first = walks.begin; first < walks.end; first += states.size()) {
    const size_t batchSize = std::min<size_t>(states.size(), walks.end - first);
    const span<u32> batchRows = rows.subspan((first - walks.begin) * length, batchSize * length);
    for (size_t i = 0; i < batchSize; ++i) {
      states[i] = {Random(options_.seed, first + i),
                   startAddresses_[(first + i) % startAddresses_.size()]};
      batchRows[i * length] = states[i].address;
    }
    for (size_t position = 1; position < length; ++position) {
      for (size_t i = 0; i < batchSize; ++i) {
        State& state = states[i];
        if (state.address != kNone) state.address = advance(state);
        batchRows[(i * length) + position] = state.address;
      }
    }
  }
}

void Walker::generateWalks(Range walks, span<u32> rows) const {
  const Groups<> steps = network_.steps;
  const WalkRules& rules = options_.rules;
  const auto drawUniformStep = [steps](State& state) {
    const Range range = steps.getRange(state.address);
    return range.size() == 0 ? kNone
                             : steps.values[range.begin + state.random.nextBelow(range.size())];
  };
  if (rules.kind != WalkKind::Undirected) {
    interleaveWalks(walks, rows, [&](State& state) {
      Range range = steps.getRange(state.address);
      const bool isTemporal = rules.kind == WalkKind::Tedge;
      const bool isFirst = state.previous == kNone;
      if (isTemporal && !isFirst) range.begin = network_.firstSuccessors[state.previous];
      if (range.size() == 0) return kNone;
      state.previous = isTemporal && isFirst ? range.begin + state.random.nextBelow(range.size())
                                             : drawStep(range, state.random);
      return steps.values[state.previous];
    });
  } else if (rules.returnParameter == 1 && rules.inOutParameter == 1) {
    interleaveWalks(walks, rows, drawUniformStep);
  } else {
    interleaveWalks(walks, rows, [&](State& state) {
      const u32 previous = std::exchange(state.previous, state.address);
      return previous == kNone ? drawUniformStep(state)
                               : drawSecondOrderStep(previous, state.address, state.random);
    });
  }
}

void Walker::forEachWalkRange(Task& task, const std::function<void(Range walks)>& body) const {
  const size_t blockSize = std::max<size_t>(32, (size_t{1} << 17) / options_.length);
  parallelForBlocks(task, walkCount(), blockSize, [&](size_t begin, size_t end) {
    body({static_cast<u32>(begin), static_cast<u32>(end)});
  });
}

}  // namespace tsgn
