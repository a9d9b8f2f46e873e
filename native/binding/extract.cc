#include <cmath>

#include "describe/activity.h"
#include "extract/assemble.h"
#include "extract/extend.h"
#include "extract/merge_graphs.h"
#include "extract/neighborhoods.h"
#include "handle.h"
#include "job.h"
#include "neighborhood_options.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

constexpr std::array<std::string_view, 4> kTransferKindNames = {"unknown", "transaction",
                                                                "internal", "token"};

Napi::Value extractLedgerGraph(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<const Ledger>(info[1]);
  return startJob(
      info, [=](Task& task) { return extractFullLedger(task, *ledger); }, toGraphs,
      ledger->countAllRows());
}

Napi::Value extractFileGraphs(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<const Ledger>(info[1]);
  const u32 fileCount = readClampedU32(info[2]);
  return startJob(
      info, [=](Task& task) { return extractFiles(task, *ledger, fileCount); }, toGraphs,
      ledger->countAllRows() + fileCount);
}

AccountFilter readAccountFilter(Napi::Value value) {
  AccountFilter filter{readClampedU32(getField(value, "minTransactions")),
                       readClampedU32(getField(value, "maxTransactions"))};
  if (const Napi::Value first = getField(value, "firstAddress"); !first.IsUndefined())
    filter.firstAddress = readString(first);
  if (const Napi::Value end = getField(value, "endAddress"); !end.IsUndefined())
    filter.endAddress = readString(end);
  return filter;
}

// Argument 2 selects the targets: an array of addresses, or an AccountFilter.
Napi::Value indexNeighborhoods(const Napi::CallbackInfo& info) {
  const auto ledger = unwrap<const Ledger>(info[1]);
  const bool hasAddressList = info[2].IsArray();
  auto addresses = hasAddressList ? readList(info[2], readString) : std::vector<std::string>();
  const size_t estimatedCost = ledger->countAllRows() + addresses.size();
  const AccountFilter filter = hasAddressList ? AccountFilter{} : readAccountFilter(info[2]);
  const NeighborhoodOptions options = readNeighborhoodOptions(info[3]);
  auto buildIndex = [=, addresses = std::move(addresses)](Task& task) {
    if (hasAddressList) return Neighborhoods(task, ledger, addresses, options);
    return Neighborhoods(task, ledger, listAccounts(task, *ledger, filter), options);
  };
  // As for the ledger, the caller releases the handle, and no size is reported.
  const auto toIndexObject = [](Napi::Env env, const auto& result) {
    return toObject(env, {{"handle", wrap<const Neighborhoods>(env, result)},
                          {"size", toNumber(env, result->size())}});
  };
  return startJob(info, std::move(buildIndex), toIndexObject, estimatedCost);
}

// Returns the addresses as concatenated bytes with their end offsets. A job reads them, because
// each is a cache miss.
Napi::Value getTargetAddresses(const Napi::CallbackInfo& info) {
  const auto index = unwrap<const Neighborhoods>(info[1]);
  const auto targetIndices = copyTypedArray<u32>(info[2]);
  const auto concatenate = [index, targetIndices](Task&) -> ResultConverter {
    std::vector<std::string_view> addresses(targetIndices.size());
    std::ranges::transform(targetIndices, addresses.begin(),
                           [&](u32 target) { return index->getAddress(target); });
    std::vector<u8> bytes;
    std::vector<double> ends;
    for (const std::string_view address : addresses) {
      const auto* const begin = reinterpret_cast<const u8*>(address.data());
      bytes.insert(bytes.end(), begin, begin + address.size());
      ends.push_back(static_cast<double>(bytes.size()));
    }
    return [bytes = std::move(bytes), ends = std::move(ends)](Napi::Env env) {
      return toObject(
          env, {{"bytes", copyToArray<u8>(env, bytes)}, {"ends", copyToArray<double>(env, ends)}});
    };
  };
  return startJob(info, concatenate, targetIndices.size());
}

// Returns an upper bound on the rows visited for `targetIndices`, as the job's work estimate.
size_t computeMaxRowCount(const Neighborhoods& index, Napi::Value targetIndices) {
  return viewTypedArray<u32>(targetIndices).size() * (index.ledgerRowCount() + 1);
}

Napi::Value measureNeighborhoods(const Napi::CallbackInfo& info) {
  const auto index = unwrap<const Neighborhoods>(info[1]);
  return startJob(
      info,
      [=, targetIndices = copyTypedArray<u32>(info[2])](Task& task) {
        return index->measureGraphs(task, targetIndices);
      },
      convertBufferResult<u32, NeighborhoodSize>, computeMaxRowCount(*index, info[2]));
}

Napi::Value extractNeighborhoods(const Napi::CallbackInfo& info) {
  const auto index = unwrap<const Neighborhoods>(info[1]);
  return startJob(
      info,
      [=, targetIndices = copyTypedArray<u32>(info[2])](Task& task) {
        return index->extractGraphs(task, targetIndices);
      },
      toGraphs, computeMaxRowCount(*index, info[2]));
}

Napi::Value selectGraphs(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[0]);
  return toGraphs(info.Env(),
                  std::make_shared<GraphSet>(set->selectGraphs(viewTypedArray<u32>(info[1]))));
}

// Returns a second handle to a set. It reports no size, because the first handle already does.
Napi::Value shareGraphs(const Napi::CallbackInfo& info) {
  return wrap(info.Env(), unwrap<const GraphSet>(info[0]));
}

Napi::Value selectSupplements(const Napi::CallbackInfo& info) {
  return toGraphs(info.Env(),
                  std::make_shared<GraphSet>(unwrap<const GraphSet>(info[0])->selectSupplements()));
}

// Returns a copy of the set. Argument 1 has the four members of each graph's Coverage.
Napi::Value attachCoverage(const Napi::CallbackInfo& info) {
  const auto set = std::make_shared<GraphSet>(*unwrap<const GraphSet>(info[0]));
  span<const double> values = viewTypedArray<double>(info[1]);
  require(values.size() == 4 * set->graphs.size(), "coverage must have four values per graph.");
  for (Graph& graph : set->graphs) {
    graph.coverage = {values[0] != 0, values[1] != 0, values[2] != 0, values[3]};
    values = values.subspan(4);
  }
  return toGraphs(info.Env(), set);
}

// Returns the activity of the address in argument 2 as objects.
Napi::Value getActivity(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  Arena arena;
  const Activity activity = buildActivity(readGraph(info), readString(info[2]), arena);
  const auto toBoolean = [&](bool value) -> Napi::Value { return Napi::Boolean::New(env, value); };
  const auto convertTransfer = [&](u32 index) {
    const Transfer& transfer = activity.transfers[index];
    const bool isCallDataKnown = transfer.callData != CallData::Unknown;
    return toObject(
        env, {{"kind", toString(env, kTransferKindNames[static_cast<size_t>(transfer.kind)])},
              {"counterparty", toString(env, activity.addresses[transfer.counterparty])},
              {"isOutgoing", toBoolean(transfer.isOutgoing)},
              {"amount", toNumber(env, transfer.amount)},
              {"timestamp", toNumber(env, transfer.time)},
              {"tokenDigest", transfer.token == 0 ? env.Null() : toNumber(env, transfer.token)},
              {"nonce", transfer.nonce == kNone ? env.Null() : toNumber(env, transfer.nonce)},
              {"hasCallData",
               isCallDataKnown ? toBoolean(transfer.callData == CallData::Present) : env.Null()},
              {"isFailed", toBoolean(transfer.isFailed)},
              {"isCreation", toBoolean(transfer.isCreation)}});
  };
  const Coverage& coverage = activity.coverage;
  return toObject(env, {{"transfers", toList(env, activity.transfers.size(), convertTransfer)},
                        {"hasInternal", toBoolean(coverage.hasInternal)},
                        {"hasTokens", toBoolean(coverage.hasTokens)},
                        {"isTruncated", toBoolean(coverage.isTruncated)},
                        {"windowSeconds", toNumber(env, coverage.windowSeconds)}});
}

Napi::Value mergeGraphSet(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[1]);
  return startJob(info, [=](Task& task) { return mergeGraphs(task, *set); }, toGraphs);
}

// Converts a Float64Array with four values per transaction: from, to, amount and time.
std::vector<AddedTransaction> toAddedTransactions(Napi::Value value) {
  const span<const double> values = viewTypedArray<double>(value);
  const auto toAddressIndex = [](double number) {
    return number >= 0 && number < kNone ? static_cast<u32>(number) : kNone;
  };
  std::vector<AddedTransaction> rows;
  for (size_t i = 0; i + 4 <= values.size(); i += 4) {
    rows.push_back(
        {values[i + 3], toAddressIndex(values[i]), toAddressIndex(values[i + 1]), values[i + 2]});
  }
  return rows;
}

Napi::Value extendGraphSet(const Napi::CallbackInfo& info) {
  return startJob(
      info,
      [set = unwrap<const GraphSet>(info[1]), additions = readList(info[2], toAddedTransactions)](
          Task& task) { return extendGraphs(task, *set, additions); },
      toGraphs);
}

Napi::Value getGraphAddresses(const Napi::CallbackInfo& info) {
  return toStrings(info.Env(), readGraph(info).addresses);
}

Napi::Value getGraphColumns(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const Graph graph = readGraph(info);
  return toObject(env, {{"from", copyToArray(env, graph.from)},
                        {"to", copyToArray(env, graph.to)},
                        {"amount", copyToArray(env, graph.amount)},
                        {"timestamp", copyToArray(env, graph.time)}});
}

Napi::Value getGraphDetails(const Napi::CallbackInfo& info) {
  const Napi::Env env = info.Env();
  const Graph graph = readGraph(info);
  std::string buffer;
  return toList(env, graph.size(), [&](u32 row) {
    const PackedDetails* details = graph.getDetails(row);
    const auto getText = [&](PackedDetails::Field field) {
      const std::string_view text = details == nullptr ? "" : details->getText(field, buffer);
      return text.empty() ? env.Null() : toString(env, text);
    };
    const TransferKind kind = details == nullptr ? TransferKind::Unknown : details->getKind();
    return toObject(env, {{"kind", toString(env, kTransferKindNames[static_cast<size_t>(kind)])},
                          {"hash", getText(PackedDetails::Field::Hash)},
                          {"position", getText(PackedDetails::Field::Position)},
                          {"token", getText(PackedDetails::Field::Token)}});
  });
}

Napi::Value getFirstTimestamp(const Napi::CallbackInfo& info) {
  const Graph graph = readGraph(info);
  return toNumber(info.Env(),
                  graph.size() > 0 ? graph.time[0] : std::numeric_limits<double>::infinity());
}

Napi::Value getLastTimestamp(const Napi::CallbackInfo& info) {
  const Graph graph = readGraph(info);
  return toNumber(info.Env(),
                  graph.size() > 0 ? graph.time.back() : -std::numeric_limits<double>::infinity());
}

Napi::Value getCommonAddress(const Napi::CallbackInfo& info) {
  const Graph graph = readGraph(info);
  const u32 address = findCommonAddress(graph);
  return address == kNone ? info.Env().Undefined() : toString(info.Env(), graph.addresses[address]);
}

// Returns the number of the graph's transactions that the address in argument 2 sends or receives.
Napi::Value getAddressTransactionCount(const Napi::CallbackInfo& info) {
  const Graph graph = readGraph(info);
  return toNumber(info.Env(),
                  countAddressTransactions(graph, findAddress(graph, readString(info[2]))));
}

}  // namespace

NeighborhoodOptions readNeighborhoodOptions(Napi::Value value) {
  return {readEnum<Form>(getField(value, "form"), {"star", "net", "two-hops"}),
          readClampedU32(getField(value, "hubCap"))};
}

Napi::Value toGraphs(Napi::Env env, const std::shared_ptr<const GraphSet>& set) {
  std::vector<u32> transactionCounts;
  for (const Graph& graph : set->graphs) transactionCounts.push_back(graph.size());
  return toObject(env, {{"handle", wrap(env, set, set->bytes())},
                        {"transactionCounts", copyToArray<u32>(env, transactionCounts)}});
}

Graph readGraph(const Napi::CallbackInfo& info) {
  const auto set = unwrap<const GraphSet>(info[0]);
  // Public GraphSet methods pass the caller's index through unchecked.
  const double index = info[1].IsNumber() ? readDouble(info[1]) : -1;
  const size_t graphCount = set->graphs.size();
  if (index < 0 || index >= static_cast<double>(graphCount) || index != std::trunc(index)) {
    throw Error("INVALID_ARGUMENT",
                "index must be a non-negative integer less than the graph count " +
                    std::to_string(graphCount) + ", received " + info[1].ToString().Utf8Value() +
                    ".");
  }
  return set->graphs[static_cast<size_t>(index)];
}

void defineExtract(Napi::Object exports) {
  defineFunction(exports, "extractFullLedger", extractLedgerGraph);
  defineFunction(exports, "extractFiles", extractFileGraphs);
  defineFunction(exports, "indexNeighborhoods", indexNeighborhoods);
  defineFunction(exports, "getTargetAddresses", getTargetAddresses);
  defineFunction(exports, "measureNeighborhoods", measureNeighborhoods);
  defineFunction(exports, "extractNeighborhoods", extractNeighborhoods);
  defineFunction(exports, "shareGraphs", shareGraphs);
  defineFunction(exports, "selectGraphs", selectGraphs);
  defineFunction(exports, "selectSupplements", selectSupplements);
  defineFunction(exports, "attachCoverage", attachCoverage);
  defineFunction(exports, "getActivity", getActivity);
  defineFunction(exports, "mergeGraphs", mergeGraphSet);
  defineFunction(exports, "extendGraphs", extendGraphSet);
  defineFunction(exports, "getGraphAddresses", getGraphAddresses);
  defineFunction(exports, "getGraphColumns", getGraphColumns);
  defineFunction(exports, "getGraphDetails", getGraphDetails);
  defineFunction(exports, "getFirstTimestamp", getFirstTimestamp);
  defineFunction(exports, "getLastTimestamp", getLastTimestamp);
  defineFunction(exports, "findSharedAddress", getCommonAddress);
  defineFunction(exports, "countAddressTransactions", getAddressTransactionCount);
}

}  // namespace tsgn::binding
