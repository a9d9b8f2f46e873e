#include "handle.h"
#include "investigate/blocklist.h"
#include "investigate/trace_ledger.h"
#include "job.h"
#include "stages.h"
#include "tables.h"
#include "write/trace_tables.h"

namespace tsgn::binding {
namespace {

std::shared_ptr<const TraceOptions> readTraceOptions(Napi::Value value) {
  const auto options = std::make_shared<TraceOptions>();
  options->sources = readList(getField(value, "sources"), readString);
  options->direction =
      readEnum<TraceDirection>(getField(value, "direction"), {"forward", "backward"});
  options->maxHops = readClampedU32(getField(value, "maxHops"));
  options->minAmount = readDouble(getField(value, "minAmount"));
  for (const std::string& address : readList(getField(value, "stops"), readString))
    options->stops.internText(address);
  options->startTime = readDouble(getField(value, "start"));
  options->since = readDouble(getField(value, "since"));
  options->until = readDouble(getField(value, "until"));
  if (const Napi::Value handle = getField(value, "blocklist"); !handle.IsUndefined()) {
    options->isListed = [blocklist = unwrap<const Blocklist>(handle)](std::string_view address) {
      return blocklist->contains(address);
    };
  }
  options->logsTransfers = getField(value, "logsTransfers").ToBoolean();
  if (const Napi::Value path = getField(value, "logPath"); !path.IsUndefined())
    options->logPath = readPath(path);
  return options;
}

Napi::Value toNativeTrace(Napi::Env env, const std::shared_ptr<Trace>& trace) {
  const Napi::Value listedAddresses = toList(env, trace->listedRows.size(), [&](u32 index) {
    return toString(env, trace->addresses[trace->rows[trace->listedRows[index]]].text);
  });
  return toObject(env, {{"handle", wrap<const Trace>(env, trace, trace->bytes())},
                        {"transferCount", toNumber(env, trace->transferCount)},
                        {"duplicateCount", toNumber(env, trace->duplicateCount)},
                        {"sent", toNumber(env, trace->sent)},
                        {"cutOff", toNumber(env, trace->cutOff)},
                        {"reachedCount", toNumber(env, trace->reachedCount)},
                        {"openEndedCount", toNumber(env, trace->openEndedCount)},
                        {"openEndedAmount", toNumber(env, trace->openEndedAmount)},
                        {"listedAmount", toNumber(env, trace->listedAmount)},
                        {"listedAddresses", listedAddresses},
                        {"listedRows", copyToArray<u32>(env, trace->listedRows)},
                        {"missingSources", toStrings(env, trace->missingSources)}});
}

Napi::Value startTraceLedger(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<const Ledger>(info[1]);
  const auto trace = [=, options = readTraceOptions(info[2]), maxBytes = readDouble(info[3])](
                         Task& task) { return traceLedger(task, *ledger, *options, maxBytes); };
  return startJob(info, trace, toNativeTrace, ledger->size());
}

Napi::Value startTraceSpill(const Napi::CallbackInfo& info) {
  const auto trace = [path = readPath(info[1]), options = readTraceOptions(info[2]),
                      maxBytes = readDouble(info[3]),
                      partitionBytes = static_cast<double>(readU64(info[4]))](Task& task) {
    return traceSpill(task, path, *options, maxBytes, partitionBytes);
  };
  return startJob(info, trace, toNativeTrace);
}

Napi::Value createTraceTables(const Napi::CallbackInfo& info) {
  const auto trace = unwrap<const Trace>(info[0]);
  std::shared_ptr<const TraceListings> listings;
  if (!info[1].IsUndefined()) {
    listings = std::make_shared<const TraceListings>(
        TraceListings{readNullableStrings(getField(info[1], "lists")),
                      readNullableStrings(getField(info[1], "categories"))});
  }
  const Napi::Env env = info.Env();
  return toObject(env,
                  {{"addresses", toNativeTable(env, createTracedAddressTable(trace, listings))},
                   {"transfers", toNativeTable(env, createCarryingTransferTable(trace))},
                   {"links", toNativeTable(env, createTraceLinkTable(trace))}});
}

}  // namespace

void defineTrace(Napi::Object exports) {
  defineFunction(exports, "traceLedger", startTraceLedger);
  defineFunction(exports, "traceSpill", startTraceSpill);
  defineFunction(exports, "createTraceTables", createTraceTables);
}

}  // namespace tsgn::binding
