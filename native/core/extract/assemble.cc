// Graph assembly: copies each graph's selected ledger rows, renumbers their addresses in text
// order, and sorts the rows. Graphs are assembled in parallel.
// Preconditions: every selected row is less than ledger.size().
// Cost: O(r log r) time and O(r) memory for a graph of r rows.

#include "extract/assemble.h"

#include <numeric>
#include <tuple>

#include "extract/sortable_address.h"
#include "runtime/grouping.h"
#include "runtime/id_map.h"
#include "runtime/parallel_sort.h"

namespace tsgn {
namespace {

struct GraphRow {
  u32 from;
  u32 to;
  double amount;
  double time;
  u32 ledgerRow;
};

// Renumbers `from` and `to` of `rows` from 0 in text order, and returns the address texts by their
// new index. The result is allocated in `storage`.
span<const std::string_view> renumberAddresses(Task& task, const AddressTable& table,
                                               span<GraphRow> rows, Arena& scratch,
                                               Arena& storage) {
  const size_t maxAddressCount = std::min<size_t>(2 * rows.size(), table.size());
  IdMap<u32> idsByAddress(scratch, maxAddressCount);
  span<SortableAddress> addresses = scratch.allocate<SortableAddress>(maxAddressCount);
  u32 addressCount = 0;
  const auto assignId = [&](u32& address) {
    const u32 id = idsByAddress.insert(address, addressCount);
    addresses[id].id = address;
    addressCount += id == addressCount ? 1 : 0;
    address = id;
  };
  for (GraphRow& row : rows) {
    assignId(row.from);
    assignId(row.to);
  }
  addresses = addresses.first(addressCount);
  // In a loop of their own, the cache misses for the texts overlap.
  for (SortableAddress& address : addresses)
    address.leadingBytes = getLeadingBytes(table.getText(address.id));
  sortAddresses(task, table, addresses, scratch);

  const span<u32> ranks = scratch.allocate<u32>(addressCount);
  const span<std::string_view> texts = storage.allocate<std::string_view>(addressCount);
  for (u32 i = 0; i < addressCount; ++i) {
    ranks[idsByAddress.find(addresses[i].id)] = i;
    texts[i] = table.getText(addresses[i].id);
  }
  for (GraphRow& row : rows) {
    row.from = ranks[row.from];
    row.to = ranks[row.to];
  }
  return texts;
}

// Aligned, so that two threads do not write to one cache line.
struct alignas(128) Workspace {
  Arena scratch;
  std::vector<u32> selectedRows;
};

// Calls `extract` on the ledger and on its supplement, whose graphs must correspond.
template <class Extract>
GraphSet extractWithSupplement(const Ledger& ledger, const Extract& extract) {
  GraphSet set = extract(ledger);
  if (const Ledger* supplement = ledger.getSupplement())
    set.attachSupplements(extract(*supplement));
  return set;
}

GraphSet assembleFileGraphs(Task& task, const Ledger& ledger, u32 fileCount) {
  const std::vector<Ledger::Run>& runs = ledger.runs();
  Arena arena;
  const auto runsByFile = groupByKey<Range>(arena, fileCount, [&](const auto& emit) {
    for (size_t i = 0; i < runs.size(); ++i) {
      require(runs[i].file < fileCount, "A ledger row's file index must be less than fileCount.");
      const u32 end = i + 1 < runs.size() ? runs[i + 1].firstRow : ledger.size();
      emit(runs[i].file, Range{runs[i].firstRow, end});
    }
  });
  return assembleGraphs(task, ledger, fileCount, [&](size_t file, Arena&, std::vector<u32>& rows) {
    for (const Range run : runsByFile.getValues(file)) {
      for (u32 row = run.begin; row < run.end; ++row) rows.push_back(row);
    }
  });
}

}  // namespace

GraphSet assembleGraphs(Task& task, const Ledger& ledger, size_t graphCount,
                        const RowSelector& selectRows) {
  GraphSet set;
  set.graphs.resize(graphCount);
  const auto threadStorage = std::make_shared<std::vector<Arena>>(task.threadCount());
  set.owners = {threadStorage, ledger.addresses.getTextStorage(), ledger.getDetailStorage()};
  std::vector<Workspace> workspaces(task.threadCount());
  task.addTotalWork(graphCount);
  const auto getDetails = [&](const GraphRow& row) { return ledger.getDetails(row.ledgerRow); };
  const auto getFacts = [&](const GraphRow& row) { return ledger.getFacts(row.ledgerRow); };
  const auto getTieBreaker = [&](const GraphRow& row) {
    return std::pair(getBytes(getDetails(row)), getFacts(row));
  };

  const auto assembleGraph = [&](size_t index, unsigned slot) {
    auto& [scratch, selectedRows] = workspaces[slot];
    Arena& storage = (*threadStorage)[slot];
    scratch.reset();
    selectedRows.clear();
    selectRows(index, scratch, selectedRows);

    const span<GraphRow> rows = scratch.allocate<GraphRow>(selectedRows.size());
    std::ranges::transform(selectedRows, rows.begin(), [&](u32 row) {
      const Transaction& transaction = ledger[row];
      return GraphRow{transaction.from, transaction.to, transaction.amount, transaction.time, row};
    });
    task.checkCancelled();

    const auto addresses = renumberAddresses(task, ledger.addresses, rows, scratch, storage);
    parallelSort(task, scratch, rows, [&](const GraphRow& a, const GraphRow& b) {
      if (a.time != b.time) return a.time < b.time;
      const auto order = std::tie(a.from, a.to, a.amount) <=> std::tie(b.from, b.to, b.amount);
      return std::is_eq(order) ? getTieBreaker(a) < getTieBreaker(b) : std::is_lt(order);
    });
    const auto copyColumn = [&](auto field) { return copyField(storage, rows, field); };
    set.graphs[index] = {addresses, copyColumn(&GraphRow::from), copyColumn(&GraphRow::to),
                         copyColumn(&GraphRow::amount), copyColumn(&GraphRow::time)};
    if (ledger.hasDetails()) set.graphs[index].details = copyColumn(getDetails);
    if (ledger.hasFacts()) set.graphs[index].facts = copyColumn(getFacts);
  };
  // Threads would contend for the loop's counter if they claimed tiny graphs one at a time.
  const size_t blockSize = 1 + (graphCount / (size_t{64} * task.threadCount()));
  parallelFor(task, (graphCount + blockSize - 1) / blockSize, [&](size_t block, unsigned slot) {
    const size_t end = std::min(graphCount, (block + 1) * blockSize);
    for (size_t index = block * blockSize; index < end; ++index) assembleGraph(index, slot);
    task.addCompletedWork(end - (block * blockSize));
  });
  return set;
}

GraphSet extractFullLedger(Task& task, const Ledger& ledger) {
  return extractWithSupplement(ledger, [&](const Ledger& part) {
    return assembleGraphs(task, part, 1, [&](size_t, Arena&, std::vector<u32>& rows) {
      rows.resize(part.size());
      std::iota(rows.begin(), rows.end(), 0U);
    });
  });
}

GraphSet extractFiles(Task& task, const Ledger& ledger, u32 fileCount) {
  return extractWithSupplement(
      ledger, [&](const Ledger& part) { return assembleFileGraphs(task, part, fileCount); });
}

}  // namespace tsgn
