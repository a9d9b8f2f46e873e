// Block lists, exposure and the links of campaigns.

#include "handle.h"
#include "investigate/campaign_links.h"
#include "investigate/exposure.h"
#include "job.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

Napi::Value createBlocklist(const Napi::CallbackInfo& info) {
  return wrap(info.Env(), std::make_shared<Blocklist>());
}

// info[1] has the addresses in one string, each followed by a newline: transferring a string from
// JavaScript costs more than interning it. info[2] has the listing id of each.
Napi::Value extendBlocklist(const Napi::CallbackInfo& info) {
  const auto blocklist = unwrap<Blocklist>(info[0]);
  const std::string text = readString(info[1]);
  std::string_view remaining = text;
  for (const u32 listingId : viewTypedArray<u32>(info[2])) {
    const size_t length = remaining.find('\n');
    require(length != std::string_view::npos, "listingIds must have one element per address.");
    blocklist->add(remaining.substr(0, length), listingId);
    remaining.remove_prefix(length + 1);
  }
  return {};
}

// Replaces the mutable handle by a const one, so that JavaScript cannot add while jobs read.
Napi::Value sealBlocklist(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const auto blocklist = unwrap<Blocklist>(info[0]);
  releaseHandle(env, getHandle(info[0]));
  return toObject(env, {{"handle", wrap<const Blocklist>(env, blocklist, blocklist->bytes())},
                        {"size", toNumber(env, blocklist->size())}});
}

Napi::Value findListingIds(const Napi::CallbackInfo& info) {
  const auto blocklist = unwrap<const Blocklist>(info[0]);
  std::string buffer;
  const auto findId = [&](Napi::Value address) {
    return blocklist->findListingId(canonicalizeAddress(readString(address), buffer));
  };
  return copyToArray<u32>(info.Env(), readList(info[1], findId));
}

Napi::Value toExposure(Napi::Env env, const AssetExposure& exposure) {
  const auto toCounterparty = [&](u32 index) {
    const ListedCounterparty& counterparty = exposure.counterparties[index];
    return toObject(env, {{"address", toString(env, counterparty.address)},
                          {"listingId", toNumber(env, counterparty.listingId)},
                          {"received", toNumber(env, counterparty.received)},
                          {"sent", toNumber(env, counterparty.sent)}});
  };
  return toObject(env,
                  {{"token", toString(env, exposure.token)},
                   {"totalReceived", toNumber(env, exposure.totalReceived)},
                   {"totalSent", toNumber(env, exposure.totalSent)},
                   {"counterparties", toList(env, exposure.counterparties.size(), toCounterparty)},
                   {"rows", copyToArray<u32>(env, exposure.rows)}});
}

// Converts only the accounts that are listed or exposed.
Napi::Value toScreenings(Napi::Env env, const std::shared_ptr<std::vector<Screening>>& screenings) {
  Napi::Array matches = Napi::Array::New(env);
  for (size_t index = 0; index < screenings->size(); ++index) {
    const Screening& screening = (*screenings)[index];
    if (screening.listingId == kNone && screening.exposures.empty()) continue;
    const auto getExposure = [&](u32 i) { return toExposure(env, screening.exposures[i]); };
    matches.Set(
        matches.Length(),
        toObject(env, {{"index", toNumber(env, index)},
                       {"listingId", toNumber(env, screening.listingId)},
                       {"exposures", toList(env, screening.exposures.size(), getExposure)}}));
  }
  return matches;
}

Napi::Value startScreenTargets(const Napi::CallbackInfo& info) {
  // A row costs one lookup at most for most accounts, so more rows run synchronously.
  constexpr size_t kRowsPerCostUnit = 16;
  const auto set = unwrap<const GraphSet>(info[1]);
  const auto screen = [set, targets = readList(info[2], readString), asset = readString(info[3]),
                       blocklist = unwrap<const Blocklist>(info[4])](Task& task) {
    return screenTargets(task, *set, targets, asset, *blocklist);
  };
  size_t rowCount = 0;
  for (const Graph& graph : set->graphs)
    rowCount += 1 + graph.size() + (graph.supplement == nullptr ? 0 : graph.supplement->size());
  return startJob(info, screen, toScreenings, rowCount / kRowsPerCostUnit);
}

// Starts a job that calls `find(graph, target, asset)` for each graph of info[1], with the targets
// info[2] and the asset info[3]. It returns a list of `convert(env, item)` for each graph.
template <class Find, class Convert>
Napi::Value findForEachTarget(const Napi::CallbackInfo& info, Find find, Convert convert) {
  const auto work = [find, set = unwrap<const GraphSet>(info[1]),
                     targets = readList(info[2], readString),
                     asset = readString(info[3])](Task& task) {
    require(targets.size() == set->graphs.size(), "targets must have one element per graph.");
    std::vector<decltype(find(Graph{}, asset, asset))> lists(targets.size());
    forEachGraph(task, *set, [&](size_t index, unsigned) {
      lists[index] = find(set->graphs[index], targets[index], asset);
    });
    return lists;
  };
  return startJob(info, work, [convert](Napi::Env env, const auto& lists) {
    return toList(env, lists->size(), [&](u32 index) {
      const auto& items = (*lists)[index];
      return toList(env, items.size(), [&](u32 i) { return convert(env, items[i]); });
    });
  });
}

Napi::Value startFindMainRecipients(const Napi::CallbackInfo& info) {
  return findForEachTarget(info, findMainRecipients, [](Napi::Env env, const MainRecipient& item) {
    return toObject(
        env, {{"token", toString(env, item.token)}, {"address", toString(env, item.address)}});
  });
}

Napi::Value startFindPayers(const Napi::CallbackInfo& info) {
  const auto find = [members = unwrap<const Blocklist>(info[4])](
                        const Graph& graph, std::string_view target, std::string_view asset) {
    return findPayers(graph, target, asset, *members);
  };
  return findForEachTarget(info, find, [](Napi::Env env, const Payers& payers) {
    return toObject(env, {{"token", toString(env, payers.token)},
                          {"members", toStrings(env, payers.members)},
                          {"otherCount", toNumber(env, payers.otherCount)}});
  });
}

}  // namespace

void defineLists(Napi::Object exports) {
  defineFunction(exports, "createBlocklist", createBlocklist);
  defineFunction(exports, "extendBlocklist", extendBlocklist);
  defineFunction(exports, "sealBlocklist", sealBlocklist);
  defineFunction(exports, "findListingIds", findListingIds);
  defineFunction(exports, "screenTargets", startScreenTargets);
  defineFunction(exports, "findMainRecipients", startFindMainRecipients);
  defineFunction(exports, "findPayers", startFindPayers);
}

}  // namespace tsgn::binding
