#pragma once

#include <filesystem>
#include <limits>

#include "estimators/tree_walker.h"
#include "investigate/blocklist.h"
#include "monitor/accounts.h"
#include "monitor/block_attempts.h"
#include "read/ledger.h"

namespace tsgn {

// The number of blocks that can be undone. Ethereum finalises a block after 64 to 96 more.
inline constexpr size_t kMaxUndoDepth = 128;
// Above this transfer count, a history is truncated to its newest kMaxTransfersPerAccount / 2
// transfers, so that one hub cannot evict all other accounts.
inline constexpr size_t kMaxTransfersPerAccount = 100'000;
// The `completeSince` of a history from which nothing is missing.
inline constexpr double kUnboundedPast = -std::numeric_limits<double>::infinity();

struct BlockHeader {
  u64 number = 0;
  double time = 0;
  std::string hash;  // empty if unknown
};

// Account histories as graphs, the input of batch scoring. All lists are in the same order.
struct Snapshot {
  std::vector<std::string> addresses;
  std::vector<u8> isComplete;
  GraphSet graphs;
  bool hasStatus = true;
};

struct BlockResult {
  size_t scoredCount = 0;
  std::vector<std::string> retracted;
  std::optional<u64> firstReplacedNumber;  // of the blocks that were undone
  Snapshot alerted;
  Snapshot exposed;  // the accounts that have a new transfer with a listed address
  BlockAttempts attempts;

  [[nodiscard]] bool hasEvents() const {
    return firstReplacedNumber || !alerted.addresses.empty() || !exposed.addresses.empty() ||
           !attempts.victims.empty();
  }
};

// An account gets one alert, when the sum of the tree outputs first exceeds `threshold`, or at its
// first transfer if it is in `blocklist`.
struct AlertRule {
  const TreeWalker* trees;
  double threshold;
  FeatureSet featureSet = FeatureSet::Flow;  // of `trees`; it determines which rows are stored
  const Blocklist* blocklist = nullptr;
  bool storesCitations = false;  // of new transfers, for the evidence of alerts

  [[nodiscard]] bool isListed(std::string_view address) const {
    return blocklist != nullptr && blocklist->contains(address);
  }
};

// The account histories of a stream of blocks, with an undo log of the last blocks. Not
// thread-safe. Addresses must be canonical.
class Chain {
 public:
  // `isFromStart`: no account has a transaction before the first block. `hasWatchlist`: only
  // accounts that are on the watchlist or backfilled are followed.
  Chain(size_t maxBytes, bool isFromStart, bool hasWatchlist)
      : maxBytes_(maxBytes),
        hasWatchlist_(hasWatchlist),
        observedSince_((isFromStart ? -1 : 1) * std::numeric_limits<double>::infinity()) {}
  void addToWatchlist(std::string_view address);
  // Suppresses the account's alerts. This flag is not saved in the state file.
  void allowAccount(std::string_view address);

  // Adds a block, replacing those from `header.number` on. Does nothing if a block with the same
  // number and hash is stored. If the block cannot follow its parent, throws and changes nothing.
  // All rows get `header.time`. `kinds` are those that the source of `rows` lists.
  BlockResult push(Task& task, AlertRule alertRule, const BlockHeader& header,
                   std::string_view parentHash, const Ledger& rows, ListedKinds kinds = {});
  // Estimates the cost of `push` in transactions, for startJob. Returns kNone if it is large.
  [[nodiscard]] size_t estimatePushCost(const BlockHeader& header, const Ledger& rows) const;

  // Undoes the blocks from `number` on, and returns the addresses whose alerts are retracted.
  std::vector<std::string> undoBlocksFrom(u64 number);

  // Adds the account's transactions in `rows` that are not stored, and scores it again. Removes no
  // transaction. The history stays partial if `rows` demonstrably lack a part of it.
  Snapshot backfill(Task& task, AlertRule alertRule, std::string_view address, const Ledger& rows,
                    ListedKinds kinds = {});

  [[nodiscard]] Snapshot createSnapshot(Task& task, std::vector<std::string> addresses) const;

  // Records that some rows had no status, so histories may include failed transactions.
  void recordMissingStatus() { hasStatus_ = false; }
  [[nodiscard]] const Accounts& accounts() const { return accounts_; }
  [[nodiscard]] const BlockHeader* head() const;
  [[nodiscard]] size_t bytes() const;

  // Appends the state to `path`, in the format that state_file.cc describes.
  void appendTo(Task& task, const std::filesystem::path& path) const;
  // Reads a state from the byte range [begin, end) of `path`. Corruption throws INVALID_INPUT.
  // `version` is the format version, from 1 to 3.
  static Chain load(Task& task, const std::filesystem::path& path, u64 begin, u64 end,
                    size_t maxBytes, u32 version);

 private:
  // An entry of the undo log. Each id owns one reference to its account.
  struct Block {
    BlockHeader header;
    std::vector<u32> touchedIds, alertedIds;
  };

  // What remains to be done for a block whose transfers are stored.
  struct BlockWork {
    std::vector<u32> dueIds;      // the accounts to score
    std::vector<u32> exposedIds;  // may have duplicates
    std::vector<NewTransfer> attemptCandidates;
  };

  // Returns the last block below `number`, or null. Throws if block `number` is final.
  [[nodiscard]] const Block* findBlockBefore(u64 number) const;
  [[nodiscard]] bool isFollowed(std::string_view address) const;
  [[nodiscard]] double getCompleteSince(const Account& account) const;
  void setCompleteSince(u32 id, double since);
  [[nodiscard]] Coverage getCoverage(const Account& account) const;
  // A newly tracked account is complete from `time` on or, if it is followed, from
  // `observedSince_`.
  void track(u32 id, double time);
  void releaseAccounts(const Block& block);
  void appendTransfer(u32 id, const StoredTransfer& transfer, const PackedDetails* details,
                      const AlertRule& alertRule, BlockWork& work);
  BlockWork appendBlock(const BlockHeader& header, const Ledger& rows, const AlertRule& alertRule);
  [[nodiscard]] Snapshot createExposedSnapshot(Task& task, span<const u32> ids) const;
  void scoreAccounts(Task& task, AlertRule alertRule, span<const u32> ids);
  void truncateHistory(u32 id);
  void evictToBudget();

  Accounts accounts_;
  std::deque<Block> blocks_;
  Arena scratch_;  // for the first batch of accounts in each block, which is usually the only one
  size_t maxBytes_;
  size_t touchedCount_ = 0;
  u64 firstNumber_ = std::numeric_limits<u64>::max();  // the lowest block number ever pushed
  bool isFirstFinal_ = false;  // the oldest block is stored only as a parent
  bool hasWatchlist_;
  // A followed account that is not tracked has no row from this time on. Infinity before the first
  // block of a cold start.
  double observedSince_;
  ListedKinds streamedKinds_;
  bool hasStatus_ = true;
  // The number of gaps in the block stream. The stream is contiguous since `gapTime_`.
  u32 epoch_ = 0;
  double gapTime_ = 0;
};

}  // namespace tsgn
