#pragma once

#include <optional>
#include <vector>

#include "describe/activity.h"
#include "investigate/lookalike_index.h"

namespace tsgn {

// `Payment` is no attempt: it is a real transfer to the look-alike of an earlier attempt.
enum class PoisoningKind : u8 { Dust, ZeroValue, FakeToken, Payment };

// A counterparty that another address resembles.
struct GenuineMatch {
  u32 genuine = kNone;  // as in Transfer::counterparty
  AddressMatch match;
  bool isVerified = false;  // one of its transfers is in an asset that is known to be authentic
};

// A transfer between an account and a look-alike.
struct PoisoningRow : GenuineMatch {
  u32 transfer = 0;  // an index into Activity::transfers
  PoisoningKind kind = PoisoningKind::Dust;
};

enum class RecipientStatus : u8 {
  New,        // it has no real transfer, and resembles no counterparty
  Known,      // it has a real transfer
  Lookalike,  // it resembles a counterparty, and has made no attempt
  Poisoned,   // it has made an attempt
};

struct RecipientMatch : GenuineMatch {
  RecipientStatus status = RecipientStatus::New;
};

// The zero address is the sender of minted tokens, and no account that could be a victim.
inline bool mayBeVictim(std::string_view address) {
  return !address.empty() && address != "0x0000000000000000000000000000000000000000";
}

// Whether anyone but the account can have put `transfer` into its history at little cost. Only such
// a transfer can be an attempt.
bool mayBeAttempt(const Transfer& transfer);

// The attempts at address poisoning in one account's activity, and its genuine counterparties. No
// result depends on the order of transfers with equal times, or on later transfers.
class PoisoningScan {
 public:
  // `activity.addresses` must be set. It, the transfers and `arena` must outlive the scan.
  PoisoningScan(const Activity& activity, Arena& arena);

  // In ascending order of `transfer`.
  [[nodiscard]] const std::vector<PoisoningRow>& getRows() const { return rows_; }

  // Classifies the canonical `address`. `id` is its index in `activity.addresses`, or kNone.
  [[nodiscard]] RecipientMatch checkRecipient(std::string_view address, u32 id) const;

 private:
  // The strongest evidence that a counterparty is genuine, in ascending order.
  enum class Trust : u8 { None, UnverifiedPayer, UnverifiedPayee, Payer, Payee };
  // What the history shows about a token. A higher value replaces a lower one.
  enum class TokenState : u8 { Unknown, Received, Forged, Authentic };
  // Transfers with equal times are examined in this order, so that a genuine payment precedes an
  // attempt in the same block.
  enum class Stage : u8 { Real, SentReceivedToken, SentUnknownToken, SentZero, Incoming, Ignored };

  struct Counterparty {
    GenuineMatch imitated;  // `genuine` is set once it has made an attempt
    double firstTime = 0;   // of its first real transfer
    // The value of Pool::transferCount before its last real transfer, for each pool.
    std::array<u32, 2> lastPositions{};
    Trust trust = Trust::None;
    u8 countedStages = 0;  // a bit for each element of `candidateCounts_` that includes it
    bool isAccount = false;
    bool isCalled = false;
    bool isPaid = false;
  };

  // The genuine counterparties that an address can match by chance: the payees, or all of them.
  struct Pool {
    u32 counterpartyCount = 0;
    u32 transferCount = 0;
  };

  struct StagedTransfer {
    Stage stage;
    u32 index;
    std::optional<PoisoningRow> row;
  };

  [[nodiscard]] TokenState getTokenState(u32 token) const;
  void raiseTokenState(u32 token, TokenState state);
  [[nodiscard]] double getDustLimit(const Transfer& transfer) const;
  [[nodiscard]] Stage findStage(const Transfer& transfer) const;
  void recordTokenEvidence(const Transfer& transfer);

  [[nodiscard]] bool isCopy(const Transfer& transfer, u32 genuine) const;
  [[nodiscard]] std::optional<PoisoningKind> classifyAttempt(const Transfer& transfer, Stage stage,
                                                             u32 genuine) const;
  [[nodiscard]] bool isChanceMatch(Stage stage, u32 genuine, const AddressMatch& match) const;
  template <class Accept>
  [[nodiscard]] GenuineMatch findGenuine(std::string_view address, const Accept& accept) const;
  [[nodiscard]] std::optional<PoisoningRow> findRow(const StagedTransfer& staged) const;

  void recordRealTransfer(u32 index, Stage stage, const std::array<Pool, 2>& previousPools);
  void scanStage(span<StagedTransfer> transfers);

  Activity activity_;
  span<Counterparty> counterparties_;
  LookalikeIndex genuineIndex_;
  // Maps a token to the index of its first transfer, which is its index in `tokenStates_`.
  IdMap<u32> tokenIndices_;
  span<TokenState> tokenStates_;
  // Maps a counterparty and an asset to an index into `largestAmounts_`.
  IdMap<u64> assetIndices_;
  span<double> largestAmounts_;
  IdMap<u64> realAmounts_;  // the set of digests of a counterparty and an amount
  std::array<Pool, 2> pools_;
  // For each stage, the counterparties that entered the history by one of its transfers.
  std::array<u32, static_cast<size_t>(Stage::Ignored)> candidateCounts_{};
  bool hasTokens_ = false;
  bool hasWholeTokenUnits_ = false;
  std::vector<PoisoningRow> rows_;
};

}  // namespace tsgn
