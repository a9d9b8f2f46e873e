// Replays histories as a monitor would see them grow, to calibrate its threshold.
// Preconditions: the transfers are in ascending time.
// Cost: O(n log n) time for an account of n rows, because the schedule is geometric.

#include "monitor/peak_outputs.h"

#include "describe/assessment.h"
#include "monitor/rescore_schedule.h"
#include "runtime/thread_pool.h"

namespace tsgn {

Buffer<double> computePeakOutputs(Task& task, const TreeWalker& trees,
                                  span<const Activity> activities) {
  Buffer<double> peaks(activities.size());
  std::vector<Arena> arenas(task.threadCount());
  parallelFor(task, activities.size(), [&](size_t index, unsigned slot) {
    Arena& arena = arenas[slot];
    const span<const Transfer> transfers = activities[index].transfers;
    double peak = -std::numeric_limits<double>::infinity();
    for (size_t oldCount = 0, newCount = 0; oldCount < transfers.size(); oldCount = newCount) {
      while (newCount < transfers.size() && transfers[newCount].time == transfers[oldCount].time)
        ++newCount;
      if (!isRescoreDue(oldCount, newCount)) continue;
      arena.reset();
      const Activity prefix{transfers.first(newCount), activities[index].counterpartyBound, {}};
      const span<double> values =
          arena.allocate<double>(getFeatureNames(FeatureSet::Account).size());
      if (assessActivity(task, FeatureSet::Account, prefix, arena, values).isScorable())
        peak = std::max(peak, trees.sumOutputs(values));
    }
    peaks[index] = peak;
  });
  return peaks;
}

}  // namespace tsgn
