// The body of a monitor's state file, format 3. Numbers are little-endian, and a string or a list
// starts with its length as a u32. Format 2 lacks the fields in braces, and format 1 also those
// in brackets.
//
//   u8 hasWatchlist, isLossless, hasStatus, isFirstFinal; u64 firstNumber;
//       [f64 observedSince; u8 hasInternal, hasTokens]
//   list of accounts:  string address; u8 isOnWatchlist, isAlerted
//   list of histories, the least recently used first:  u32 account; f64 completeSince;
//       [u8 hasInternal, hasTokens]; {u8 hasCitations};
//       list of transfers:  f64 time, amount; u32 counterparty, block; u8 isIncoming;
//           [u8 isInternal; u64 RowFacts::encode];
//           {if hasCitations: 32 bytes of hash; u32 token account, or 2^32 - 1}
//   list of blocks:  u64 number; f64 time; string hash; list of u32 touched; list of u32 alerted

#include <cmath>
#include <fstream>

#include "monitor/chain.h"
#include "runtime/ordered_file.h"

namespace tsgn {
namespace {

template <class... Values>
void writeBinary(TextBuffer& out, Values... values) {
  (out.append(std::string_view(reinterpret_cast<const char*>(&values), sizeof values)), ...);
}

void writeString(TextBuffer& out, std::string_view text) {
  writeBinary(out, static_cast<u32>(text.size()));
  out.append(text);
}

void appendList(Task& task, const std::filesystem::path& path, size_t count,
                const std::function<void(size_t index, TextBuffer& out)>& writeItem) {
  constexpr size_t kItemsPerChunk = 256;
  appendChunks(task, path, (count / kItemsPerChunk) + 1, [&](size_t chunkIndex, TextBuffer& out) {
    if (chunkIndex == 0) writeBinary(out, static_cast<u32>(count));
    for (size_t i = chunkIndex * kItemsPerChunk;
         i < std::min(count, (chunkIndex + 1) * kItemsPerChunk); ++i)
      writeItem(i, out);
  });
}

// Reads and validates the values in a byte range of a file.
class StateReader {
 public:
  StateReader(const Task& task, const std::filesystem::path& path, u64 begin, u64 end)
      : task_(&task), file_(path, std::ios::binary), offset_(begin), end_(end) {
    checkValid(begin <= end && file_.seekg(static_cast<std::streamoff>(begin)), "a readable body");
  }

  void checkValid(bool condition, std::string_view expected) const {
    if (!condition) throwCorrupt(expected);
  }

  template <class T>
  T readValue() {
    T value{};
    readBytes(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  bool readFlag() { return readBelow<u8>("a flag", 2) == 1; }

  template <class T = u32>
  T readBelow(std::string_view name, u64 bound) {
    const T value = readValue<T>();
    if (value >= bound) throwCorrupt(name, " below ", bound, ", received ", u64{value});
    return value;
  }

  double readInRange(std::string_view name, double min, double max) {
    const auto value = readValue<double>();
    if (value >= min && value <= max) return value;
    throwCorrupt(name, " from ", min, " to ", max, ", received ", value);
  }

  std::string readString() {
    std::string text(readBelow("a string length", end_ - offset_), '\0');
    readBytes(text.data(), text.size());
    return text;
  }

  void readList(const auto& readItem) {
    for (u32 count = readBelow("a list length", end_ - offset_); count > 0; --count) {
      task_->checkCancelled();
      readItem();
    }
  }

  [[nodiscard]] bool isAtEnd() const { return offset_ == end_; }

 private:
  // The message is a clause, which the TypeScript layer appends to the path.
  template <class... Parts>
  [[noreturn]] void throwCorrupt(const Parts&... expected) const {
    TextBuffer message;
    message.appendAll("at byte ", offset_, ", expected ", expected...);
    throw Error("INVALID_INPUT", std::string(message.text()));
  }

  void readBytes(char* bytes, size_t count) {
    if (count > end_ - offset_ || !file_.read(bytes, static_cast<std::streamsize>(count)))
      throwCorrupt(u64{count}, " more bytes");
    offset_ += count;
  }

  const Task* task_;
  std::ifstream file_;
  u64 offset_;
  u64 end_;
};

// Acquires one reference to each account.
void readAccounts(StateReader& input, Accounts& accounts) {
  input.readList([&] {
    const std::string address = input.readString();
    std::string buffer;
    input.checkValid(!address.empty() && canonicalizeAddress(address, buffer) == address &&
                         accounts.find(address) == kNone,
                     "a unique canonical address");
    const u32 id = accounts.acquire(address);
    accounts[id].isOnWatchlist = input.readFlag();
    accounts[id].isAlerted = input.readFlag();
  });
}

ListedKinds readListedKinds(StateReader& input) { return {input.readFlag(), input.readFlag()}; }

StoredTransfer readTransfer(StateReader& input, u32 account, u32 idBound, bool hasActivity) {
  const double time = input.readInRange("a transfer's time", -kMaxAbsoluteTime, kMaxAbsoluteTime);
  const double amount = input.readInRange("an amount", 0, kMaxAmount) + 0.0;
  const u32 counterparty = input.readBelow("an account id", idBound);
  const auto block = input.readValue<u32>();
  const bool isIncoming = input.readFlag();
  const bool isInternal = hasActivity && input.readFlag();
  StoredTransfer transfer(time, amount, RowFacts::decode(hasActivity ? input.readValue<u64>() : 0));
  transfer.counterparty = counterparty;
  transfer.block = block;
  transfer.isSelf = counterparty == account;
  transfer.isOutgoing = !isIncoming || transfer.isSelf;
  transfer.isInternal = isInternal;
  return transfer;
}

// Acquires one reference to the citation's token.
Citation readCitation(StateReader& input, Accounts& accounts) {
  const Citation citation{input.readValue<decltype(Citation::hash)>(), input.readValue<u32>()};
  if (citation.tokenId == kNone) return citation;
  input.checkValid(citation.tokenId < accounts.idBound(), "a token's account id");
  accounts.acquire(citation.tokenId);
  return citation;
}

void readTransfers(StateReader& input, Accounts& accounts, u32 id, u32 version) {
  const bool hasCitations = version >= 3 && input.readFlag();
  input.readList([&] {
    const StoredTransfer transfer = readTransfer(input, id, accounts.idBound(), version >= 2);
    const std::vector<StoredTransfer>& transfers = accounts[id].transfers;
    input.checkValid(transfers.empty() || transfers.back().time <= transfer.time,
                     "transfers in order of time");
    accounts.acquire(transfer.counterparty);
    accounts.append(id, transfer, hasCitations ? readCitation(input, accounts) : Citation{});
  });
}

}  // namespace

void Chain::appendTo(Task& task, const std::filesystem::path& path) const {
  std::vector<u32> liveIds, trackedIds, savedIds(accounts_.idBound());
  for (u32 id = 0; id < accounts_.idBound(); ++id) {
    savedIds[id] = liveIds.size();
    if (accounts_[id].referenceCount > 0) liveIds.push_back(id);
  }
  for (u32 id = accounts_.oldestId(); id != kNone; id = accounts_[id].newerId)
    trackedIds.push_back(id);

  appendChunks(task, path, 1, [&](size_t, TextBuffer& out) {
    writeBinary(out, hasWatchlist_, observedSince_ == -std::numeric_limits<double>::infinity(),
                hasStatus_, isFirstFinal_, firstNumber_, observedSince_, streamedKinds_.hasInternal,
                streamedKinds_.hasTokens);
  });
  appendList(task, path, liveIds.size(), [&](size_t index, TextBuffer& out) {
    const Account& account = accounts_[liveIds[index]];
    writeString(out, account.address);
    writeBinary(out, account.isOnWatchlist, account.isAlerted);
  });
  appendList(task, path, trackedIds.size(), [&](size_t index, TextBuffer& out) {
    const Account& account = accounts_[trackedIds[index]];
    writeBinary(out, savedIds[trackedIds[index]], getCompleteSince(account),
                account.backfilledKinds.hasInternal, account.backfilledKinds.hasTokens,
                !account.citations.empty(), static_cast<u32>(account.transfers.size()));
    for (size_t row = 0; row < account.transfers.size(); ++row) {
      const StoredTransfer& transfer = account.transfers[row];
      writeBinary(out, transfer.time, transfer.amount, savedIds[transfer.counterparty],
                  transfer.block, !transfer.isOutgoing, bool{transfer.isInternal},
                  transfer.getFacts().encode());
      if (account.citations.empty()) continue;
      const auto& [hash, tokenId] = account.citations[row];
      writeBinary(out, hash, tokenId == kNone ? kNone : savedIds[tokenId]);
    }
  });
  appendList(task, path, blocks_.size(), [&](size_t index, TextBuffer& out) {
    const auto& [header, touchedIds, alertedIds] = blocks_[index];
    writeBinary(out, header.number, header.time);
    writeString(out, header.hash);
    for (const auto* ids : {&touchedIds, &alertedIds}) {
      writeBinary(out, static_cast<u32>(ids->size()));
      for (const u32 id : *ids) writeBinary(out, savedIds[id]);
    }
  });
}

Chain Chain::load(Task& task, const std::filesystem::path& path, u64 begin, u64 end,
                  size_t maxBytes, u32 version) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  StateReader input(task, path, begin, end);
  Chain chain(maxBytes, false, false);
  const bool hasActivity = version >= 2;
  bool isLossless = false;
  for (bool* flag : {&chain.hasWatchlist_, &isLossless, &chain.hasStatus_, &chain.isFirstFinal_})
    *flag = input.readFlag();
  chain.firstNumber_ = input.readValue<u64>();
  if (hasActivity) {
    chain.observedSince_ = input.readInRange("the stream's start time", -kInfinity, kInfinity);
    chain.streamedKinds_ = readListedKinds(input);
  }

  Accounts& accounts = chain.accounts_;
  const auto readAccountId = [&] { return input.readBelow("an account id", accounts.idBound()); };
  readAccounts(input, accounts);

  input.readList([&] {
    const u32 id = readAccountId();
    input.checkValid(!accounts[id].isTracked, "at most one history per account");
    accounts.track(id);
    chain.setCompleteSince(id, input.readInRange("a history's start time", -kInfinity, kInfinity));
    if (hasActivity) accounts[id].backfilledKinds = readListedKinds(input);
    readTransfers(input, accounts, id, version);
  });

  input.readList([&] {
    Block block{{input.readBelow<u64>("a block number", u64{1} << 53),
                 input.readInRange("a block time", 0, kMaxAbsoluteTime), input.readString()},
                {},
                {}};
    for (auto* ids : {&block.touchedIds, &block.alertedIds})
      input.readList([&] { ids->push_back(accounts.acquire(readAccountId())); });
    const BlockHeader* const parent = chain.head();
    input.checkValid(chain.blocks_.size() <= kMaxUndoDepth, "no more blocks than the undo depth");
    input.checkValid(parent == nullptr || (parent->number < block.header.number &&
                                           parent->time <= block.header.time),
                     "blocks in order of number and time");
    chain.touchedCount_ += block.touchedIds.size();
    chain.blocks_.push_back(std::move(block));
  });
  input.checkValid(input.isAtEnd(), "the end of the body");
  input.checkValid(!chain.isFirstFinal_ || !chain.blocks_.empty(), "a final block");
  if (isLossless) {
    chain.observedSince_ = -kInfinity;
  } else if (!hasActivity && chain.head() != nullptr) {
    // Format 1 does not record when the last account was evicted.
    chain.observedSince_ = std::nextafter(chain.head()->time, kInfinity);
  }

  // Reading an address acquired a reference, which only accounts on the watchlist keep.
  for (u32 id = 0; id < accounts.idBound(); ++id) {
    if (!accounts[id].isOnWatchlist) accounts.release(id);
  }
  chain.evictToBudget();
  return chain;
}

}  // namespace tsgn
