// Feature tables for a flow model: assesses the target of each graph, or each of its training
// views. Graphs run in parallel.
// Preconditions: `targets` has one element per graph.
// Cost: that of assessActivity for each row of the table.

#include "describe/activity_table.h"

#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

struct ViewWorkspace {
  Arena viewStorage, scratch, rowStorage;
};

struct ViewRows {
  span<double> values;
  span<ViewWeight> weights;
};

ViewRows describeViewRows(const Task& task, const Activity& activity, ViewWorkspace& workspace) {
  const size_t width = getFeatureNames(FeatureSet::Account).size();
  workspace.viewStorage.reset();
  const span<const ActivityView> views = createActivityViews(activity, workspace.viewStorage);
  const span<double> values = workspace.rowStorage.allocate<double>(views.size() * width);
  const span<ViewWeight> weights = workspace.rowStorage.allocate<ViewWeight>(views.size());
  size_t rowCount = 0;
  for (const ActivityView& view : views) {
    workspace.scratch.reset();
    const Assessment assessment =
        assessActivity(task, FeatureSet::Account, view.activity, workspace.scratch,
                       values.subspan(rowCount * width, width));
    const bool hasEnoughEvents = assessment.eventCount >= kMinScoredEventCount;
    if (hasEnoughEvents || rowCount < kCalibrationViewCount)
      weights[rowCount++] = hasEnoughEvents ? view.weight : ViewWeight{};
  }
  return {values.first(rowCount * width), weights.first(rowCount)};
}

}  // namespace

ActivityTable describeTargets(Task& task, const GraphSet& set, span<const std::string> targets,
                              FeatureSet featureSet) {
  require(targets.size() == set.graphs.size(), "targets must have one element per graph.");
  const size_t width = getFeatureNames(featureSet).size();
  ActivityTable table{Buffer<double>(targets.size() * width), Buffer<Assessment>(targets.size())};
  forEachGraphWithScratch(task, set, [&](size_t index, Arena& arena) {
    const Activity activity = buildActivity(set.graphs[index], targets[index], arena);
    table.assessments[index] =
        assessActivity(task, featureSet, activity, arena, table.values.view(index * width, width));
  });
  return table;
}

// An account's row count is known only after its views are described, so the rows are computed per
// graph and concatenated afterwards.
ViewTable describeTargetViews(Task& task, const GraphSet& set, span<const std::string> targets) {
  require(targets.size() == set.graphs.size(), "targets must have one element per graph.");
  const size_t graphCount = targets.size();
  std::vector<ViewWorkspace> workspaces(task.threadCount());
  std::vector<ViewRows> rowsByGraph(graphCount);
  Activities activities{std::vector<Activity>(graphCount), std::vector<Arena>(task.threadCount())};
  forEachGraph(task, set, [&](size_t index, unsigned slot) {
    activities.byGraph[index] =
        buildActivity(set.graphs[index], targets[index], activities.storage[slot]);
    rowsByGraph[index] = describeViewRows(task, activities.byGraph[index], workspaces[slot]);
  });

  Buffer<u32> firstRows(graphCount + 1);
  firstRows[0] = 0;
  for (size_t index = 0; index < graphCount; ++index)
    firstRows[index + 1] = firstRows[index] + rowsByGraph[index].weights.size();
  const size_t width = getFeatureNames(FeatureSet::Account).size();
  ViewTable table{Buffer<double>(firstRows[graphCount] * width),
                  Buffer<ViewWeight>(firstRows[graphCount]), std::move(firstRows),
                  std::move(activities)};
  parallelFor(task, graphCount, [&](size_t index, unsigned) {
    const size_t row = table.firstRows[index];
    std::ranges::copy(rowsByGraph[index].values, table.values.data() + (row * width));
    std::ranges::copy(rowsByGraph[index].weights, table.weights.data() + row);
  });
  return table;
}

}  // namespace tsgn
