#include "read/spill.h"

#include <cstring>
#include <optional>

#include "read/file_batch.h"
#include "runtime/error.h"
#include "runtime/ordered_file.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

u64 getSpillBytes(const std::filesystem::path& path) {
  return std::filesystem::exists(path) ? std::filesystem::file_size(path) : 0;
}

// Reading an address has two dependent cache misses, so each starts several rows before its use.
void prefetchLaterAddresses(const Ledger& ledger, u32 row) {
  constexpr u32 kPrefetchDistance = 8;
  if (row + (2 * kPrefetchDistance) >= ledger.size()) return;
  for (const auto side : {&Transaction::from, &Transaction::to}) {
    ledger.addresses.prefetchView(ledger[row + (2 * kPrefetchDistance)].*side);
    ledger.addresses.prefetchText(ledger[row + kPrefetchDistance].*side);
  }
}

void spillOwnRows(Task& task, const Ledger& ledger, const std::filesystem::path& path) {
  constexpr size_t kRowsPerChunk = 4096;
  // A record has more than one byte, so these ids are below those of the next call.
  const u64 firstId = getSpillBytes(path);
  const size_t chunkCount = (ledger.size() + kRowsPerChunk - 1) / kRowsPerChunk;
  appendChunks(task, path, chunkCount, [&](size_t chunkIndex, TextBuffer& bytes) {
    const size_t end = std::min<size_t>(ledger.size(), (chunkIndex + 1) * kRowsPerChunk);
    for (auto row = static_cast<u32>(chunkIndex * kRowsPerChunk); row < end; ++row) {
      prefetchLaterAddresses(ledger, row);
      const auto& [from, to, amount, time, identity] = ledger[row];
      const std::string_view sender = ledger.addresses.getText(from);
      const std::string_view receiver = ledger.addresses.getText(to);
      const std::string_view details = getBytes(ledger.getDetails(row));
      const SpillHeader header{firstId + row,
                               amount,
                               time,
                               identity,
                               ledger.getFacts(row).encode(),
                               ledger.getFile(row),
                               static_cast<u32>(sender.size()),
                               static_cast<u32>(receiver.size()),
                               static_cast<u32>(details.size())};
      bytes.appendAll(std::string_view(reinterpret_cast<const char*>(&header), sizeof header),
                      sender, receiver, details);
    }
  });
}

// Removes the first record from `bytes` and returns it, or nullopt if it is incomplete.
std::optional<SpilledRow> takeRecord(std::string_view& bytes) {
  SpillHeader header{};
  if (bytes.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  // Each record's offset depends on the previous header, so the CPU cannot load them in parallel.
  constexpr size_t kPrefetchBytes = 2048;
  for (const size_t offset : {kPrefetchBytes, kPrefetchBytes + 64})
    prefetch(bytes.data() + std::min(offset, bytes.size()));
  const u64 size =
      sizeof header + u64{header.senderBytes} + header.receiverBytes + header.detailBytes;
  if (bytes.size() < size) return std::nullopt;
  const SpilledRow row{header, bytes.substr(0, size)};
  bytes.remove_prefix(size);
  return row;
}

}  // namespace

void SpilledRow::appendTo(Ledger& ledger) const {
  const RowFacts facts = RowFacts::decode(encodedFacts);
  Ledger& store = ledger.selectLedger(facts);
  store.append({store.addresses.intern(HashedAddress(getSender())),
                store.addresses.intern(HashedAddress(getReceiver())), amount, time, identity},
               file, store.restoreDetails(getDetails()), facts);
}

void spillLedger(Task& task, const Ledger& ledger, const std::filesystem::path& path) {
  spillOwnRows(task, ledger, path);
  if (const Ledger* supplement = ledger.getSupplement()) spillOwnRows(task, *supplement, path);
}

size_t countSpillPartitions(const std::filesystem::path& path, double maxLedgerBytes) {
  require(maxLedgerBytes >= kMinPartitionBytes, "maxLedgerBytes must be at least 4,096.");
  return 1 + static_cast<size_t>(2 * static_cast<double>(getSpillBytes(path)) / maxLedgerBytes);
}

void forEachSpillBlock(Task& task, const std::filesystem::path& path,
                       const SpillBlockVisitor& visit) {
  constexpr size_t kBlockBytes = size_t{1} << 19;
  const u64 fileBytes = getSpillBytes(path);
  Buffer<char> window(std::min<u64>(fileBytes, 32 * kBlockBytes));
  for (u64 offset = 0; offset < fileBytes;) {
    const span<char> bytes = window.view(0, std::min<u64>(window.size(), fileBytes - offset));
    readFileRange(toUtf8(path), offset, bytes);
    std::vector<std::string_view> blocks;
    for (std::string_view rest(bytes.data(), bytes.size()); const auto row = takeRecord(rest);) {
      if (blocks.empty() || blocks.back().size() >= kBlockBytes)
        blocks.push_back(row->record.substr(0, 0));
      blocks.back() = {blocks.back().data(), blocks.back().size() + row->record.size()};
      offset += row->record.size();
    }
    if (blocks.empty()) {
      require(bytes.size() < fileBytes - offset, "The spill file ends in an incomplete record.");
      window = Buffer<char>(2 * window.size());
    }
    parallelForOrdered(task, blocks.size(), [&](size_t block, unsigned, const auto& enter) {
      std::vector<SpilledRow> rows;
      for (std::string_view rest = blocks[block]; const auto row = takeRecord(rest);)
        rows.push_back(*row);
      visit(rows, enter);
      return LoopControl::Continue;
    });
  }
}

void loadSpilledRows(Task& task, const std::filesystem::path& path, Ledger& ledger) {
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    Ledger blockLedger;
    for (const SpilledRow& row : rows) row.appendTo(blockLedger);
    enter();
    ledger.appendLedger(blockLedger);
  });
}

void exportSpilledRows(Task& task, const std::filesystem::path& path,
                       const std::filesystem::path& textPath) {
  appendBytes(textPath, {});
  forEachSpillBlock(task, path, [&](span<const SpilledRow> rows, const auto& enter) {
    TextBuffer text;
    Arena arena;
    const auto replaceControl = [](char c) { return static_cast<u8>(c) < ' ' ? ' ' : c; };
    for (const SpilledRow& row : rows) {
      for (const std::string_view address : {row.getSender(), row.getReceiver()}) {
        text.commit(
            std::ranges::transform(address, text.reserve(address.size()), replaceControl).out);
        text.append("\t");
      }
      const PackedDetails* details = PackedDetails::restore(row.getDetails(), arena);
      const bool isUnique = details != nullptr && details->isUnique();
      const bool isInternal = details != nullptr && details->getKind() == TransferKind::Internal;
      text.appendAll(row.amount, "\t", row.time, "\t", row.identity, "\t", row.file, "\t",
                     isUnique ? digestText(row.getDetails()) | 1 : 0, "\t",
                     row.encodedFacts | (isInternal ? kExportedInternalBit : 0),
                     std::string_view(row.isSupplemental() ? "\t1\n" : "\t0\n"));
    }
    enter();
    appendBytes(textPath, text.text());
  });
}

}  // namespace tsgn
