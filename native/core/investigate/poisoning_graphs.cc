// Runs PoisoningScan on the targets of a graph set, in parallel. Few accounts have two addresses
// that resemble each other, so the others are dismissed without reading their transfers.
// Preconditions: `targets` has one element per graph.
// Cost: expected O(addresses) time for a dismissed account, and O(rows) for any other.

#include "investigate/poisoning_graphs.h"

#include "read/known_tokens.h"
#include "runtime/error.h"

namespace tsgn {
namespace {

bool hasLookalikeAddresses(const Graph& graph, Arena& arena) {
  if (graph.supplement == nullptr) return hasLookalikePair(graph.addresses, arena);
  const span<std::string_view> addresses =
      arena.allocate<std::string_view>(graph.addressCount() + graph.supplement->addressCount());
  std::ranges::copy(graph.supplement->addresses,
                    std::ranges::copy(graph.addresses, addresses.begin()).out);
  return hasLookalikePair(addresses, arena);
}

const PackedDetails* findDetails(const Graph& graph, const Transfer& transfer) {
  const bool isInSupplement =
      graph.supplement != nullptr && (transfer.row & kSupplementRowFlag) != 0;
  return (isInSupplement ? *graph.supplement : graph)
      .getDetails(transfer.row & ~kSupplementRowFlag);
}

// Returns the id of the token that is the asset of `graph`, or 0. `contract` is that of the token,
// and is empty for the coin and for a token that has only a symbol.
u32 findEdgeToken(const Graph& graph, std::string_view contract) {
  if (!contract.empty()) return digestToken(contract);
  if (graph.size() == 0 || graph.getFacts(0).token != 0 || graph.getDetails(0) == nullptr) return 0;
  std::string buffer;
  const std::string_view symbol = graph.getDetails(0)->getText(PackedDetails::Field::Token, buffer);
  return symbol.empty() ? 0 : digestToken(symbol);
}

// Returns the activity of `account`. The rows of a token's graph get that token, which their facts
// lack.
Activity buildAssetActivity(const Graph& graph, std::string_view account, std::string_view token,
                            Arena& arena) {
  Activity activity = buildActivity(graph, account, arena);
  const u32 edgeToken = findEdgeToken(graph, token);
  if (edgeToken == 0) return activity;
  const span<Transfer> transfers = arena.allocate<Transfer>(activity.transfers.size());
  std::ranges::copy(activity.transfers, transfers.begin());
  for (Transfer& transfer : transfers)
    if (transfer.token == 0) transfer.token = edgeToken;
  activity.transfers = transfers;
  return activity;
}

const Graph& getSoleGraph(const GraphSet& set) {
  require(set.graphs.size() == 1, "set must have one graph.");
  return set.graphs[0];
}

}  // namespace

PoisoningRecord::PoisoningRecord(const PoisoningRow& row, const Activity& activity,
                                 const PackedDetails* details)
    : PoisoningRow(row),
      time(activity.transfers[row.transfer].time),
      amount(activity.transfers[row.transfer].amount),
      isToken(activity.transfers[row.transfer].token != 0),
      lookalikeAddress(activity.addresses[activity.transfers[row.transfer].counterparty]),
      genuineAddress(activity.addresses[row.genuine]) {
  const KnownToken* const knownToken = findKnownToken(activity.transfers[row.transfer].token);
  if (knownToken != nullptr) token = knownToken->contract;
  if (details == nullptr) return;
  std::string buffer;
  hash = details->getText(PackedDetails::Field::Hash, buffer);
  token = details->getText(PackedDetails::Field::Token, buffer);
}

std::vector<PoisoningRecord> findPoisoning(Task& task, const GraphSet& set,
                                           span<const std::string> targets,
                                           std::string_view token) {
  require(targets.size() == set.graphs.size(), "targets must have one element per graph.");
  std::vector<std::vector<PoisoningRecord>> recordsByGraph(targets.size());
  forEachGraphWithScratch(task, set, [&](size_t index, Arena& arena) {
    const Graph& graph = set.graphs[index];
    if (!mayBeVictim(targets[index]) || !hasLookalikeAddresses(graph, arena)) return;
    arena.reset();
    const Activity activity = buildAssetActivity(graph, targets[index], token, arena);
    const PoisoningScan scan(activity, arena);
    for (const PoisoningRow& row : scan.getRows()) {
      const PackedDetails* const details = findDetails(graph, activity.transfers[row.transfer]);
      recordsByGraph[index].emplace_back(row, activity, details).account = index;
    }
  });
  std::vector<PoisoningRecord> records;
  for (auto& graphRecords : recordsByGraph)
    std::ranges::move(graphRecords, std::back_inserter(records));
  return records;
}

RecipientIndex::RecipientIndex(std::shared_ptr<const GraphSet> set, std::string_view sender,
                               std::string_view token)
    : set_(std::move(set)),
      activity_(buildAssetActivity(getSoleGraph(*set_), sender, token, arena_)),
      scan_(activity_, arena_) {}

RecipientMatch RecipientIndex::checkRecipient(std::string_view address) const {
  const span<const std::string_view> addresses = activity_.addresses;
  const auto match = std::ranges::lower_bound(addresses, address);
  const bool isPresent = match != addresses.end() && *match == address;
  return scan_.checkRecipient(address,
                              isPresent ? static_cast<u32>(match - addresses.begin()) : kNone);
}

size_t RecipientIndex::bytes() const {
  constexpr size_t kBytesPerTransfer = 200;
  constexpr size_t kBytesPerAddress = 120;
  return set_->bytes() + (activity_.transfers.size() * kBytesPerTransfer) +
         (activity_.addresses.size() * kBytesPerAddress);
}

}  // namespace tsgn
