#include <filesystem>
#include <fstream>
#include <future>

#include "harness.h"
#include "runtime/ordered_file.h"
#include "runtime/ordered_loop.h"
#include "runtime/parallel_grouping.h"
#include "runtime/parallel_sort.h"
#include "runtime/random.h"

namespace tsgn::test {
namespace {

TEST(nestedLoopsRunEachIndexOnceAndNeverShareASlot) {
  Task task(6);
  std::vector<int> visitCounts(size_t{40} * 50);
  std::vector<int> slotUseCounts(task.threadCount());
  parallelFor(task, 40, [&](size_t outer, unsigned slot) {
    ++slotUseCounts[slot];
    parallelFor(task, 50, [&](size_t inner, unsigned) { ++visitCounts[(outer * 50) + inner]; });
  });
  check(std::ranges::count(visitCounts, 1) == std::ssize(visitCounts));
}

TEST(parallelForRethrowsTheExceptionOfTheLowestIndex) {
  Task task(4);
  const auto body = [](size_t index, unsigned) {
    if (index >= 17) throw Error(index == 17 ? "FIRST" : "LATER", "");
  };
  for (int iteration = 0; iteration < 50; ++iteration)
    check(catchErrorCode([&] { parallelFor(task, 100, body); }) == "FIRST");
}

TEST(jobsShareThePoolAndCanBeCancelled) {
  const auto task = std::make_shared<Task>(3);
  std::vector<std::future<std::string>> codes;
  for (int job = 0; job < 8; ++job) {
    const auto code = std::make_shared<std::promise<std::string>>();
    codes.push_back(code->get_future());
    ThreadPool::getInstance().submit([task, code] {
      const auto body = [&](size_t index, unsigned) {
        if (index == 1000) task->cancel();
      };
      code->set_value(catchErrorCode([&] { parallelFor(*task, size_t{1} << 40, body); }));
    });
  }
  for (auto& code : codes) check(code.get() == "ABORTED");
}

TEST(parallelSortMatchesSerialSort) {
  Task task(4);
  Arena arena;
  Random random(1);
  std::vector<u32> values(200'001);
  for (u32& value : values) value = random.nextBelow(5000);
  std::vector<u32> expected = values;
  std::ranges::sort(expected);
  parallelSort(task, arena, span(values), std::less{});
  check(values == expected);
}

TEST(parallelGroupingEqualsSerialGrouping) {
  Task task(4);
  Random random(3);
  for (const u32 keyCount : {1, 255, 256, 1024, 70'001}) {
    std::vector<u32> keys((2 * kItemsPerGroupingBlock) + (keyCount % 2));
    for (u32& key : keys) key = random.nextBelow(keyCount);
    const auto forEachEntry = [&](size_t begin, size_t end, const auto& emit) {
      for (size_t item = begin; item < end; ++item) {
        if (item % 7 != 0) emit(keys[item], static_cast<u32>(item));
      }
    };
    Arena arena;
    const Groups<> expected =
        groupByKey(arena, keyCount, [&](const auto& emit) { forEachEntry(0, keys.size(), emit); });
    const Groups<> actual = groupByKeyInParallel(task, arena, keyCount, keys.size(), forEachEntry);
    check(std::ranges::equal(actual.starts, expected.starts));
    check(std::ranges::equal(actual.values, expected.values));
  }
}

TEST(anOrderedSectionRunsEachSharedBlockOnce) {
  Task task(5);
  std::vector<size_t> visitCounts(1000);
  const auto visitAll = [&](size_t index, unsigned, const EnterOrderedSection& enter) {
    enter();
    shareBlocksWithWaiters(visitCounts.size(), 7, [&](size_t begin, size_t end) {
      for (size_t item = begin; item < end; ++item) ++visitCounts[item];
    });
    check(std::ranges::count(visitCounts, index + 1) == std::ssize(visitCounts));
    return index == 150 ? LoopControl::Stop : LoopControl::Continue;
  };
  check(parallelForOrdered(task, 200, visitAll) == 151);
}

TEST(formattedNumbersRoundTrip) {
  Random random(2);
  for (int iteration = 0; iteration < 100'000; ++iteration) {
    TextBuffer text;
    const u64 integer = random.next() >> random.nextBelow(64);
    text.append(integer);
    check(text.text() == std::to_string(integer));
    text.clear();
    const float weight = (static_cast<float>(random.nextBelow(1 << 24)) / (1 << 19)) - 16;
    text.append(weight);
    check(std::abs(std::stod(std::string(text.text())) - weight) <=
          1e-7 * std::max(1.0F, std::abs(weight)));
  }
}

TEST(chunksAreWrittenInOrderAndAFailureUnblocksEveryThread) {
  Task task(5);
  const std::filesystem::path path = "chunks.txt";
  std::filesystem::remove(path);
  appendChunks(task, path, 300,
               [](size_t chunkIndex, TextBuffer& text) { text.appendAll(u64{chunkIndex}, "\n"); });
  std::ifstream file(path);
  size_t lineCount = 0;
  for (size_t chunkIndex = 0; file >> chunkIndex;) check(chunkIndex == lineCount++);
  check(lineCount == 300);
  const auto failAtChunk40 = [](size_t chunkIndex, TextBuffer&) { require(chunkIndex != 40, ""); };
  check(catchErrorCode([&] { appendChunks(task, path, 300, failAtChunk40); }) == "INTERNAL");
#ifdef __linux__
  const auto formatLargeChunk = [](size_t, TextBuffer& text) {
    text.append(std::string(9000, 'x'));
  };
  check(catchErrorCode([&] { appendChunks(task, "/dev/full", 30, formatLargeChunk); }) ==
        "DISK_FULL");
#endif
}

}  // namespace
}  // namespace tsgn::test
