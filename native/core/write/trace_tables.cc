// The results of a trace as ColumnTables. Each chunk gathers its own rows.
// Preconditions: the trace is finished.
// Cost: O(cells) time.

#include "write/trace_tables.h"

#include <cmath>

#include "read/chain_order.h"
#include "runtime/prefetch.h"

namespace tsgn {
namespace {

// Builds the columns of one chunk from its items.
template <class Item>
class TraceColumns {
 public:
  TraceColumns(span<const Item> items, Arena& arena) : items_(items), arena_(&arena) {}

  template <class T, class GetValue>
  void add(const GetValue& getValue) {
    const span<T> values = arena_->allocate<T>(items_.size());
    for (size_t row = 0; row < items_.size(); ++row)
      values[row] = static_cast<T>(std::invoke(getValue, items_[row]));
    columns_.push_back({.values = span<const T>(values)});
  }

  // Empty text and numbers that are not finite become null.
  template <class T, class GetValue>
  void addNullable(const GetValue& getValue) {
    add<T>(getValue);
    const span<u8> validity = arena_->allocate<u8>(items_.size());
    std::ranges::transform(std::get<span<const T>>(columns_.back().values), validity.begin(),
                           [](const T& value) { return isPresent(value); });
    columns_.back().validity = validity;
  }

  std::vector<ColumnChunk> takeColumns() { return std::move(columns_); }

 private:
  static bool isPresent(std::string_view text) { return !text.empty(); }
  static bool isPresent(double number) { return std::isfinite(number); }

  span<const Item> items_;
  Arena* arena_;
  std::vector<ColumnChunk> columns_;
};

struct TracedRow : TracedAddress {
  u32 row;
};

std::vector<ColumnChunk> gatherTracedAddresses(const Trace& trace, const TraceListings* listings,
                                               u64 firstRow, u32 rowCount, Arena& arena) {
  const span<TracedRow> rows = arena.allocate<TracedRow>(rowCount);
  for (u32 i = 0; i < rowCount; ++i) {
    rows[i] = {trace.addresses[trace.rows[firstRow + i]], static_cast<u32>(firstRow + i)};
  }
  for (const TracedRow& row : rows) {
    prefetch(row.text.data());
    prefetch(row.text.data() + row.text.size());
  }
  TraceColumns<TracedRow> columns(rows, arena);
  columns.add<std::string_view>(&TracedRow::text);
  columns.add<std::int32_t>(&TracedRow::hops);
  columns.add<double>(&TracedRow::received);
  columns.add<double>(&TracedRow::remaining);
  columns.addNullable<double>(&TracedRow::firstTime);
  columns.addNullable<double>(&TracedRow::lastTime);
  columns.add<std::int64_t>(&TracedRow::onwardRowCount);
  columns.add<double>(&TracedRow::cutOff);
  if (listings == nullptr) return columns.takeColumns();
  for (const auto* texts : {&listings->lists, &listings->categories}) {
    columns.addNullable<std::string_view>([&](const TracedRow& row) -> std::string_view {
      if (!row.isListed) return "";
      const auto& text =
          (*texts)[std::ranges::lower_bound(trace.listedRows, row.row) - trace.listedRows.begin()];
      return text ? std::string_view(*text) : "";
    });
  }
  return columns.takeColumns();
}

std::vector<ColumnChunk> gatherCarryingTransfers(const Trace& trace, u64 firstRow, u32 rowCount,
                                                 Arena& arena) {
  TraceColumns<CarryingTransfer> columns(trace.log.read(firstRow, rowCount, arena), arena);
  std::string buffer;
  const auto addDetail = [&](PackedDetails::Field field) {
    columns.addNullable<std::string_view>([&](const CarryingTransfer& transfer) {
      if (transfer.details == nullptr) return std::string_view("");
      const std::string_view text = transfer.details->getText(field, buffer);
      char* const copy = arena.allocate<char>(text.size() + 1).data();
      return std::string_view(copy, copyBytes(copy, text));
    });
  };
  const auto addEndpoint = [&](bool isFrom) {
    columns.add<std::string_view>([&](const CarryingTransfer& transfer) {
      return trace.addresses[isFrom ? transfer.from : transfer.to].text;
    });
  };
  addDetail(PackedDetails::Field::Hash);
  addEndpoint(trace.direction == TraceDirection::Forward);
  addEndpoint(trace.direction != TraceDirection::Forward);
  columns.add<double>(&CarryingTransfer::amount);
  columns.add<double>(&CarryingTransfer::carried);
  columns.add<double>(&CarryingTransfer::time);
  columns.add<std::int32_t>(&CarryingTransfer::hops);
  addDetail(PackedDetails::Field::Position);
  return columns.takeColumns();
}

}  // namespace

ColumnTable createTracedAddressTable(const std::shared_ptr<const Trace>& trace,
                                     const std::shared_ptr<const TraceListings>& listings) {
  using enum ColumnType;
  std::vector<ColumnField> fields{{"address", Text},           {"hops", Int32},
                                  {"received", Float64},       {"remaining", Float64},
                                  {"firstTimestamp", Float64}, {"lastTimestamp", Float64},
                                  {"onwardRows", Int64},       {"cutOff", Float64}};
  if (listings) {
    const size_t listedCount = trace->listedRows.size();
    require(listings->lists.size() == listedCount && listings->categories.size() == listedCount,
            "lists and categories must have one element per listed row.");
    fields.insert(fields.end(), {{"list", Text}, {"category", Text}});
  }
  return {fields, trace->rows.size(), [trace, listings](u64 firstRow, u32 rowCount, Arena& arena) {
            return gatherTracedAddresses(*trace, listings.get(), firstRow, rowCount, arena);
          }};
}

ColumnTable createCarryingTransferTable(const std::shared_ptr<const Trace>& trace) {
  using enum ColumnType;
  const std::vector<ColumnField> fields{
      {"hash", Text},       {"from", Text},         {"to", Text},    {"amount", Float64},
      {"carried", Float64}, {"timestamp", Float64}, {"hops", Int32}, {"position", Text}};
  return {fields, trace->log.size(), [trace](u64 firstRow, u32 rowCount, Arena& arena) {
            return gatherCarryingTransfers(*trace, firstRow, rowCount, arena);
          }};
}

ColumnTable createTraceLinkTable(const std::shared_ptr<const Trace>& trace) {
  using enum ColumnType;
  const auto gatherLinks = [trace](u64 firstRow, u32 rowCount, Arena& arena) {
    TraceColumns<CarryingTransfer> columns(trace->log.read(firstRow, rowCount, arena), arena);
    for (const auto endpoint : {&CarryingTransfer::from, &CarryingTransfer::to}) {
      columns.add<std::int64_t>([&](const CarryingTransfer& transfer) {
        const std::int64_t index = transfer.*endpoint;
        return index < trace->sourceCount ? -1 - index : trace->rowByAddress[index];
      });
    }
    columns.add<double>(&CarryingTransfer::carried);
    columns.add<std::string_view>([&](const CarryingTransfer& transfer) {
      const std::string_view cells = ChainOrder::decodeCells(transfer.details);
      char* const text = arena.allocate<char>(cells.size() + 1).data();
      return std::string_view(text,
                              std::ranges::replace_copy(cells, text, kKeptValueEnd, '\0').out);
    });
    return columns.takeColumns();
  };
  return {{{"fromRow", Int64}, {"toRow", Int64}, {"carried", Float64}, {"keptCells", Text}},
          trace->log.size(),
          gatherLinks};
}

}  // namespace tsgn
