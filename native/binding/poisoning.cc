#include "poisoning.h"

#include "handle.h"
#include "job.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

size_t countRowsWithSupplements(const GraphSet& set) {
  size_t rowCount = 0;
  for (const Graph& graph : set.graphs)
    rowCount += graph.size() + (graph.supplement == nullptr ? 0 : graph.supplement->size());
  return rowCount;
}

Napi::Value findGraphPoisoning(const Napi::CallbackInfo& info) {
  // A row takes a tenth of the time that it takes in other jobs, so more of them run synchronously.
  constexpr size_t kRowsPerTransaction = 8;
  const auto set = unwrap<const GraphSet>(info[1]);
  return startJob(
      info,
      [set, targets = readList(info[2], readString), token = readString(info[3])](Task& task) {
        return findPoisoning(task, *set, targets, token);
      },
      [](Napi::Env env, const auto& records) { return toPoisoningRecords(env, *records); },
      countRowsWithSupplements(*set) / kRowsPerTransaction);
}

Napi::Value indexRecipients(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  return startJob(
      info,
      [set, sender = readString(info[2]), token = readString(info[3])](Task&) {
        return RecipientIndex(set, sender, token);
      },
      [](Napi::Env env, const std::shared_ptr<RecipientIndex>& index) {
        return wrap<const RecipientIndex>(env, index, index->bytes());
      },
      countRowsWithSupplements(*set));
}

Napi::Value checkRecipient(const Napi::CallbackInfo& info) {
  constexpr std::array kStatusNames{"new", "known", "lookalike", "poisoned"};
  const Napi::Env env = info.Env();
  const auto index = unwrap<const RecipientIndex>(info[0]);
  const RecipientMatch result = index->checkRecipient(readString(info[1]));
  return toObject(
      env, {{"status", toString(env, kStatusNames[static_cast<size_t>(result.status)])},
            {"genuine", result.genuine == kNone ? env.Null()
                                                : toString(env, index->getAddress(result.genuine))},
            {"prefixLength", toNumber(env, result.match.prefixLength)},
            {"suffixLength", toNumber(env, result.match.suffixLength)}});
}

}  // namespace

Napi::Value toPoisoningRecords(Napi::Env env, span<const PoisoningRecord> records) {
  constexpr std::array kKindNames{"dust", "zero-value", "fake-token", "payment"};
  return toList(env, records.size(), [&](u32 index) {
    const PoisoningRecord& record = records[index];
    return toObject(env, {{"account", toNumber(env, record.account)},
                          {"lookalike", toString(env, record.lookalikeAddress)},
                          {"genuine", toString(env, record.genuineAddress)},
                          {"kind", toString(env, kKindNames[static_cast<size_t>(record.kind)])},
                          {"hash", record.hash.empty() ? env.Null() : toString(env, record.hash)},
                          {"timestamp", toNumber(env, record.time)},
                          {"token", record.isToken ? toString(env, record.token) : env.Null()},
                          {"amount", toNumber(env, record.amount)},
                          {"prefixLength", toNumber(env, record.match.prefixLength)},
                          {"suffixLength", toNumber(env, record.match.suffixLength)},
                          {"isGenuineVerified", Napi::Boolean::New(env, record.isVerified)}});
  });
}

void definePoisoning(Napi::Object exports) {
  defineFunction(exports, "findPoisoning", findGraphPoisoning);
  defineFunction(exports, "indexRecipients", indexRecipients);
  defineFunction(exports, "checkRecipient", checkRecipient);
}

}  // namespace tsgn::binding
