#include "assessments.h"
#include "checked_trees.h"
#include "describe/evolution.h"
#include "describe/features.h"
#include "describe/flow.h"
#include "describe/weighted_eigenvalue.h"
#include "handle.h"
#include "job.h"
#include "monitor/peak_outputs.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

Napi::Value computeGraphFeatures(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const std::vector<Mapping> mappings = readList(info[2], readMapping);
  const DistanceBudget budget{readDouble(getField(info[3], "maxSearchSteps")),
                              readClampedU32(getField(info[3], "sampleNodes"))};
  return startJob(
      info, [=](Task& task) { return describeGraphs(task, *set, mappings, budget); },
      [](Napi::Env env, const auto& table) {
        return toObject(env, {{"values", moveToArray<double>(env, std::move(table->rows))},
                              {"overLimitMappings",
                               moveToArray<u32>(env, std::move(table->overLimitMappings))}});
      });
}

Napi::Value measureWeightedEigenvalues(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const Mapping mapping = readMapping(info[2]);
  return startJob(
      info, [=](Task& task) { return computeWeightedEigenvalues(task, *set, mapping); },
      convertBufferResult<double>);
}

// Starts a job that returns `measure(graph, index, scratch)` for each graph of argument 1.
template <class Measure>
Napi::Value measureEachGraph(const Napi::CallbackInfo& info, Measure measure) {
  const auto work = [=, set = unwrap<const GraphSet>(info[1])](Task& task) {
    Buffer<double> values(set->graphs.size());
    forEachGraphWithScratch(task, *set, [&](size_t index, Arena& scratch) {
      values[index] = measure(set->graphs[index], index, scratch);
    });
    return values;
  };
  return startJob(info, work, convertBufferResult<double>);
}

Napi::Value measureCentralRatios(const Napi::CallbackInfo& info) {
  const auto targets = std::make_shared<std::vector<std::string>>(readList(info[2], readString));
  require(targets->size() == unwrap<const GraphSet>(info[1])->graphs.size(),
          "targets must have one element per graph.");
  const bool isByAmount = readEnum<bool>(info[3], {"count", "amount"});
  return measureEachGraph(info, [=](const Graph& graph, size_t index, Arena&) {
    const CentralRatios ratios = computeCentralRatios(graph, findAddress(graph, (*targets)[index]));
    return isByAmount ? ratios.byAmount : ratios.byCount;
  });
}

Napi::Value measureSliceDensities(const Napi::CallbackInfo& info) {
  return measureEachGraph(
      info, [sliceCount = readClampedU32(info[2])](const Graph& graph, size_t, Arena& arena) {
        return computeSliceDensity(graph, sliceCount, arena);
      });
}

Napi::Value measureRepeatFractions(const Napi::CallbackInfo& info) {
  const u32 sliceCount = readClampedU32(info[2]);
  const u32 earlySliceCount = readClampedU32(info[3]);
  return measureEachGraph(info, [=](const Graph& graph, size_t, Arena& arena) {
    return computeRepeatFraction(graph, sliceCount, earlySliceCount, arena);
  });
}

Napi::Value listFeatureNames(const Napi::CallbackInfo& info) {
  return toStrings(info.Env(), getFeatureNames(readFeatureSet(info[0])));
}

// The cost is in transactions. The fixed cost of one feature row equals that of 30 transactions.
size_t estimateFlowCost(const GraphSet& set) {
  size_t cost = 0;
  for (const Graph& graph : set.graphs) cost += graph.size() + 30;
  return cost;
}

Napi::Value computeFlowFeatures(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const auto targets = readList(info[2], readString);
  return startJob(
      info, [=](Task& task) { return describeFlows(task, *set, targets); },
      convertBufferResult<double>, estimateFlowCost(*set));
}

Napi::Value assessTargets(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const auto targets = readList(info[2], readString);
  const FeatureSet featureSet = readFeatureSet(info[3]);
  return startJob(
      info, [=](Task& task) { return describeTargets(task, *set, targets, featureSet); },
      [](Napi::Env env, const auto& table) {
        return toObject(env, {{"values", moveToArray<double>(env, std::move(table->values))},
                              {"assessments", toAssessmentArray(env, table->assessments.view())}});
      },
      estimateFlowCost(*set));
}

Napi::Value computeViewFeatures(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  const auto targets = readList(info[2], readString);
  return startJob(
      info, [=](Task& task) { return describeTargetViews(task, *set, targets); },
      [bytes = set->bytes()](Napi::Env env, const auto& table) {
        const auto activities = std::make_shared<const Activities>(std::move(table->activities));
        return toObject(env, {{"values", moveToArray<double>(env, std::move(table->values))},
                              {"weights", moveToArray<double>(env, std::move(table->weights))},
                              {"firstRows", moveToArray<u32>(env, std::move(table->firstRows))},
                              {"histories", wrap(env, activities, bytes)}});
      });
}

Napi::Value startPeakOutputs(const Napi::CallbackInfo& info) {
  const auto trees = unwrap<const CheckedTrees>(info[1]);
  const auto all = unwrap<const Activities>(info[2]);
  const auto compute = [=, graphIndices = copyTypedArray<u32>(info[3])](Task& task) {
    std::vector<Activity> activities;
    activities.reserve(graphIndices.size());
    for (const u32 index : graphIndices) {
      require(index < all->byGraph.size(), "A graph index must be below the graph count.");
      activities.push_back(all->byGraph[index]);
    }
    const size_t width = getFeatureNames(FeatureSet::Account).size();
    return computePeakOutputs(task, trees->getWalker(width), activities);
  };
  return startJob(info, compute, convertBufferResult<double>);
}

// Returns six numbers for each counted event of the address in argument 2, as
// src/methods/flow/evidence.ts reads them.
Napi::Value getCountedEvents(const Napi::CallbackInfo& info) {
  // These follow the values of EventKind.
  enum : u8 { IncomingCall = 3, TokenIn, TokenOut, SolicitedToken, Failure };
  const Graph graph = readGraph(info);
  Arena arena;
  const Activity activity = buildActivity(graph, readString(info[2]), arena);
  const SelectedEvents selected = selectCountedEvents(readFeatureSet(info[3]), activity, arena);
  std::vector<double> fields;
  const auto append = [&](u32 index, u8 kind) {
    const Transfer& transfer = selected.transfers[index];
    const int flags = (isTopLevel(transfer) ? 0 : 1) | (transfer.isCreation ? 2 : 0) |
                      (transfer.callData == CallData::Present ? 4 : 0);
    fields.insert(fields.end(), {static_cast<double>(kind), static_cast<double>(flags),
                                 static_cast<double>(transfer.counterparty), transfer.amount,
                                 transfer.time, static_cast<double>(transfer.row)});
  };
  for (const Event& event : selected.history.events) append(event.row, static_cast<u8>(event.kind));
  for (const Event& event : selected.incomingCalls) append(event.row, IncomingCall);
  for (const Event& event : selected.tokens.received) append(event.row, TokenIn);
  for (const Event& event : selected.tokens.sent) append(event.row, TokenOut);
  for (const u32 index : selected.tokens.solicited) append(index, SolicitedToken);
  for (const u32 index : selected.failures) append(index, Failure);
  return copyToArray<double>(info.Env(), fields);
}

// Returns the rows that argument 2 identifies, as Transfer::row does.
Napi::Value getGraphRows(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const Graph graph = readGraph(info);
  const std::vector<u32> rowIds = copyTypedArray<u32>(info[2]);
  std::string buffer;
  return toList(env, rowIds.size(), [&](u32 index) {
    const bool isSupplemental = rowIds[index] >= kSupplementRowFlag;
    const Graph* const source = isSupplemental ? graph.supplement : &graph;
    const u32 row = rowIds[index] & ~kSupplementRowFlag;
    require(source != nullptr && row < source->size(), "A row must be below the row count.");
    const PackedDetails* const details = source->getDetails(row);
    // A monitor's rows may have only the digest of their token.
    const std::string_view defaultToken = source->getFacts(row).token == 0 ? "" : "unnamed token";
    const auto getText = [&](PackedDetails::Field field, std::string_view fallback = {}) {
      std::string_view text = details == nullptr ? "" : details->getText(field, buffer);
      if (text.empty()) text = fallback;
      return text.empty() ? env.Null() : toString(env, text);
    };
    return toObject(env, {{"from", toString(env, source->addresses[source->from[row]])},
                          {"to", toString(env, source->addresses[source->to[row]])},
                          {"amount", toNumber(env, source->amount[row])},
                          {"timestamp", toNumber(env, source->time[row])},
                          {"hash", getText(PackedDetails::Field::Hash)},
                          {"token", getText(PackedDetails::Field::Token, defaultToken)},
                          {"row", isSupplemental ? env.Null() : toNumber(env, row)}});
  });
}

}  // namespace

void defineDescribe(Napi::Object exports) {
  defineFunction(exports, "describeGraphs", computeGraphFeatures);
  defineFunction(exports, "computeWeightedEigenvalues", measureWeightedEigenvalues);
  defineFunction(exports, "computeCentralRatios", measureCentralRatios);
  defineFunction(exports, "computeSliceDensities", measureSliceDensities);
  defineFunction(exports, "computeRepeatFractions", measureRepeatFractions);
  defineFunction(exports, "getFeatureNames", listFeatureNames);
  defineFunction(exports, "describeFlows", computeFlowFeatures);
  defineFunction(exports, "assessTargets", assessTargets);
  defineFunction(exports, "describeTargetViews", computeViewFeatures);
  defineFunction(exports, "computePeakOutputs", startPeakOutputs);
  defineFunction(exports, "getCountedEvents", getCountedEvents);
  defineFunction(exports, "getGraphRows", getGraphRows);
}

}  // namespace tsgn::binding
