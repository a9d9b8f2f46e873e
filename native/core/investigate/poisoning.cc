// Finds address poisoning in one pass over an account's activity. Counterparties with a real
// transfer enter a LookalikeIndex. A transfer that an attacker can cause at little cost is an
// attempt if its counterparty resembles an indexed one, more closely than chance explains.
// docs/poisoning.md states the rules.
// Preconditions: the transfers are in ascending time.
// Cost: expected O(n) time and memory for n transfers, plus sorting those with equal times.

#include "investigate/poisoning.h"

#include <cmath>
#include <tuple>
#include <utility>

#include "describe/history.h"
#include "read/cell.h"
#include "read/known_tokens.h"

namespace tsgn {
namespace {

// An amount is also dust if it is at most this fraction of the genuine counterparty's largest, and
// within kMaxDustMultiple times the asset's limit.
constexpr double kRelativeDustShare = 0.01;
constexpr double kMaxDustMultiple = 10;
constexpr double kUnlistedTokenDustLimit = 1;
// A match is attributed to chance if more than this many are expected among random addresses.
constexpr double kMaxExpectedMatches = 0.05;

constexpr size_t kPayeePool = 0;
constexpr size_t kGenuinePool = 1;

bool isUnlistedToken(u32 token) { return token != 0 && findKnownToken(token) == nullptr; }

bool isOwnCall(const Transfer& transfer) {
  return transfer.isOutgoing && transfer.token == 0 &&
         (transfer.callData == CallData::Present || transfer.isCreation);
}

u64 createAssetKey(u32 counterparty, u32 token) { return (u64{counterparty} << 32) | token; }

// Sources round amounts, so they are compared in single precision.
u64 createAmountKey(u32 counterparty, double amount) {
  constexpr int kDroppedBitCount = 29;
  const u64 rounded = std::bit_cast<u64>(amount) + (u64{1} << (kDroppedBitCount - 1));
  return combineDigests(counterparty, rounded >> kDroppedBitCount);
}

}  // namespace

bool mayBeAttempt(const Transfer& transfer) {
  if (transfer.isFailed || transfer.isSelf || isOwnCall(transfer)) return false;
  if (transfer.amount == 0 || isUnlistedToken(transfer.token)) return true;
  return !transfer.isOutgoing &&
         (transfer.token != 0 || transfer.amount <= kMaxDustMultiple * kDust);
}

PoisoningScan::TokenState PoisoningScan::getTokenState(u32 token) const {
  return isUnlistedToken(token) ? tokenStates_[tokenIndices_.find(token)] : TokenState::Authentic;
}

void PoisoningScan::raiseTokenState(u32 token, TokenState state) {
  const u32 index = token == 0 ? kNone : tokenIndices_.find(token);
  if (index != kNone) tokenStates_[index] = std::max(tokenStates_[index], state);
}

// A source has a token's amounts in whole tokens or in its smallest unit. Until a fraction decides
// that, the limit is the higher one.
double PoisoningScan::getDustLimit(const Transfer& transfer) const {
  if (transfer.token == 0) return kDust;
  const KnownToken* const token = findKnownToken(transfer.token);
  if (token == nullptr) return kUnlistedTokenDustLimit;
  return token->dustLimit * (hasWholeTokenUnits_ ? 1 : token->unitsPerToken);
}

void PoisoningScan::recordTokenEvidence(const Transfer& transfer) {
  if (transfer.token != 0) {
    if (transfer.amount != std::floor(transfer.amount)) hasWholeTokenUnits_ = true;
  } else if (hasTokens_ && transfer.isOutgoing && !transfer.isFailed && transfer.amount == 0) {
    // The account has called the contract of a token, to transfer it or to approve a spender.
    raiseTokenState(digestToken(activity_.addresses[transfer.counterparty]), TokenState::Authentic);
  }
}

PoisoningScan::Stage PoisoningScan::findStage(const Transfer& transfer) const {
  if (transfer.isFailed || transfer.isSelf || !counterparties_[transfer.counterparty].isAccount)
    return Stage::Ignored;
  if (!mayBeAttempt(transfer)) return Stage::Real;
  if (!transfer.isOutgoing) {
    const bool isLarge = !isUnlistedToken(transfer.token) &&
                         transfer.amount > kMaxDustMultiple * getDustLimit(transfer);
    return isLarge ? Stage::Real : Stage::Incoming;
  }
  if (transfer.amount == 0) return Stage::SentZero;
  const TokenState state = getTokenState(transfer.token);
  if (state == TokenState::Authentic) return Stage::Real;
  return state == TokenState::Received ? Stage::SentReceivedToken : Stage::SentUnknownToken;
}

// Whether `transfer` repeats the amount of a real transfer of `genuine`.
bool PoisoningScan::isCopy(const Transfer& transfer, u32 genuine) const {
  return realAmounts_.find(createAmountKey(genuine, transfer.amount)) != kNone;
}

// Returns the kind of attempt that `transfer` is, given that its counterparty resembles `genuine`.
std::optional<PoisoningKind> PoisoningScan::classifyAttempt(const Transfer& transfer, Stage stage,
                                                            u32 genuine) const {
  if (stage == Stage::Real) return std::nullopt;
  if (transfer.amount == 0) return PoisoningKind::ZeroValue;
  const u32 assetIndex = assetIndices_.find(createAssetKey(genuine, transfer.token));
  const bool isGenuineAsset = assetIndex != kNone;
  const TokenState state = getTokenState(transfer.token);
  if (state == TokenState::Forged) return PoisoningKind::FakeToken;
  const bool isCopyInOtherToken =
      state != TokenState::Authentic && !isGenuineAsset && isCopy(transfer, genuine);
  if (isCopyInOtherToken) return PoisoningKind::FakeToken;
  if (!transfer.isOutgoing) {
    const KnownToken* const token = findKnownToken(transfer.token);
    const double reference = isGenuineAsset ? largestAmounts_[assetIndex] : 0;
    // Where the unit is unknown, the genuine amount tells dust from a payment in whole tokens.
    const bool isPaymentSized = token != nullptr && transfer.amount > token->dustLimit &&
                                isGenuineAsset && reference < token->unitsPerToken;
    if ((transfer.amount <= getDustLimit(transfer) && !isPaymentSized) ||
        transfer.amount <= kRelativeDustShare * reference)
      return PoisoningKind::Dust;
  }
  if (state == TokenState::Unknown && !isGenuineAsset) return PoisoningKind::FakeToken;
  return std::nullopt;
}

// Two random addresses match in k digits, split in any way, with a probability of at most
// (k + 1) / 16^k. Each candidate so far had that chance with each counterparty that is at least as
// recent as `genuine`. Attackers imitate recent ones, so a busy account stays protected.
bool PoisoningScan::isChanceMatch(Stage stage, u32 genuine, const AddressMatch& match) const {
  const Counterparty& counterparty = counterparties_[genuine];
  const size_t poolIndex = counterparty.isPaid ? kPayeePool : kGenuinePool;
  const Pool& pool = pools_[poolIndex];
  const u32 recentCount =
      std::min(pool.counterpartyCount, pool.transferCount - counterparty.lastPositions[poolIndex]);
  const double probability =
      std::ldexp(match.digitCount + 1.0, -4 * static_cast<int>(match.digitCount));
  return probability * recentCount * candidateCounts_[static_cast<size_t>(stage)] >
         kMaxExpectedMatches;
}

// Returns the best of the counterparties that `address` resembles and that `accept` admits.
template <class Accept>
GenuineMatch PoisoningScan::findGenuine(std::string_view address, const Accept& accept) const {
  const auto getRank = [&](u32 id, const AddressMatch& match) {
    const Counterparty& counterparty = counterparties_[id];
    return std::tuple(counterparty.trust, match.digitCount, -counterparty.firstTime,
                      activity_.addresses[id]);
  };
  GenuineMatch best;
  genuineIndex_.forEachLookalike(address, [&](u32 id, const AddressMatch& match) {
    if (counterparties_[id].imitated.genuine != kNone || !accept(id, match)) return;
    if (best.genuine == kNone || getRank(id, match) > getRank(best.genuine, best.match))
      best = {id, match, counterparties_[id].trust >= Trust::Payer};
  });
  return best;
}

std::optional<PoisoningRow> PoisoningScan::findRow(const StagedTransfer& staged) const {
  const Transfer& transfer = activity_.transfers[staged.index];
  const Counterparty& counterparty = counterparties_[transfer.counterparty];
  GenuineMatch imitated = counterparty.imitated;
  if (imitated.genuine == kNone) {
    if (staged.stage == Stage::Real || counterparty.isCalled || counterparty.trust >= Trust::Payer)
      return std::nullopt;
    imitated = findGenuine(
        activity_.addresses[transfer.counterparty], [&](u32 id, const AddressMatch& match) {
          const Trust trust = counterparties_[id].trust;
          return (counterparty.trust == Trust::None || trust == Trust::Payee) &&
                 classifyAttempt(transfer, staged.stage, id) &&
                 (isCopy(transfer, id) || !isChanceMatch(staged.stage, id, match));
        });
    if (imitated.genuine == kNone) return std::nullopt;
  }
  const auto kind = classifyAttempt(transfer, staged.stage, imitated.genuine);
  if (!kind && !(transfer.isOutgoing && transfer.amount > 0)) return std::nullopt;
  return PoisoningRow{imitated, staged.index, kind.value_or(PoisoningKind::Payment)};
}

// Records a transfer that is no attempt, if it has a value.
void PoisoningScan::recordRealTransfer(u32 index, Stage stage,
                                       const std::array<Pool, 2>& previousPools) {
  const Transfer& transfer = activity_.transfers[index];
  Counterparty& counterparty = counterparties_[transfer.counterparty];
  if (counterparty.imitated.genuine != kNone) return;
  if (isOwnCall(transfer)) counterparty.isCalled = true;
  const TokenState state = getTokenState(transfer.token);
  if (transfer.amount == 0 || state == TokenState::Forged) return;
  if (!transfer.isOutgoing) {
    raiseTokenState(transfer.token, TokenState::Received);
    if (transfer.amount <= getDustLimit(transfer)) return;
  }
  const Trust payeeTrust = stage == Stage::SentUnknownToken ? Trust::UnverifiedPayee : Trust::Payee;
  const Trust payerTrust = state == TokenState::Authentic ? Trust::Payer : Trust::UnverifiedPayer;
  if (counterparty.trust == Trust::None) {
    genuineIndex_.insert(transfer.counterparty);
    counterparty.firstTime = transfer.time;
    ++pools_[kGenuinePool].counterpartyCount;
  }
  if (transfer.isOutgoing && !std::exchange(counterparty.isPaid, true))
    ++pools_[kPayeePool].counterpartyCount;
  counterparty.trust = std::max(counterparty.trust, transfer.isOutgoing ? payeeTrust : payerTrust);
  for (size_t pool = transfer.isOutgoing ? kPayeePool : kGenuinePool; pool < pools_.size();
       ++pool) {
    counterparty.lastPositions[pool] = previousPools[pool].transferCount;
    ++pools_[pool].transferCount;
  }
  const u32 assetIndex =
      assetIndices_.insert(createAssetKey(transfer.counterparty, transfer.token), index);
  largestAmounts_[assetIndex] = std::max(largestAmounts_[assetIndex], transfer.amount);
  realAmounts_.insert(createAmountKey(transfer.counterparty, transfer.amount), 0);
}

// `transfers` have equal times and stages. Each step completes for all of them before the next, so
// that their order has no effect.
void PoisoningScan::scanStage(span<StagedTransfer> transfers) {
  const auto stageIndex = static_cast<size_t>(transfers[0].stage);
  for (const StagedTransfer& staged : transfers) {
    Counterparty& counterparty = counterparties_[activity_.transfers[staged.index].counterparty];
    if (counterparty.trust != Trust::None || (counterparty.countedStages >> stageIndex & 1) != 0)
      continue;
    counterparty.countedStages |= 1 << stageIndex;
    ++candidateCounts_[stageIndex];
  }
  for (StagedTransfer& staged : transfers) staged.row = findRow(staged);
  for (const StagedTransfer& staged : transfers) {
    if (!staged.row) continue;
    const Transfer& transfer = activity_.transfers[staged.index];
    GenuineMatch& imitated = counterparties_[transfer.counterparty].imitated;
    const GenuineMatch& match = *staged.row;
    if (imitated.genuine == kNone ||
        activity_.addresses[match.genuine] > activity_.addresses[imitated.genuine])
      imitated = match;
    if (staged.row->kind == PoisoningKind::FakeToken)
      raiseTokenState(transfer.token, TokenState::Forged);
    rows_.push_back(*staged.row);
  }
  const std::array<Pool, 2> previousPools = pools_;
  for (const StagedTransfer& staged : transfers)
    recordRealTransfer(staged.index, staged.stage, previousPools);
}

PoisoningScan::PoisoningScan(const Activity& activity, Arena& arena)
    : activity_(activity),
      counterparties_(arena.allocateFilled<Counterparty>(activity.addresses.size())),
      genuineIndex_(activity.addresses, arena),
      tokenIndices_(arena, activity.transfers.size()),
      tokenStates_(arena.allocateFilled<TokenState>(activity.transfers.size())),
      assetIndices_(arena, activity.transfers.size()),
      largestAmounts_(arena.allocateFilled<double>(activity.transfers.size())),
      realAmounts_(arena, activity.transfers.size()) {
  const span<const Transfer> transfers = activity.transfers;
  for (u32 id = 0; id < counterparties_.size(); ++id)
    counterparties_[id].isAccount = isAccountAddress(activity.addresses[id]);
  for (u32 index = 0; index < transfers.size(); ++index) {
    if (transfers[index].token == 0) continue;
    tokenIndices_.insert(transfers[index].token, index);
    hasTokens_ = true;
  }

  std::vector<StagedTransfer> group;
  for (u32 begin = 0, end = 0; begin < transfers.size(); begin = end) {
    do {
      recordTokenEvidence(transfers[end++]);
    } while (end < transfers.size() && transfers[end].time == transfers[begin].time);
    group.clear();
    for (u32 index = begin; index < end; ++index) {
      const Stage stage = findStage(transfers[index]);
      if (stage != Stage::Ignored) group.push_back({stage, index, std::nullopt});
    }
    std::ranges::sort(group, {}, &StagedTransfer::stage);
    for (auto first = group.begin(); first != group.end();) {
      const auto last = std::ranges::upper_bound(group, first->stage, {}, &StagedTransfer::stage);
      scanStage({first, last});
      first = last;
    }
  }
  std::ranges::sort(rows_, {}, &PoisoningRow::transfer);
}

RecipientMatch PoisoningScan::checkRecipient(std::string_view address, u32 id) const {
  if (!isAccountAddress(address)) return {};
  const Counterparty recipient = id == kNone ? Counterparty{} : counterparties_[id];
  if (recipient.imitated.genuine != kNone) return {recipient.imitated, RecipientStatus::Poisoned};
  if (recipient.trust == Trust::Payee || recipient.isCalled) return {{}, RecipientStatus::Known};
  // An attacker can become a payer for a small sum, or a payee with a forged token.
  const GenuineMatch imitated = findGenuine(address, [&](u32 other, const AddressMatch&) {
    const Counterparty& counterparty = counterparties_[other];
    const bool isEarlier = counterparty.firstTime < recipient.firstTime;
    if (recipient.trust == Trust::None) return true;
    if (counterparty.trust == Trust::Payee) return isEarlier || recipient.trust < Trust::Payer;
    return isEarlier && !recipient.isPaid && counterparty.trust >= recipient.trust;
  });
  if (imitated.genuine != kNone) return {imitated, RecipientStatus::Lookalike};
  return {{}, recipient.trust == Trust::None ? RecipientStatus::New : RecipientStatus::Known};
}

}  // namespace tsgn
