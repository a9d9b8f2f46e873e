#pragma once

#include <napi.h>

#include "extract/graph_set.h"
#include "map/variant.h"
#include "read/row_span.h"

// Each stage adds its functions to the addon's exports. src/runtime/addon/ declares their types.
namespace tsgn::binding {

void defineTasks(Napi::Object exports);
void defineLifetimes(Napi::Object exports);
void defineFiles(Napi::Object exports);
void defineDatabase(Napi::Object exports);
void defineScan(Napi::Object exports);
void defineSpill(Napi::Object exports);
void defineLedger(Napi::Object exports);
void defineExtract(Napi::Object exports);
void defineMap(Napi::Object exports);
void defineDescribe(Napi::Object exports);
void defineLists(Napi::Object exports);
void defineEmbed(Napi::Object exports);
void defineEstimators(Napi::Object exports);
void defineMonitor(Napi::Object exports);
void defineNeural(Napi::Object exports);
void defineNetworks(Napi::Object exports);
void defineWrite(Napi::Object exports);
void defineTables(Napi::Object exports);
void defineTableRows(Napi::Object exports);
void defineTrace(Napi::Object exports);

Mapping readMapping(Napi::Value value);
Slicing readSlicing(Napi::Value value);
Napi::Value toRowSpan(Napi::Env env, const RowSpan& rowSpan);
Napi::Value toGraphs(Napi::Env env, const std::shared_ptr<const GraphSet>& set);
// Returns the graph at index info[1] of the graph set info[0]. The view is valid while the caller
// holds the handle, which covers a synchronous call.
Graph readGraph(const Napi::CallbackInfo& info);

}  // namespace tsgn::binding
