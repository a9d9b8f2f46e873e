// Converts the rows of a graph and of its supplement to the perspective of one account. Both are
// sorted by time and number their addresses in text order, so each is combined by a linear merge.
// Cost: O(rows + addresses) time and memory.

#include "describe/activity.h"

namespace tsgn {
namespace {

TransferKind findTransferKind(const Graph& graph, u32 row) {
  if (graph.getFacts(row).token != 0) return TransferKind::Token;
  const PackedDetails* const details = graph.getDetails(row);
  const bool isInternal = details != nullptr && details->getKind() == TransferKind::Internal;
  return isInternal ? TransferKind::Internal : TransferKind::Transaction;
}

span<Transfer> collectTransfers(const Graph& graph, std::string_view address, Arena& arena) {
  const u32 account = findAddress(graph, address);
  const span<Transfer> transfers =
      arena.allocate<Transfer>(countAddressTransactions(graph, account));
  size_t count = 0;
  for (u32 row = 0; row < graph.size(); ++row) {
    const bool isOutgoing = graph.from[row] == account;
    if (!isOutgoing && graph.to[row] != account) continue;
    const RowFacts facts = graph.getFacts(row);
    transfers[count++] = {.time = graph.time[row],
                          .amount = graph.amount[row],
                          .counterparty = isOutgoing ? graph.to[row] : graph.from[row],
                          .row = facts.isSupplemental ? row | kSupplementRowFlag : row,
                          .token = facts.token,
                          .nonce = facts.nonce,
                          .kind = findTransferKind(graph, row),
                          .callData = facts.callData,
                          .isOutgoing = isOutgoing,
                          .isSelf = graph.from[row] == graph.to[row],
                          .isFailed = facts.isFailed,
                          .isCreation = facts.isCreation};
  }
  return transfers;
}

// Converts counterparties from indices into `addresses` to indices into its sorted `superset`.
void renumberCounterparties(span<Transfer> transfers, span<const std::string_view> addresses,
                            span<const std::string_view> superset, Arena& arena) {
  const span<u32> newIds = arena.allocate<u32>(addresses.size());
  u32 newId = 0;
  for (size_t id = 0; id < addresses.size(); ++id) {
    while (superset[newId] != addresses[id]) ++newId;
    newIds[id] = newId;
  }
  for (Transfer& transfer : transfers) transfer.counterparty = newIds[transfer.counterparty];
}

}  // namespace

Activity buildActivity(const Graph& graph, std::string_view account, Arena& arena) {
  const span<Transfer> edges = collectTransfers(graph, account, arena);
  if (graph.supplement == nullptr)
    return {edges, graph.addressCount(), graph.coverage, graph.addresses};

  const Graph& supplement = *graph.supplement;
  const span<Transfer> supplementalRows = collectTransfers(supplement, account, arena);
  span<std::string_view> addresses =
      arena.allocate<std::string_view>(graph.addresses.size() + supplement.addresses.size());
  addresses = {
      addresses.begin(),
      std::ranges::set_union(graph.addresses, supplement.addresses, addresses.begin()).out};
  renumberCounterparties(edges, graph.addresses, addresses, arena);
  renumberCounterparties(supplementalRows, supplement.addresses, addresses, arena);
  const span<Transfer> transfers = arena.allocate<Transfer>(edges.size() + supplementalRows.size());
  std::ranges::merge(edges, supplementalRows, transfers.begin(), {}, &Transfer::time,
                     &Transfer::time);
  return {transfers, static_cast<u32>(addresses.size()), graph.coverage, addresses};
}

}  // namespace tsgn
