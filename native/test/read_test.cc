#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

#include "harness.h"
#include "read/duplicates.h"
#include "read/table_scanner.h"
#include "runtime/random.h"

namespace tsgn::test {
namespace {

// Concatenates random fragments of real cells.
std::string generateCell(Random& random) {
  constexpr auto kFragments = std::to_array<std::string_view>({"0",
                                                               "1",
                                                               "12",
                                                               "234",
                                                               "2021",
                                                               "1614834367",
                                                               "99999999999999999999",
                                                               ".",
                                                               ",",
                                                               "-",
                                                               "+",
                                                               "/",
                                                               ":",
                                                               " ",
                                                               "e",
                                                               "E+",
                                                               "0x",
                                                               "\\x",
                                                               "fF",
                                                               "T",
                                                               "Z",
                                                               "UTC",
                                                               "PM",
                                                               "Mar",
                                                               "Thu",
                                                               "ETH",
                                                               "wei",
                                                               "None",
                                                               "log:",
                                                               "_",
                                                               "(",
                                                               "\xC2\xA0",
                                                               "\xE2\x80",
                                                               "\xFF",
                                                               "call",
                                                               "2021-03-04 ",
                                                               "05:06:07"});
  std::string cell;
  for (u32 count = random.nextBelow(random.nextBelow(50) == 0 ? 200 : 7); count > 0; --count) {
    cell += kFragments[random.nextBelow(kFragments.size())];
  }
  return cell;
}

// Lays out `texts` as DuckDB strings that point to the separately allocated texts.
std::vector<u8> encodeTextCells(const std::vector<std::string>& texts) {
  std::vector<u8> cells(16 * texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    const auto length = static_cast<u32>(texts[row].size());
    const char* start = texts[row].data();
    std::memcpy(&cells[16 * row], &length, sizeof length);
    if (length <= 12) std::memcpy(&cells[(16 * row) + 4], start, length);
    if (length > 12)
      std::memcpy(&cells[(16 * row) + 8], static_cast<const void*>(&start), sizeof start);
  }
  return cells;
}

TEST(cellParsersHandleRandomText) {
  Random random(1);
  int finiteCount = 0;
  for (int iteration = 0; iteration < 150'000; ++iteration) {
    const std::string text = generateCell(random);
    // Without a NUL terminator, AddressSanitizer detects a read one byte past the end.
    const std::vector<char> unterminated(text.begin(), text.end());
    const std::string_view cell(unterminated.data(), unterminated.size());
    NumberEvidence numberEvidence;
    DateEvidence dateEvidence;
    const double first = parseAmount(cell, 18, '.', numberEvidence);
    // The evidence from earlier cells must not change the parsed value.
    numberEvidence.decimalPoint = numberEvidence.ambiguousPoint = "seen";
    const double second = parseAmount(cell, 18, '.', numberEvidence);
    check(first == second || (std::isnan(first) && std::isnan(second)));
    finiteCount += std::isfinite(first) ? 1 : 0;
    check(!std::isinf(parseTime(cell, {iteration % 2 == 0, iteration % 3 == 0}, dateEvidence)));
    std::string firstBuffer;
    std::string secondBuffer;
    const std::string_view canonical = canonicalizeAddress(cell, firstBuffer);
    check(canonicalizeAddress(canonical, secondBuffer) == canonical);
  }
  check(finiteCount > 5000);
}

TEST(scannerCountsOneOutcomePerRowOfRandomText) {
  constexpr u32 kRowCount = 20'000;
  Random random(2);
  const std::vector<u8> fileIndices(size_t{8} * kRowCount);
  Chunk chunk{{Column::Type::Uint64, fileIndices, {}}};
  std::vector<std::vector<std::string>> texts(kRoleCount, std::vector<std::string>(kRowCount));
  std::vector<std::vector<u8>> cells(kRoleCount);
  TableFormat format;
  for (u32 role = 0; role < kRoleCount; ++role) {
    for (std::string& text : texts[role])
      text = random.nextBelow(2) == 0 ? generateCell(random) : role < 7 ? "1" : "";
    // Leave half of the asset cells empty, so that enough rows are in the native coin.
    if (role >= static_cast<u32>(Role::Asset)) std::fill_n(texts[role].begin(), kRowCount / 2, "");
    cells[role] = encodeTextCells(texts[role]);
    chunk.push_back({Column::Type::Text, cells[role], {}});
    format.roles[role] = role + 1;
  }
  format.statuses = {{format.getColumnIndex(Role::Symbol), StatusRule::Outcome}};
  format.kinds = {format.getColumnIndex(Role::Block)};
  const auto context = std::make_shared<ReadContext>();
  context->skipsBadRows = true;
  TableScanner scanner(context, format, {0});
  Ledger ledger;
  scanner.scan(chunk, {0, kRowCount}, &ledger);
  const auto& counts = scanner.statistics().outcomeCounts;
  check(std::accumulate(counts.begin(), counts.end(), u64{0}) == kRowCount);
  check(ledger.size() == counts[0] && ledger.size() > 100);
  check(catchErrorCode([&] { scanner.scan(chunk, {0, kRowCount + 1}, &ledger); }) == "INTERNAL");
}

TEST(rowsWithoutHashKeepTheirMaximumCountPerFile) {
  Task task(4);
  const auto ledger = createRandomLedger(3, 100'000, 6);
  using Key = std::tuple<u64, u32, u32, double>;
  std::map<std::pair<Key, u32>, u32> countInFile;
  std::map<Key, u32> maxCount;
  u32 expectedRowCount = 0;
  for (u32 row = 0; row < ledger->size(); ++row) {
    const Transaction& transaction = (*ledger)[row];
    const Key key{transaction.identity, transaction.from, transaction.to, transaction.amount};
    if (transaction.identity == 0) {
      ++expectedRowCount;
    } else if (++countInFile[{key, ledger->getFile(row)}] > maxCount[key]) {
      ++maxCount[key];
      ++expectedRowCount;
    }
  }
  check(dropDuplicates(task, *ledger) == 100'000 - expectedRowCount &&
        ledger->size() == expectedRowCount);
  check(catchErrorCode([&] { ledger->append({0, 0, -1, 0, 0}); }) == "INVALID_INPUT");
  check(catchErrorCode([&] { ledger->append({0, 99, 1, 0, 0}); }) == "INVALID_INPUT");
}

}  // namespace
}  // namespace tsgn::test
