#include "read/spill.h"

#include "extract/spilled_neighborhoods.h"
#include "handle.h"
#include "job.h"
#include "neighborhood_options.h"
#include "read/spill_summary.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

// Appends the ledger to a spill file, and releases its handle.
Napi::Value startSpillLedger(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<Ledger>(info[1]);
  releaseHandle(info.Env(), getHandle(info[1]));
  return startJob(info, [ledger, path = readPath(info[2])](Task& task) -> ResultConverter {
    spillLedger(task, *ledger, path);
    return convertVoidResult;
  });
}

Napi::Value startExportSpill(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [path = readPath(info[1]), textPath = readPath(info[2])](Task& task) -> ResultConverter {
        exportSpilledRows(task, path, textPath);
        return convertVoidResult;
      });
}

// Limits the partition size to a range in which the file count and the sketch's size are bounded.
double readPartitionBytes(Napi::Value value) {
  constexpr double kMaxPartitionBytes = 512e6;
  return std::clamp(static_cast<double>(readU64(value)), kMinPartitionBytes, kMaxPartitionBytes);
}

Napi::Value startSummarizeSpill(const Napi::CallbackInfo& info) {
  const auto summarize = [path = readPath(info[1]), bytes = readPartitionBytes(info[2])](
                             Task& task) { return summarizeSpill(task, path, bytes); };
  return startJob(info, summarize, [](Napi::Env env, const auto& summary) {
    return toObject(env, {{"transactions", toNumber(env, summary->transactionCount)},
                          {"addresses", toNumber(env, summary->addressCount)},
                          {"duplicates", toNumber(env, summary->duplicateCount)},
                          {"totalAmount", toNumber(env, summary->totalAmount)},
                          {"firstTimestamp", toNumber(env, summary->firstTime)},
                          {"lastTimestamp", toNumber(env, summary->lastTime)}});
  });
}

// Returns the index of each range's first target, or its least address if there is no list.
Napi::Value toRangeStarts(Napi::Env env, const TargetRanges& targets) {
  return toList(env, targets.size(), [&](u32 range) {
    return targets.hasList() ? toNumber(env, targets.getFirstPosition(range))
                             : toString(env, targets.getFirstAddress(range));
  });
}

Napi::Value startPartitionSpill(const Napi::CallbackInfo& info) {
  const auto addresses =
      info[3].IsUndefined() ? std::nullopt : std::optional(readList(info[3], readString));
  const auto partition = [=, path = readPath(info[1]), bytes = readPartitionBytes(info[2]),
                          options = readNeighborhoodOptions(info[4])](Task& task) {
    return SpilledNeighborhoods(task, path, TargetRanges(addresses), options, bytes);
  };
  return startJob(info, partition, [](Napi::Env env, const auto& partitions) {
    return toObject(env, {{"handle", wrap<const SpilledNeighborhoods>(env, partitions)},
                          {"rangeStarts", toRangeStarts(env, partitions->getTargets())}});
  });
}

Napi::Value startLoadRange(const Napi::CallbackInfo& info) {
  const bool countsSupplement = info[5].ToBoolean();
  const double maxBytes = readDouble(info[4]);
  const auto load = [=, partitions = unwrap<const SpilledNeighborhoods>(info[1]),
                     range = readClampedU32(info[2]), limit = readClampedU32(info[3])](Task& task) {
    return partitions->loadRange(task, range, limit, maxBytes, countsSupplement);
  };
  return startJob(info, load, [](Napi::Env env, const auto& loaded) {
    const std::optional<OversizedTarget>& target = loaded->oversized;
    const Napi::Value oversized =
        target
            ? toObject(env, {{"address", toString(env, target->address)},
                             {"degree", toNumber(env, target->degree)},
                             {"transactionCount", toNumber(env, target->transactionCount)},
                             {"maxTransactionCount", toNumber(env, target->maxTransactionCount)}})
            : env.Undefined();
    return toObject(env, {{"ledger", wrap(env, loaded->ledger)}, {"oversized", oversized}});
  });
}

}  // namespace

void defineSpill(Napi::Object exports) {
  defineFunction(exports, "spillLedger", startSpillLedger);
  defineFunction(exports, "exportSpill", startExportSpill);
  defineFunction(exports, "summarizeSpill", startSummarizeSpill);
  defineFunction(exports, "partitionSpill", startPartitionSpill);
  defineFunction(exports, "loadSpilledRange", startLoadRange);
}

}  // namespace tsgn::binding
