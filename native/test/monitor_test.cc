// The TypeScript tests compare the monitor with batch scoring. These tests run it, and its loader
// on corrupt files, under the sanitizers.

#include <fstream>
#include <sstream>

#include "describe/flow.h"
#include "harness.h"
#include "monitor/chain.h"
#include "monitor/peak_outputs.h"
#include "monitor/rescore_schedule.h"
#include "runtime/random.h"

namespace tsgn::test {
namespace {

// Returns a tree that outputs 1 if lifePayments is above 5, and otherwise 0.
TreeWalker createPaymentCountTree() {
  const auto& names = getFlowFeatureNames();
  const auto featureIndex =
      static_cast<u32>(std::ranges::find(names, "lifePayments") - names.begin());
  return TreeWalker(Trees{{0}, {featureIndex, 0, 0}, {1, 0, 0}, {5, 0, 1}, {}});
}

// Pushes random blocks, with reorganisations, gaps and backfills. Returns the alert count.
size_t pushRandomBlocks(Task& task, Chain& chain, u64 seed, u32 blockCount) {
  const TreeWalker trees = createPaymentCountTree();
  const AlertRule alertRule{.trees = &trees, .threshold = 0.5, .storesCitations = true};
  Random random(seed, 0);
  size_t alertCount = 0;
  for (u32 step = 0; step < blockCount; ++step) {
    const u64 head = chain.head() == nullptr ? 1000 : chain.head()->number;
    const u64 number =
        head + 1 + (random.nextBelow(20) == 0 ? 2 : 0) - (random.nextBelow(5) == 0 ? 1 : 0);
    const auto rows = createRandomLedger(seed + step, 1 + random.nextBelow(40), 200);
    const BlockHeader header{number, static_cast<double>(number & ~u64{1}), ""};
    alertCount += chain.push(task, alertRule, header, "", *rows).alerted.addresses.size();
    if (random.nextBelow(9) == 0)
      chain.backfill(task, alertRule, rows->addresses.getText(0), *rows);
  }
  return alertCount;
}

std::string saveAndReadBytes(Task& task, const Chain& chain, const std::filesystem::path& path) {
  std::filesystem::remove(path);
  chain.appendTo(task, path);
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

TEST(chainStateIsIndependentOfThreadCountAndRoundTrips) {
  const std::filesystem::path path = "chain.state";
  Task serialTask(1);
  Task parallelTask(4);
  constexpr size_t kMaxBytes = 120'000;
  Chain serialChain(kMaxBytes, true, false);
  Chain parallelChain(kMaxBytes, true, false);
  check(pushRandomBlocks(serialTask, serialChain, 1, 200) > 20);
  pushRandomBlocks(parallelTask, parallelChain, 1, 200);
  check(serialChain.bytes() <= kMaxBytes);
  const std::string saved = saveAndReadBytes(serialTask, serialChain, path);
  check(saved == saveAndReadBytes(parallelTask, parallelChain, path));
  check(saved == saveAndReadBytes(serialTask,
                                  Chain::load(serialTask, path, 0, saved.size(), kNone, 3), path));
}

TEST(corruptStateIsRejectedOrUsable) {
  const std::filesystem::path path = "corrupt.state";
  Task task(1);
  Chain chain(kNone, true, false);
  pushRandomBlocks(task, chain, 2, 2);
  const std::string saved = saveAndReadBytes(task, chain, path);
  Random random(3, 0);
  size_t rejectedCount = 0;
  constexpr size_t kRunCount = 600;
  for (size_t run = 0; run < kRunCount; ++run) {
    std::string bytes = saved;
    bytes[random.nextBelow(bytes.size())] =
        static_cast<char>(random.nextBelow(run % 2 == 0 ? 3 : 256));
    std::ofstream(path, std::ios::binary) << bytes;
    const std::string code = catchErrorCode([&] {
      Chain loaded = Chain::load(task, path, 0, bytes.size(), run % 3 == 0 ? 5000 : kNone, 3);
      loaded.undoBlocksFrom(1002);
      pushRandomBlocks(task, loaded, run, 1);
    });
    check(code.empty() || code == "INVALID_INPUT" || code == "LIMIT_EXCEEDED");
    rejectedCount += code.empty() ? 0 : 1;
  }
  check(rejectedCount > 0 && rejectedCount < kRunCount);
}

TEST(backfillBeforeTheFirstBlockIsAnInvalidArgument) {
  Task task(1);
  Chain chain(kNone, true, false);
  const TreeWalker trees = createPaymentCountTree();
  const auto rows = createRandomLedger(1, 10, 5);
  check(catchErrorCode([&] { chain.backfill(task, {&trees, 0.5}, "0", *rows); }) ==
        "INVALID_ARGUMENT");
}

TEST(hubsAreRescoredLessOften) {
  const auto countRescoresWhileDoubling = [](size_t initialCount) {
    size_t rescoreCount = 0;
    for (size_t eventCount = initialCount; eventCount < 2 * initialCount; ++eventCount)
      rescoreCount += isRescoreDue(eventCount, eventCount + 1) ? 1 : 0;
    return rescoreCount;
  };
  check(countRescoresWhileDoubling(8192) == 32 && countRescoresWhileDoubling(16'384) == 8);
}

TEST(peakOutputIsTheMaximumOverAllRescores) {
  Task task(3);
  std::array<Transfer, 6> transfers;
  for (u32 i = 0; i < transfers.size(); ++i)
    transfers[i] = {.time = static_cast<double>(i), .amount = 1};
  const span<const Transfer> all = transfers;
  const std::array activities{Activity{all.first(1), 1, {}}, Activity{all.first(5), 1, {}},
                              Activity{all, 1, {}}};
  const Buffer<double> peaks = computePeakOutputs(task, createPaymentCountTree(), activities);
  check(peaks[0] < -1e308 && peaks[1] == 0 && peaks[2] == 1);
}

}  // namespace
}  // namespace tsgn::test
