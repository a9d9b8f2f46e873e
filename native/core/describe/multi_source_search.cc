// Bit-parallel breadth-first search from 256 sources at a time (Then et al., "The More the
// Merrier", 2014). Source weights are applied by one popcount per bit plane.
// Preconditions: `neighbors` is symmetric, and `weights` and `totals` have one element per vertex.
// Cost: O(sources * edges) time at worst, and up to 256 times less when the frontiers coincide;
// O(vertices) memory per thread.

#include "describe/multi_source_search.h"

#include <array>
#include <bit>
#include <vector>

#include "runtime/simd.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

constexpr size_t kMaskWordCount = 4;
constexpr size_t kSourcesPerBatch = 64 * kMaskWordCount;

// A bitset with one bit per source of a batch.
struct alignas(32) SourceMask {
  std::array<u64, kMaskWordCount> words{};

  void set(size_t lane) { words[lane / 64] |= u64{1} << (lane % 64); }
  [[nodiscard]] TSGN_INLINE bool any() const {
    return (words[0] | words[1] | words[2] | words[3]) != 0;
  }
  TSGN_INLINE void unionWith(const SourceMask& other) {
    for (size_t i = 0; i < kMaskWordCount; ++i) words[i] |= other.words[i];
  }
  [[nodiscard]] TSGN_INLINE SourceMask subtract(const SourceMask& other) const {
    SourceMask difference;
    for (size_t i = 0; i < kMaskWordCount; ++i) difference.words[i] = words[i] & ~other.words[i];
    return difference;
  }
  [[nodiscard]] TSGN_INLINE u64 countIntersection(const SourceMask& mask) const {
    u64 count = 0;
    for (size_t i = 0; i < kMaskWordCount; ++i) count += std::popcount(words[i] & mask.words[i]);
    return count;
  }
};

// The sources whose weight has bit `bit` set. Sources are sorted by weight, so most batches have
// one plane.
struct WeightPlane {
  SourceMask sources;
  u32 bit;
};

std::vector<WeightPlane> buildWeightPlanes(span<const u32> sources, span<const u32> weights) {
  std::vector<WeightPlane> planes;
  for (u32 bit = 0; (u64{weights[sources.back()]} >> bit) != 0; ++bit) {
    WeightPlane plane{{}, bit};
    for (size_t lane = 0; lane < sources.size(); ++lane) {
      if (((weights[sources[lane]] >> bit) & 1) != 0) plane.sources.set(lane);
    }
    if (plane.sources.any()) planes.push_back(plane);
  }
  return planes;
}

// Per-thread search state. Frontiers are lists, so a level costs only the edges that it visits and
// a long path does not take cubic time.
class BatchSearch {
 public:
  std::vector<u64> totals;

  // Returns the step count. Stops, with incomplete totals, once that exceeds `maxStepCount`.
  TSGN_INLINE u64 searchBatch(const Task& task, const Groups<>& neighbors, span<const u32> sources,
                              span<const WeightPlane> planes, double maxStepCount) {
    totals.resize(neighbors.keyCount());
    states_.resize(neighbors.keyCount());
    frontier_.clear();
    for (size_t lane = 0; lane < sources.size(); ++lane) {
      states_[sources[lane]].visitedBy.set(lane);
      frontier_.push_back({states_[sources[lane]].visitedBy, sources[lane]});
    }
    visited_.assign(sources.begin(), sources.end());

    u64 stepCount = 0;
    for (u64 level = 1; !frontier_.empty() && static_cast<double>(stepCount) <= maxStepCount;
         ++level) {
      task.checkCancelled();
      stepCount += expandFrontier(neighbors);
      frontier_.clear();
      for (const u32 vertex : touched_) {
        State& state = states_[vertex];
        if (!state.visitedBy.any()) visited_.push_back(vertex);
        u64 weight = 0;
        for (const auto& [mask, bit] : planes)
          weight += state.reachedBy.countIntersection(mask) << bit;
        totals[vertex] += level * weight;
        frontier_.push_back({state.reachedBy, vertex});
        state.visitedBy.unionWith(state.reachedBy);
        state.reachedBy = {};
      }
    }
    for (const u32 vertex : visited_) states_[vertex].visitedBy = {};
    return stepCount;
  }

 private:
  struct State {
    SourceMask visitedBy;  // sources that reached the vertex at an earlier level
    SourceMask reachedBy;  // sources that first reach the vertex at the current level
  };
  struct FrontierEntry {
    SourceMask sources;
    u32 vertex;
  };

  TSGN_INLINE u64 expandFrontier(const Groups<>& neighbors) {
    u64 stepCount = 0;
    touched_.clear();
    for (const FrontierEntry& entry : frontier_) {
      stepCount += neighbors.getRange(entry.vertex).size();
      for (const u32 vertex : neighbors.getValues(entry.vertex)) {
        State& state = states_[vertex];
        const SourceMask newSources = entry.sources.subtract(state.visitedBy);
        if (!newSources.any()) continue;
        if (!state.reachedBy.any()) touched_.push_back(vertex);
        state.reachedBy.unionWith(newSources);
      }
    }
    return stepCount;
  }

  std::vector<State> states_;
  std::vector<FrontierEntry> frontier_;
  std::vector<u32> touched_;
  std::vector<u32> visited_;
};

}  // namespace

bool addWeightedDistances(Task& task, const Groups<>& neighbors, span<const u32> weights,
                          const SearchBudget& budget, span<u64> totals, Arena& arena) {
  span<u32> sources = arena.allocate<u32>(weights.size());
  size_t sourceCount = 0;
  for (u32 vertex = 0; vertex < weights.size(); ++vertex) {
    if (weights[vertex] > 0) sources[sourceCount++] = vertex;
  }
  sources = sources.first(sourceCount);
  std::ranges::sort(sources, {}, [&](u32 vertex) { return (u64{weights[vertex]} << 32) | vertex; });

  const auto searchBatch = [&](BatchSearch& search, size_t batch, double maxStepCount) {
    const auto batchSources =
        sources.subspan(batch * kSourcesPerBatch,
                        std::min(kSourcesPerBatch, sourceCount - (batch * kSourcesPerBatch)));
    const std::vector<WeightPlane> planes = buildWeightPlanes(batchSources, weights);
    u64 stepCount = 0;
    runVectorized([&]() TSGN_INLINE {
      stepCount = search.searchBatch(task, neighbors, batchSources, planes, maxStepCount);
    });
    return stepCount;
  };
  const auto maxStepsPerBatch = static_cast<double>(kSourcesPerBatch * neighbors.values.size());
  const size_t batchCount = (sourceCount + kSourcesPerBatch - 1) / kSourcesPerBatch;

  // One batch can take seconds, and batches are similar. So if three that are far apart each take
  // over twice their share of the limit, they are not completed and no pilot sample runs.
  constexpr size_t kProbeCount = 3;
  const double maxProbeSteps = 2 * budget.stepLimit / static_cast<double>(batchCount);
  if (batchCount >= 16 * kProbeCount && maxStepsPerBatch > maxProbeSteps) {
    std::atomic<bool> isAnyProbeComplete{false};
    parallelFor(task, kProbeCount, [&](size_t probe, unsigned) {
      BatchSearch search;
      const size_t batch = ((2 * probe) + 1) * batchCount / (2 * kProbeCount);
      if (!isAnyProbeComplete &&
          static_cast<double>(searchBatch(search, batch, maxProbeSteps)) <= maxProbeSteps) {
        isAnyProbeComplete = true;
      }
    });
    if (!isAnyProbeComplete) return false;
  }

  std::vector<BatchSearch> searches(task.threadCount());
  const auto completeBatch = [&](size_t batch, unsigned slot) {
    return searchBatch(searches[slot], batch, std::numeric_limits<double>::infinity());
  };
  if (!runBudgetedSearches(task, batchCount, maxStepsPerBatch, budget, completeBatch)) return false;
  for (const BatchSearch& search : searches) {
    for (size_t vertex = 0; vertex < search.totals.size(); ++vertex) {
      totals[vertex] += search.totals[vertex];
    }
  }
  return true;
}

}  // namespace tsgn
