#include "handle.h"
#include "job.h"
#include "map/graph_arrays.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

Napi::Value toArrays(Napi::Env env, GraphArrays& arrays, WeightType weightType) {
  Napi::Value weight = env.Undefined();
  if (weightType == WeightType::Float32)
    weight = moveToArray<float>(env, std::move(arrays.weight32));
  if (weightType == WeightType::Float64)
    weight = moveToArray<double>(env, std::move(arrays.weight64));
  return toObject(env, {{"nodeOffsets", moveToArray<u32>(env, std::move(arrays.nodeOffsets))},
                        {"from", moveToArray<u32>(env, std::move(arrays.from))},
                        {"to", moveToArray<u32>(env, std::move(arrays.to))},
                        {"amount", moveToArray<double>(env, std::move(arrays.amount))},
                        {"timestamp", moveToArray<double>(env, std::move(arrays.time))},
                        {"transaction", moveToArray<u32>(env, std::move(arrays.row))},
                        {"edgeOffsets", moveToArray<u32>(env, std::move(arrays.edgeOffsets))},
                        {"target", moveToArray<u32>(env, std::move(arrays.target))},
                        {"weight", weight},
                        {"slice", moveToArray<u32>(env, std::move(arrays.slice))}});
}

TextColumns readTextColumns(Napi::Value value) {
  if (value.IsUndefined()) return {};
  const Napi::Value asset = getField(value, "asset");
  return {readList(getField(value, "names"), readString),
          asset.IsUndefined() ? std::nullopt : std::optional(readString(asset))};
}

Mapping readShape(Napi::Value value) {
  const std::string variant = readString(getField(value, "variant"));
  if (variant == "transfers") return {.variant = Variant::Transfers};
  if (variant != "teg") return readMapping(value);
  const Napi::Value seconds = getField(value, "sliceSeconds");
  if (seconds.IsUndefined()) return {.variant = Variant::Teg, .slicing = readSlicing(value)};
  return {.variant = Variant::Teg,
          .slicing = {.maxLinks = readClampedU32(getField(value, "maxLinks")),
                      .seconds = readDouble(seconds)}};
}

// Returns a function that plans the graphs in argument 1 with the shape in argument 2 and the
// weight in argument 3. A `teg` shape also lists the targets.
auto createPlanner(const Napi::CallbackInfo& info) {
  const auto weight = readEnum<Weight>(info[3], {"log10", "log1p", "mean", "minimum", "none"});
  const Mapping mapping = readShape(info[2]);
  const bool isSliced = mapping.variant == Variant::Teg;
  const TextColumns textColumns = hasTransferLinks(mapping.variant)
                                      ? readTextColumns(getField(info[2], "textColumns"))
                                      : TextColumns();
  const auto targets =
      isSliced ? readList(getField(info[2], "targets"), readString) : std::vector<std::string>();
  return [=, set = unwrap<const GraphSet>(info[1])](Task& task) {
    Plan plan =
        planGraphs(task, isSliced ? moveTargetsFirst(task, *set, targets) : set, mapping, weight);
    plan.textColumns = textColumns;
    return plan;
  };
}

Napi::Value createPlan(const Napi::CallbackInfo& info) {
  return startJob(info, createPlanner(info), [](Napi::Env env, const auto& result) {
    return toObject(env, {{"handle", wrap<const Plan>(env, result)},
                          {"edgeCount", toNumber(env, result->edgeCount)},
                          {"textBytes", toNumber(env, result->estimateTextBytes())}});
  });
}

Napi::Value getPlanSizes(const Napi::CallbackInfo& info) {
  const auto plan = unwrap<const Plan>(info[0]);
  std::vector<double> nodeCounts;
  std::vector<double> edgeCounts;
  for (const PlannedGraph& graph : plan->graphs) {
    nodeCounts.push_back(graph.index.nodeCount);
    edgeCounts.push_back(static_cast<double>(graph.edgeCount()));
  }
  return toObject(info.Env(), {{"nodes", copyToArray<double>(info.Env(), nodeCounts)},
                               {"edges", copyToArray<double>(info.Env(), edgeCounts)}});
}

// Plans and builds the graphs in one job. If the edge count exceeds `maxEdges` (argument 4), the
// result is the edge count instead of the arrays.
Napi::Value buildGraphs(const Napi::CallbackInfo& info) {
  return startJob(info,
                  [planner = createPlanner(info),
                   maxEdges = readDouble(info[4])](Task& task) -> ResultConverter {
                    const Plan plan = planner(task);
                    if (static_cast<double>(plan.edgeCount) > maxEdges) {
                      return [edgeCount = plan.edgeCount](Napi::Env env) {
                        return toNumber(env, edgeCount);
                      };
                    }
                    const auto arrays = std::make_shared<GraphArrays>(buildGraphArrays(task, plan));
                    return [arrays, weightType = plan.weightType](Napi::Env env) {
                      return toArrays(env, *arrays, weightType);
                    };
                  });
}

// Returns the cells of the graph rows in argument 2, for each of the text columns in argument 3.
Napi::Value getGraphTexts(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const Graph graph = readGraph(info);
  const std::vector<u32> rows = copyTypedArray<u32>(info[2]);
  const TextColumns columns = readTextColumns(info[3]);
  require(std::ranges::all_of(rows, [&](u32 row) { return row < graph.size(); }),
          "Each of rows must be less than the graph's row count.");
  std::string buffer;
  return toList(env, columns.size(), [&](u32 column) {
    return toList(env, rows.size(), [&](u32 index) {
      const std::string_view text = columns.getText(graph, rows[index], column, buffer);
      return text.empty() ? env.Null() : toString(env, text);
    });
  });
}

}  // namespace

Mapping readMapping(Napi::Value value) {
  return {readEnum<Variant>(getField(value, "variant"),
                            {"tn", "tsgn", "directed", "temporal", "multiple"}),
          readDouble(getField(value, "maxGapSeconds")), readDouble(getField(value, "gapQuantile")),
          getField(value, "linkEqualTimes").ToBoolean()};
}

Slicing readSlicing(Napi::Value value) {
  return {readClampedU32(getField(value, "slices")), readClampedU32(getField(value, "maxLinks"))};
}

void defineMap(Napi::Object exports) {
  defineFunction(exports, "planGraphs", createPlan);
  defineFunction(exports, "getPlanSizes", getPlanSizes);
  defineFunction(exports, "buildGraphs", buildGraphs);
  defineFunction(exports, "getGraphTexts", getGraphTexts);
}

}  // namespace tsgn::binding
