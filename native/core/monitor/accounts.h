#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "monitor/citation.h"
#include "monitor/stored_transfer.h"

namespace tsgn {

// The kinds of transfer that a source lists, besides transactions.
struct ListedKinds {
  bool hasInternal = false;
  bool hasTokens = false;

  void merge(const ListedKinds& other) {
    hasInternal = hasInternal || other.hasInternal;
    hasTokens = hasTokens || other.hasTokens;
  }
};

struct Account {
  std::string address;
  // Sorted by time. `counterparty` is an account id.
  std::vector<StoredTransfer> transfers;
  std::vector<Citation> citations;  // empty, or one for each transfer
  // No transfer from this time on is missing, unless blocks were skipped after `epoch`.
  double completeSince = 0;
  u32 epoch = 0;
  u32 referenceCount = 0;
  u32 olderId = kNone, newerId = kNone;  // the neighbours in the LRU list
  bool isTracked = false;  // its history is stored; otherwise it is only a counterparty of others
  bool isOnWatchlist = false;
  bool isAlerted = false;
  bool isAllowed = false;
  ListedKinds backfilledKinds;
};

// Returns the index of the first transfer at or after `time`.
inline size_t findFirstTransferFrom(span<const StoredTransfer> transfers, double time) {
  return static_cast<size_t>(std::ranges::lower_bound(transfers, time, {}, &StoredTransfer::time) -
                             transfers.begin());
}

// A table of reference-counted accounts, indexed by id and by address. An id is reused once its
// reference count is 0. The tracked accounts form an intrusive LRU list.
class Accounts {
 public:
  // Adds a reference to the account of `address`, creating it if needed, and returns its id.
  u32 acquire(std::string_view address);
  // Adds a reference to the account `id`, and returns `id`.
  u32 acquire(u32 id);
  // Removes a reference, and deletes the account if it was the last.
  void release(u32 id);

  // Returns the id of `address`, or kNone if it is absent.
  [[nodiscard]] u32 find(std::string_view address) const;
  Account& operator[](u32 id) { return entries_[id]; }
  const Account& operator[](u32 id) const { return entries_[id]; }
  [[nodiscard]] u32 idBound() const { return static_cast<u32>(entries_.size()); }

  // Starts storing the account's history if needed, and makes it the most recently used.
  void track(u32 id);
  // Deletes the history of a tracked account, and stops tracking it.
  void evict(u32 id);
  [[nodiscard]] u32 oldestId() const { return oldestId_; }
  [[nodiscard]] size_t trackedCount() const { return trackedCount_; }

  // Returns the citation of a row, and adds a reference to its token. `details` may be null.
  Citation acquireCitation(const PackedDetails* details);
  // Takes ownership of one reference to the transfer's counterparty, and one to the citation's
  // token. Unless transfers are appended in order, call sortTransfersFrom afterwards.
  void append(u32 id, const StoredTransfer& transfer, const Citation& citation);
  void sortTransfersFrom(u32 id, size_t firstIndex);
  // Erases the transfers from `firstIndex` on that satisfy `isErased`.
  void eraseTransfersIf(u32 id, size_t firstIndex,
                        const std::function<bool(const StoredTransfer&)>& isErased);
  // Erases the backfilled transfers at or after `time` from every account.
  void eraseBackfilledFrom(double time);

  // Returns the history of account `id`, allocated in `arena`, as buildActivity would.
  [[nodiscard]] Activity getActivity(u32 id, const Coverage& coverage, Arena& arena) const;

  [[nodiscard]] size_t bytes() const { return bytes_; }
  // Whether adding `addedCount` accounts would rehash the address index, which takes linear time.
  [[nodiscard]] bool wouldRehash(size_t addedCount) const {
    return ids_.size() + addedCount >= ids_.bucket_count();
  }

 private:
  void unlinkFromLru(u32 id);

  std::deque<Account> entries_;
  std::vector<u32> freeIds_;
  std::unordered_map<std::string_view, u32> ids_;
  u32 oldestId_ = kNone, newestId_ = kNone;
  size_t trackedCount_ = 0;
  size_t bytes_ = 0;
  // An upper bound on the time of every backfilled transfer.
  double maxBackfillTime_ = -std::numeric_limits<double>::infinity();
};

}  // namespace tsgn
