// The columns of the node and edge tables. Each is computed for a chunk of rows, directly from the
// implicit adjacency.
// Preconditions: if the variant has address nodes, an edge's position is the index of its link.
// Cost: O(rows) time for each column, and O(runs) for `source`.

#include "write/graph_columns.h"

#include <optional>

namespace tsgn {
namespace {

// Maps the type that a getter returns to the type of its column and of its stored values.
template <class T>
struct CellTraits {
  using Stored = std::conditional_t<std::is_same_v<T, u32>, std::int32_t, T>;
  static constexpr bool kIsNullable = false;
  static constexpr ColumnType kType = std::is_same_v<T, std::string_view> ? ColumnType::Text
                                      : std::is_same_v<T, double>         ? ColumnType::Float64
                                      : std::is_same_v<T, std::int64_t>   ? ColumnType::Int64
                                                                          : ColumnType::Int32;
};

template <class T>
struct CellTraits<std::optional<T>> : CellTraits<T> {
  static constexpr bool kIsNullable = true;
};

// Declares a column whose cells are `getCell(graph, position, arena)`: a u32, int64_t, double or
// string_view, or an optional of one. The position is a link index, except in the node table of a
// variant with address nodes, where it is an address index.
template <class GetCell>
GraphColumn createLinkColumn(std::string name, GetCell getCell) {
  using Traits = CellTraits<std::invoke_result_t<GetCell, size_t, u32, Arena&>>;
  using Stored = typename Traits::Stored;
  const auto compute = [getCell](const GraphRows& rows, Arena& arena) -> ColumnChunk {
    const span<Stored> values = arena.allocate<Stored>(rows.rowCount);
    const span<u8> validity = arena.allocate<u8>(Traits::kIsNullable ? rows.rowCount : 0);
    size_t row = 0;
    for (const RowRun& run : rows.runs) {
      for (u32 position = run.positions.begin; position < run.positions.end; ++position, ++row) {
        const auto cell = getCell(run.graph, position, arena);
        if constexpr (Traits::kIsNullable) {
          values[row] = cell ? static_cast<Stored>(*cell) : Stored{};
          validity[row] = cell ? 1 : 0;
        } else {
          values[row] = static_cast<Stored>(cell);
        }
      }
    }
    return {.values = span<const Stored>(values), .validity = validity};
  };
  return {{std::move(name), Traits::kType}, compute};
}

// Declares a column of the array `member` of each graph's links.
template <class T>
GraphColumn createLinkArrayColumn(std::string name, const Plan& plan,
                                  span<const T> Links::* member) {
  return createLinkColumn(std::move(name), [&plan, member](size_t graph, u32 link, Arena&) {
    return (plan.graphs[graph].index.links.*member)[link];
  });
}

GraphColumn createEndpointColumn(std::string name, const Plan& plan,
                                 span<const u32> Links::* member) {
  return createLinkColumn(std::move(name), [&plan, member](size_t graph, u32 link, Arena&) {
    return plan.set->graphs[graph].addresses[(plan.graphs[graph].index.links.*member)[link]];
  });
}

// Declares a column whose values `fillRun(run, out)` writes, a run at a time.
template <class T, class FillRun>
GraphColumn createVectorizedColumn(ColumnField field, FillRun fillRun) {
  return {std::move(field), [fillRun](const GraphRows& rows, Arena& arena) -> ColumnChunk {
            const span<T> values = arena.allocate<T>(rows.rowCount);
            runVectorized([&]() TSGN_INLINE {
              T* out = values.data();
              for (const RowRun& run : rows.runs) {
                fillRun(run, out);
                out += run.positions.size();
              }
            });
            return {span<const T>(values)};
          }};
}

ColumnChunk computeSources(const GraphRows& rows, Arena& arena) {
  const span<std::int32_t> sources = arena.allocate<std::int32_t>(rows.runs.size());
  const span<u32> runLengths = arena.allocate<u32>(rows.runs.size());
  for (size_t i = 0; i < rows.runs.size(); ++i) {
    sources[i] = static_cast<std::int32_t>(rows.runs[i].source);
    runLengths[i] = rows.runs[i].positions.size();
  }
  return {sources, runLengths};
}

ColumnChunk computeNullWeights(const GraphRows& rows, Arena& arena) {
  return {arena.allocateFilled<double>(1), arena.allocateFilled<u32>(1, rows.rowCount),
          arena.allocateFilled<u8>(1)};
}

GraphColumn createWeightColumn(const Plan& plan) {
  const auto fillRun = [&plan](const RowRun& run, auto* out) TSGN_INLINE {
    const PlannedGraph& graph = plan.graphs[run.graph];
    graph.weightCalculator.computeWeights(graph.index, run.source, run.positions, out);
  };
  if (plan.weightType == WeightType::Float32)
    return createVectorizedColumn<float>({"weight", ColumnType::Float32}, fillRun);
  if (plan.weightType == WeightType::Float64)
    return createVectorizedColumn<double>({"weight", ColumnType::Float64}, fillRun);
  return {{"weight", ColumnType::Float64}, computeNullWeights};
}

void appendTextColumns(const Plan& plan, std::vector<GraphColumn>& columns) {
  for (u32 column = 0; column < plan.getTextColumnCount(); ++column) {
    const auto getCell = [&plan, column](size_t graph, u32 link,
                                         Arena& arena) -> std::optional<std::string_view> {
      thread_local std::string buffer;
      const std::string_view text = plan.getText(graph, link, column, buffer);
      if (text.empty()) return std::nullopt;
      if (text.data() != buffer.data()) return text;
      const span<char> copy = arena.allocate<char>(text.size());
      std::ranges::copy(text, copy.begin());
      return std::string_view(copy.data(), copy.size());
    };
    columns.push_back(createLinkColumn(plan.textColumns.names[column], getCell));
  }
}

}  // namespace

std::vector<GraphColumn> listNodeColumns(const Plan& plan) {
  std::vector columns{createLinkColumn("node", [](size_t, u32 node, Arena&) { return node; })};
  if (hasAddressNodes(plan.variant)) {
    columns.push_back(createLinkColumn("address", [&plan](size_t graph, u32 address, Arena&) {
      return plan.set->graphs[graph].addresses[address];
    }));
    return columns;
  }
  columns.push_back(createEndpointColumn("from", plan, &Links::from));
  columns.push_back(createEndpointColumn("to", plan, &Links::to));
  columns.push_back(createLinkArrayColumn("amount", plan, &Links::amount));
  columns.push_back(createLinkArrayColumn("timestamp", plan, &Links::time));
  appendTextColumns(plan, columns);
  return columns;
}

std::vector<GraphColumn> listEdgeColumns(const Plan& plan) {
  const auto fillTargets = [&plan](const RowRun& run, std::int32_t* out) TSGN_INLINE {
    const span<const u32> members = plan.graphs[run.graph].index.successors.members;
    std::memcpy(out, &members[run.positions.begin], run.positions.size() * sizeof(u32));
  };
  std::vector<GraphColumn> columns{
      {{"source", ColumnType::Int32}, computeSources},
      createVectorizedColumn<std::int32_t>({"target", ColumnType::Int32}, fillTargets)};
  if (plan.variant == Variant::Transfers) {
    columns.push_back(createLinkArrayColumn("amount", plan, &Links::amount));
    columns.push_back(createLinkArrayColumn("timestamp", plan, &Links::time));
    appendTextColumns(plan, columns);
    return columns;
  }
  columns.push_back(createWeightColumn(plan));
  if (plan.variant == Variant::Teg)
    columns.push_back(createLinkArrayColumn("slice", plan, &Links::slice));
  return columns;
}

}  // namespace tsgn
