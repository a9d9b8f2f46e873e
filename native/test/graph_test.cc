// The TypeScript tests compare values with an oracle. These tests run every code path under the
// sanitizers, and compare the core's alternative algorithms with each other.

#include <cstring>
#include <fstream>

#include "describe/activity_table.h"
#include "describe/eigenvalue.h"
#include "describe/elimination.h"
#include "describe/features.h"
#include "describe/flow.h"
#include "extract/assemble.h"
#include "extract/neighborhoods.h"
#include "harness.h"
#include "map/graph_arrays.h"
#include "write/arrow_bodies.h"
#include "write/csv_rows.h"
#include "write/gexf.h"
#include "write/graph_tables.h"
#include "write/parquet_pages.h"
#include "write/tu_dataset.h"

namespace tsgn::test {
namespace {

FeatureTable describeMapping(Task& task, const GraphSet& set, const Mapping& mapping,
                             const DistanceBudget& budget) {
  return describeGraphs(task, set, {&mapping, 1}, budget);
}

constexpr std::array kVariants{Variant::Tn, Variant::Tsgn, Variant::Directed, Variant::Temporal,
                               Variant::Multiple};

template <class T>
bool hasSameBytes(const Buffer<T>& a, const Buffer<T>& b) {
  return a.bytes() == b.bytes() && std::memcmp(a.data(), b.data(), a.bytes()) == 0;
}

std::shared_ptr<GraphSet> extractAccountGraphs(Task& task, const std::shared_ptr<Ledger>& ledger,
                                               NeighborhoodOptions options) {
  const Neighborhoods index(task, ledger, listAccounts(task, *ledger, {}), options);
  std::vector<u32> targetIndices(index.size());
  std::iota(targetIndices.begin(), targetIndices.end(), 0U);
  auto set = std::make_shared<GraphSet>(index.extractGraphs(task, targetIndices));
  const auto sizes = index.measureGraphs(task, targetIndices);
  for (const u32 i : targetIndices) check(sizes[i].transactionCount == set->graphs[i].size());
  return set;
}

void checkThreadCountInvariance(const std::shared_ptr<GraphSet>& set,
                                const DistanceBudget& budget) {
  Task serialTask(1);
  Task parallelTask(5);
  for (const Variant variant : kVariants) {
    const GraphArrays expected =
        buildGraphArrays(serialTask, planGraphs(serialTask, set, {variant}, Weight::Log10));
    const GraphArrays actual =
        buildGraphArrays(parallelTask, planGraphs(parallelTask, set, {variant}, Weight::Log10));
    check(hasSameBytes(expected.target, actual.target) &&
          hasSameBytes(expected.weight32, actual.weight32) &&
          hasSameBytes(expected.edgeOffsets, actual.edgeOffsets));
    const FeatureTable table = describeMapping(parallelTask, *set, {variant}, budget);
    check(hasSameBytes(table.rows, describeMapping(serialTask, *set, {variant}, budget).rows));
    double edgeCount = 0;
    for (const Features& row : table.rows.view()) edgeCount += row.edgeCount;
    check(edgeCount == static_cast<double>(expected.target.size()));
  }
}

TEST(accountFeaturesAreThreadCountInvariantAndEqualTheFirstView) {
  Task serialTask(1);
  Task parallelTask(4);
  const auto set =
      extractAccountGraphs(parallelTask, createRandomLedger(5, 3000, 300), {Form::Net, 6});
  std::vector<std::string> targets;
  for (const Graph& graph : set->graphs) targets.emplace_back(graph.addresses[graph.from[0]]);
  targets.back() = "absent";
  const ActivityTable fullHistories =
      describeTargets(parallelTask, *set, targets, FeatureSet::Account);
  const ViewTable views = describeTargetViews(parallelTask, *set, targets);
  check(hasSameBytes(views.values, describeTargetViews(serialTask, *set, targets).values));
  check(hasSameBytes(describeTargets(parallelTask, *set, targets, FeatureSet::Flow).values,
                     describeFlows(parallelTask, *set, targets)));
  check(std::ranges::all_of(views.values.view(),
                            [](double value) { return value >= -1 && value < 1e100; }));
  const size_t featureCount = getFeatureNames(FeatureSet::Account).size();
  for (size_t i = 0; i < targets.size(); ++i) {
    check(std::ranges::equal(fullHistories.values.view(i * featureCount, featureCount),
                             views.values.view(views.firstRows[i] * featureCount, featureCount)));
  }
}

TEST(smallGraphResultsAreThreadCountInvariant) {
  Task task(4);
  const auto ledger = createRandomLedger(1, 1200, 300);
  for (const Form form : {Form::Star, Form::Net, Form::TwoHops})
    checkThreadCountInvariance(extractAccountGraphs(task, ledger, {form, 6}), {});
  checkThreadCountInvariance(std::make_shared<GraphSet>(extractFiles(task, *ledger, 80)), {});
}

TEST(largeGraphResultsAreThreadCountInvariant) {
  Task task(4);
  checkThreadCountInvariance(
      std::make_shared<GraphSet>(extractFullLedger(task, *createRandomLedger(2, 1200, 700))), {});
  checkThreadCountInvariance(
      std::make_shared<GraphSet>(extractFullLedger(task, *createRandomLedger(3, 36'000, 60'000))),
      {1e4, 4});
}

TEST(optimizedDistancesMatchBreadthFirstSearch) {
  Task task(2);
  for (u32 seed = 0; seed < 400; ++seed) {
    const GraphSet set =
        extractFullLedger(task, *createRandomLedger(seed, seed % 60, 2 + (seed % 23)));
    for (const Variant variant : kVariants) {
      const Features actual = describeMapping(task, set, {variant}, {}).rows[0];
      const Features expected = describeMapping(task, set, {variant, 1e9}, {0, kNone}).rows[0];
      check(actual.averageCloseness == expected.averageCloseness &&
            actual.averageBetweenness == expected.averageBetweenness);
      check(describeMapping(task, set, {variant, kNoGapLimit, 0.5}, {}).rows[0].edgeCount <=
            actual.edgeCount);
    }
  }
}

TEST(eliminationMatchesLanczosAndRejectsGraphsOverTheFillLimit) {
  Task task(1);
  size_t eliminatedCount = 0;
  size_t rejectedCount = 0;
  for (u32 seed = 0; seed < 200; ++seed) {
    const GraphSet set =
        extractFullLedger(task, *createRandomLedger(seed, 5 + (seed % 60), 6 + (seed % 37)));
    for (const Variant variant : kVariants) {
      Arena arena;
      const Mapping mapping{.variant = variant, .linksEqualTimes = isTimed(variant)};
      const BidirectionalIndex index = buildBidirectionalIndex(task, set.graphs[0], mapping, arena);
      if (describeMapping(task, set, mapping, {}).rows[0].edgeCount == 0) continue;
      const auto eigenvalue = computeEigenvalueByElimination(task, index, 0, 100);
      ++(eigenvalue ? eliminatedCount : rejectedCount);
      check(!eigenvalue ||
            std::abs(*eigenvalue - computeLargestEigenvalue(task, index, arena)) < 1e-8);
    }
  }
  check(eliminatedCount > 500 && rejectedCount > 50);
}

// Each payment to the hub comes from an earlier address of the chain, so it shortens the distance
// from every preceding link, and one search takes quadratic time.
TEST(singleSearchIsSubjectToTheStepLimit) {
  Task task(1);
  constexpr u32 kChainLength = 300;
  Ledger ledger;
  const auto addPayment = [&](u32 from, u32 to) {
    const auto internAddress = [&](u32 number) {
      return ledger.addresses.internText(std::to_string(number));
    };
    ledger.append({internAddress(from), internAddress(to), 1, 1.0 * ledger.size(), 0});
  };
  for (u32 i = 1; i < kChainLength; ++i) addPayment(i, i + 1);
  for (u32 i = kChainLength; i > 0; --i) {
    addPayment(i, 0);
    addPayment(0, kChainLength + 1);
  }
  const GraphSet set = extractFullLedger(task, ledger);
  check(describeMapping(task, set, {Variant::Multiple}, {1e4}).overLimitMappings[0] == 0);
  check(describeMapping(task, set, {Variant::Multiple}, {1e5}).overLimitMappings[0] == kNone);
}

TEST(vectorizedLogarithmIsWithinItsErrorBound) {
  for (u32 bits = 0x00800000; bits < 0x7f800000; bits += 4099) {
    const auto x = std::bit_cast<float>(bits);
    const double expected = std::log10(static_cast<double>(x));
    check(std::abs(computeScaledLog(x, 0.43429448F) - expected) <=
          2e-7 * std::max(1.0, std::abs(expected)));
  }
}

u64 countLinesAndRemove(const std::filesystem::path& path) {
  std::ifstream file(path);
  const auto lineCount = std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  std::filesystem::remove(path);
  return lineCount;
}

// Checks that the layouts which the Parquet and Arrow encoders report add up to the file size.
void checkColumnarSizes(Task& task, const ColumnTable& table) {
  constexpr u32 kRowsPerChunk = 101;
  constexpr u32 kHeaderBytes = 16;
  u64 byteCount = 0;
  for (const auto& group : appendRowGroups(task, table, kRowsPerChunk, "table.bin")) {
    for (const ParquetChunkLayout& column : group) byteCount += column.storedBytes;
  }
  for (const auto& batch :
       appendRecordBatches(task, table, kRowsPerChunk, kHeaderBytes, "table.bin")) {
    byteCount += kHeaderBytes;
    for (const ArrowChunkLayout& column : batch) {
      for (const u64 bufferBytes : column.bufferBytes) byteCount += (bufferBytes + 7) / 8 * 8;
    }
  }
  check(std::filesystem::file_size("table.bin") == byteCount);
  std::filesystem::remove("table.bin");
}

TEST(writersEmitOneLinePerNodeAndEdge) {
  Task task(4);
  const auto set =
      std::make_shared<GraphSet>(extractFullLedger(task, *createRandomLedger(4, 550, 60)));
  const std::vector<std::string> names{std::string(70, '"')};
  const std::vector<std::filesystem::path> gexfPaths{"graph.gexf"};
  for (const Variant variant : kVariants) {
    for (const Weight weight : {Weight::Log1p, Weight::Mean, Weight::None}) {
      const auto sharedPlan =
          std::make_shared<const Plan>(planGraphs(task, set, {variant}, weight));
      const Plan& plan = *sharedPlan;
      const GraphTables tables = createGraphTables(sharedPlan, names, 0);
      checkColumnarSizes(task, tables.nodes);
      checkColumnarSizes(task, tables.edges);
      appendCsvRows(task, tables.nodes, "nodes.csv");
      appendCsvRows(task, tables.edges, "edges.csv");
      check(countLinesAndRemove("nodes.csv") == plan.nodeCount &&
            countLinesAndRemove("edges.csv") == plan.edgeCount);
      appendTuDataset(task, plan, 0, 3, 99'999'990, {"a.txt", "w.txt", "g.txt", "x.txt", ""});
      const u64 arcCount = plan.edgeCount * (isDirected(variant) ? 1 : 2);
      check(countLinesAndRemove("a.txt") == arcCount &&
            countLinesAndRemove("w.txt") == (weight == Weight::None ? 0 : arcCount));
      check(countLinesAndRemove("g.txt") == plan.nodeCount &&
            countLinesAndRemove("x.txt") == plan.nodeCount);
      writeGexf(task, plan, gexfPaths);
      check(countLinesAndRemove(gexfPaths[0]) ==
            plan.nodeCount + plan.edgeCount + (variant == Variant::Tn ? 12 : 15));
    }
  }
}

}  // namespace
}  // namespace tsgn::test
