// A chain is not thread-safe: JavaScript awaits each call on it before making the next.

#include "checked_trees.h"
#include "describe/flow.h"
#include "handle.h"
#include "job.h"
#include "monitor/chain.h"
#include "monitor/rescore_schedule.h"
#include "poisoning.h"
#include "read/duplicates.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

struct Monitor {
  [[nodiscard]] AlertRule getAlertRule() const {
    const FeatureSet featureSet = findFeatureSet(trees->getWidth());
    return {&trees->getWalker(getFeatureNames(featureSet).size()), threshold, featureSet,
            blocklist.get(), storesCitations};
  }

  Chain chain;
  std::shared_ptr<const CheckedTrees> trees;
  double threshold;
  std::shared_ptr<const Blocklist> blocklist;  // may be null
  bool storesCitations;
};

// Returns a function that wraps a chain, with the alert rule of `settings`, in a handle.
auto createMonitorFactory(Napi::Value settings) {
  const Napi::Value listHandle = getField(settings, "blocklist");
  return [blocklist = listHandle.IsUndefined() ? nullptr : unwrap<const Blocklist>(listHandle),
          trees = unwrap<const CheckedTrees>(getField(settings, "trees")),
          storesCitations = getField(settings, "storesCitations").ToBoolean().Value(),
          threshold = readDouble(getField(settings, "threshold"))](Napi::Env env, Chain& chain) {
    const size_t bytes = chain.bytes();
    return wrap(env,
                std::make_shared<Monitor>(
                    Monitor{std::move(chain), trees, threshold, blocklist, storesCitations}),
                bytes);
  };
}

// Also updates the size that the handle reports to the garbage collector.
std::shared_ptr<Monitor> unwrapMonitor(Napi::Value handle) {
  const auto monitor = unwrap<Monitor>(handle);
  setHandleBytes(handle.Env(), getHandle(handle), monitor->chain.bytes());
  return monitor;
}

ListedKinds readKinds(Napi::Value kinds) {
  return {getField(kinds, "hasInternal").ToBoolean(), getField(kinds, "hasTokens").ToBoolean()};
}

Napi::Value toSnapshot(Napi::Env env, const std::shared_ptr<Snapshot>& snapshot) {
  return toObject(
      env, {{"addresses", toStrings(env, snapshot->addresses)},
            {"isComplete", copyToArray<u8>(env, snapshot->isComplete)},
            {"graphs", toGraphs(env, std::make_shared<GraphSet>(std::move(snapshot->graphs)))},
            {"knowsFailures", Napi::Boolean::New(env, snapshot->hasStatus)}});
}

Napi::Value createChain(const Napi::CallbackInfo& info) {
  Chain chain(readU64(getField(info[0], "maxBytes")), info[1].ToBoolean(), info[2].ToBoolean());
  return createMonitorFactory(info[0])(info.Env(), chain);
}

Napi::Value addToWatchlist(const Napi::CallbackInfo& info) {
  const auto monitor = unwrapMonitor(info[0]);
  for (const std::string& address : readList(info[1], readString))
    monitor->chain.addToWatchlist(address);
  return {};
}

Napi::Value allowAccounts(const Napi::CallbackInfo& info) {
  const auto monitor = unwrapMonitor(info[0]);
  for (const std::string& address : readList(info[1], readString))
    monitor->chain.allowAccount(address);
  return {};
}

Napi::Value loadChain(const Napi::CallbackInfo& info) {
  const auto load = [path = readPath(info[2]), begin = readU64(info[3]), end = readU64(info[4]),
                     maxBytes = readU64(getField(info[1], "maxBytes")),
                     version = readClampedU32(info[5])](Task& task) {
    return Chain::load(task, path, begin, end, maxBytes, version);
  };
  return startJob(info, load,
                  [wrapMonitor = createMonitorFactory(info[1])](Napi::Env env, const auto& chain) {
                    return wrapMonitor(env, *chain);
                  });
}

Napi::Value saveChain(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [monitor = unwrapMonitor(info[1]), path = readPath(info[2])](Task& task) -> ResultConverter {
        monitor->chain.appendTo(task, path);
        return convertVoidResult;
      });
}

// Resolves to only the number of scored accounts if there are no events, as in most
// blocks.
Napi::Value pushBlock(const Napi::CallbackInfo& info) {
  const auto monitor = unwrapMonitor(info[1]);
  const auto rows = unwrap<Ledger>(info[2]);
  const BlockHeader header{readU64(info[3]), readDouble(info[4]), readString(info[5])};
  const auto push = [=, parentHash = readString(info[6]), kinds = readKinds(info[7])](Task& task) {
    if (rows->countAllRows() > 1) dropDuplicates(task, *rows);
    return monitor->chain.push(task, monitor->getAlertRule(), header, parentHash, *rows, kinds);
  };
  const auto convert = [](Napi::Env env, const std::shared_ptr<BlockResult>& result) {
    const Napi::Value scoredCount = toNumber(env, result->scoredCount);
    if (!result->hasEvents()) return scoredCount;
    const auto toOptionalSnapshot = [&](Snapshot& snapshot) {
      return snapshot.addresses.empty() ? env.Undefined() : toSnapshot(env, {result, &snapshot});
    };
    const std::optional<u64> replacedNumber = result->firstReplacedNumber;
    return toObject(env,
                    {{"scoredCount", scoredCount},
                     {"replacedFrom", replacedNumber ? toNumber(env, *replacedNumber) : env.Null()},
                     {"retracted", toStrings(env, result->retracted)},
                     {"alerted", toOptionalSnapshot(result->alerted)},
                     {"exposed", toOptionalSnapshot(result->exposed)},
                     {"victims", toStrings(env, result->attempts.victims)},
                     {"attempts", toPoisoningRecords(env, result->attempts.records)}});
  };
  return startJob(info, push, convert, monitor->chain.estimatePushCost(header, *rows));
}

Napi::Value undoBlocks(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [monitor = unwrapMonitor(info[1]), number = readU64(info[2])](Task&) {
        return monitor->chain.undoBlocksFrom(number);
      },
      [](Napi::Env env, const auto& retracted) { return toStrings(env, *retracted); });
}

Napi::Value backfillAccount(const Napi::CallbackInfo& info) {
  const auto backfill = [monitor = unwrapMonitor(info[1]), address = readString(info[2]),
                         rows = unwrap<const Ledger>(info[3]),
                         kinds = readKinds(info[4])](Task& task) {
    return monitor->chain.backfill(task, monitor->getAlertRule(), address, *rows, kinds);
  };
  return startJob(info, backfill, toSnapshot);
}

Napi::Value snapshotAccounts(const Napi::CallbackInfo& info) {
  const auto createSnapshot = [monitor = unwrapMonitor(info[1]),
                               addresses = readList(info[2], readString)](Task& task) {
    return monitor->chain.createSnapshot(task, addresses);
  };
  return startJob(info, createSnapshot, toSnapshot);
}

// Returns the addresses of the accounts with ids in [info[1], info[2]) that have rows.
Napi::Value listTrackedAccounts(const Napi::CallbackInfo& info) {
  const auto monitor = unwrapMonitor(info[0]);
  const Accounts& accounts = monitor->chain.accounts();
  std::vector<std::string> addresses;
  for (u32 id = readClampedU32(info[1]), end = readClampedU32(info[2]);
       id < std::min(end, accounts.idBound()); ++id) {
    if (!accounts[id].transfers.empty()) addresses.push_back(accounts[id].address);
  }
  return toStrings(info.Env(), addresses);
}

Napi::Value recordMissingStatus(const Napi::CallbackInfo& info) {
  unwrapMonitor(info[0])->chain.recordMissingStatus();
  return {};
}

Napi::Value getChainStatus(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto monitor = unwrapMonitor(info[0]);
  const Chain& chain = monitor->chain;
  const BlockHeader* const head = chain.head();
  return toObject(env, {{"head", head == nullptr ? env.Undefined() : toNumber(env, head->number)},
                        {"accounts", toNumber(env, chain.accounts().trackedCount())},
                        {"bytes", toNumber(env, chain.bytes())},
                        {"idBound", toNumber(env, chain.accounts().idBound())}});
}

}  // namespace

void defineMonitor(Napi::Object exports) {
  defineFunction(exports, "createChain", createChain);
  defineFunction(exports, "addToWatchlist", addToWatchlist);
  defineFunction(exports, "allowAccounts", allowAccounts);
  defineFunction(exports, "loadChain", loadChain);
  defineFunction(exports, "saveChain", saveChain);
  defineFunction(exports, "pushBlock", pushBlock);
  defineFunction(exports, "undoBlocks", undoBlocks);
  defineFunction(exports, "backfillAccount", backfillAccount);
  defineFunction(exports, "snapshotAccounts", snapshotAccounts);
  defineFunction(exports, "listTrackedAccounts", listTrackedAccounts);
  defineFunction(exports, "recordMissingStatus", recordMissingStatus);
  defineFunction(exports, "getChainStatus", getChainStatus);
}

}  // namespace tsgn::binding
