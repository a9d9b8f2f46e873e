// Training augmentation: derives up to 15 weighted views from one account's rows. The random
// generator is seeded from the rows, so the views are reproducible on any machine.
// Preconditions: the transfers are in ascending time.
// Cost: O(rows log rows) time and O(rows) memory per view.

#include "describe/activity_views.h"

#include <bit>
#include <cmath>

#include "describe/event_selection.h"
#include "runtime/random.h"

namespace tsgn {
namespace {

constexpr size_t kMaxViewCount = 15;
// The maximum number of rows, and therefore of counterparties, that padding adds.
constexpr u32 kMaxPaddingCount = 24;

// The optional inputs, as bits of a mask of those that a view hides.
constexpr u32 kHideTokens = 1, kHideInternal = 2, kHideStatus = 4, kHideCallData = 8,
              kHideNonces = 16, kHideCreations = 32, kHideAllInputs = 63;

using Transfers = span<const Transfer>;

u64 computeViewSeed(Transfers transfers) {
  u64 seed = transfers.size();
  for (const Transfer& transfer : transfers.first(std::min<size_t>(transfers.size(), 4))) {
    const double offset = transfer.time - transfers[0].time;
    seed =
        mixBits(mixBits(seed + std::bit_cast<u64>(transfer.amount)) + std::bit_cast<u64>(offset));
  }
  return seed;
}

class ViewBuilder {
 public:
  ViewBuilder(const Activity& activity, Arena& arena)
      : activity_(activity),
        arena_(arena),
        all_(sortTransfers(activity.transfers, arena)),
        cutPoints_(findCutPoints()),
        views_(arena.allocate<ActivityView>(kMaxViewCount)),
        random_(computeViewSeed(all_)) {}

  // The weights were chosen by cross-validation. A suffix of a phishing account's history may hold
  // none of the phishing, so it has a lower weight with that label.
  span<const ActivityView> build() {
    addView(all_, {1, 1});
    addView(hideInputs(all_, kHideAllInputs), {1, 1});
    if (cutPoints_.size() < 2) {
      addView(all_, {0, 0});
      return views_.first(viewCount_);
    }
    const u32 fragmentStart = cutPoints_[random_.nextBelow(static_cast<u32>(cutPoints_.size()))];
    addView(maskRandomly(all_.subspan(fragmentStart)), {0.5, 0.4});
    addView(imputeNonces(hideInputs(all_, 0)), {0.5, 0.5});
    addView(maskRandomly(drawPrefix(2, 5)), {0.5, 0.5});
    addView(maskRandomly(drawPrefix(6, 10)), {1, 1});
    addView(maskRandomly(drawPrefix(11, 20)), {0.5, 0.5});
    addView(maskRandomly(drawPrefix(21, 80)), {0.5, 0.5});
    const size_t longestGapEnd = findLongestGapEnd();
    addView(maskRandomly(all_.first(longestGapEnd)), {0.5, 0.5});
    addView(maskRandomly(all_.subspan(longestGapEnd)), {1, 0.05});
    addView(maskRandomly(getSuffix(random_.nextDouble() / 2)), {0.5, 0.4});
    addView(maskRandomly(getSuffix((1 + random_.nextDouble()) / 2)), {1, 0.1});
    addView(rescale(maskRandomly(all_)), {0.6, 0.6});
    if (std::ranges::any_of(all_, &Transfer::isOutgoing))
      addView(addPadding(maskRandomly(all_), /*isOutgoing=*/true), {0.5, 0.5});
    const Transfers padded = random_.nextBelow(2) == 0 ? all_ : drawPrefix(2, 7);
    addView(addPadding(maskRandomly(padded), /*isOutgoing=*/false), {0.6, 0.25});
    return views_.first(viewCount_);
  }

 private:
  void addView(Transfers transfers, ViewWeight weight) {
    views_[viewCount_++] = {
        {transfers, activity_.counterpartyBound + kMaxPaddingCount, activity_.coverage}, weight};
  }

  // Returns the indices of the transactions that are not incoming dust.
  span<const u32> findCutPoints() {
    const span<u32> indices = arena_.allocate<u32>(all_.size());
    size_t count = 0;
    for (u32 index = 0; index < all_.size(); ++index) {
      const Transfer& transfer = all_[index];
      const bool isDust = transfer.amount > 0 && transfer.amount < kMinPaymentLowerBound;
      if (isEtherTransfer(transfer) && (transfer.isOutgoing || !isDust)) indices[count++] = index;
    }
    return indices.first(count);
  }

  // Squaring favours small values, as a logarithm would, with the same bits on any machine.
  double drawSkewed(double min, double max) {
    const double fraction = random_.nextDouble();
    return min + ((max - min) * fraction * fraction);
  }

  Transfers drawPrefix(u32 minCount, u32 maxCount) {
    const size_t count = minCount + random_.nextBelow(maxCount - minCount + 1);
    if (count >= cutPoints_.size()) return all_;
    const double lastTime = all_[cutPoints_[count - 1]].time;
    return {all_.begin(), std::ranges::upper_bound(all_, lastTime, {}, &Transfer::time)};
  }

  // Returns the rows after `fraction` of the account's lifetime.
  [[nodiscard]] Transfers getSuffix(double fraction) const {
    const double firstTime = all_[cutPoints_.front()].time;
    const double lifetime = all_[cutPoints_.back()].time - firstTime;
    const double time = firstTime + std::floor(fraction * lifetime);
    return {std::ranges::lower_bound(all_, time, {}, &Transfer::time), all_.end()};
  }

  [[nodiscard]] size_t findLongestGapEnd() const {
    const auto getGap = [&](size_t i) {
      return all_[cutPoints_[i]].time - all_[cutPoints_[i - 1]].time;
    };
    size_t end = 1;
    for (size_t i = 2; i < cutPoints_.size(); ++i) end = getGap(i) > getGap(end) ? i : end;
    return cutPoints_[end];
  }

  // An export without a status column either omits failed rows or lists them as successful.
  span<Transfer> hideInputs(Transfers transfers, u32 mask) {
    const auto isHidden = [mask](u32 input) { return (mask & input) != 0; };
    const bool omitsFailed = isHidden(kHideStatus) && random_.nextBelow(2) == 0;
    const span<Transfer> visible = arena_.allocate<Transfer>(transfers.size());
    size_t count = 0;
    for (Transfer transfer : transfers) {
      if ((transfer.kind == TransferKind::Token && isHidden(kHideTokens)) ||
          (transfer.kind == TransferKind::Internal && isHidden(kHideInternal)) ||
          (transfer.isFailed && omitsFailed))
        continue;
      if (isHidden(kHideStatus)) transfer.isFailed = false;
      if (isHidden(kHideCallData)) transfer.callData = CallData::Unknown;
      if (isHidden(kHideNonces)) transfer.nonce = kNone;
      if (isHidden(kHideCreations)) transfer.isCreation = false;
      visible[count++] = transfer;
    }
    return visible.first(count);
  }

  // Keeps every input in 40% of the views, none in 20%, and a random subset in the others.
  span<Transfer> maskRandomly(Transfers transfers) {
    const u32 choice = random_.nextBelow(5);
    const u32 mask = choice < 2 ? 0 : choice == 2 ? kHideAllInputs : random_.nextBelow(64);
    const span<Transfer> visible = hideInputs(transfers, mask);
    return (mask & kHideNonces) == 0 && random_.nextBelow(2) == 0 ? imputeNonces(visible) : visible;
  }

  // Gives the payers random nonces if no row has one. Otherwise the presence of nonces would
  // identify the sources that have them, and a model would score every account with nonces like
  // theirs.
  span<Transfer> imputeNonces(span<Transfer> transfers) {
    const auto hasNonce = [](const Transfer& transfer) { return transfer.nonce != kNone; };
    if (std::ranges::any_of(transfers, hasNonce)) return transfers;
    const span<u32> nonces = arena_.allocateFilled<u32>(activity_.counterpartyBound, kNone);
    const double serviceFraction = random_.nextDouble();
    for (Transfer& transfer : transfers) {
      if (transfer.isOutgoing || !isTopLevel(transfer)) continue;
      u32& nonce = nonces[transfer.counterparty];
      if (nonce == kNone) {
        const bool isService = random_.nextDouble() < serviceFraction;
        const auto exponent =
            isService ? 10 + random_.nextBelow(12) : static_cast<u32>(drawSkewed(0, 10));
        nonce = (1U << exponent) - 1 + random_.nextBelow(1U << exponent);
      }
      transfer.nonce = nonce;
    }
    return transfers;
  }

  // Up to three times as fast or as slow, and usually a tenth of the amounts, because ether's price
  // has risen. A power of ten keeps round amounts round.
  Transfers rescale(span<Transfer> transfers) {
    const double factor = 1 + (2 * random_.nextDouble());
    const double timeScale = random_.nextBelow(2) == 0 ? factor : 1 / factor;
    const double amountDivisor = random_.nextBelow(3) == 0 ? 1 : 10;
    for (Transfer& transfer : transfers) {
      transfer.time = std::floor((transfer.time - all_[0].time) * timeScale);
      if (isEtherTransfer(transfer) && transfer.amount >= kMinPaymentLowerBound)
        transfer.amount = std::max(kMinPaymentLowerBound, transfer.amount / amountDivisor);
    }
    return transfers;
  }

  // Adds the account's own calls, or strangers' payments just large enough to count, during or
  // after its lifetime.
  Transfers addPadding(Transfers transfers, bool isOutgoing) {
    if (transfers.empty()) return transfers;
    const u32 count = 1 + random_.nextBelow(kMaxPaddingCount);
    const u32 counterpartyCount = random_.nextBelow(2) == 0 ? count : 1 + random_.nextBelow(count);
    const double lifetime = transfers.back().time - transfers[0].time;
    const double start = random_.nextBelow(5) < 2 ? lifetime : 0;
    const double extension = start == 0 && random_.nextBelow(2) == 0 ? 0 : drawSkewed(600, 3e7);
    const double fixedMultiple = random_.nextBelow(2) == 0 ? 0 : 1 + std::floor(drawSkewed(0, 4));
    const bool hasNonces = std::ranges::any_of(
        transfers, [](const Transfer& transfer) { return transfer.nonce != kNone; });

    const span<Transfer> padded = arena_.allocate<Transfer>(transfers.size() + count);
    std::ranges::copy(transfers, padded.begin());
    for (u32 i = 0; i < count; ++i) {
      Transfer& transfer = padded[transfers.size() + i] = {};
      const double offset = start + ((lifetime - start + extension) * random_.nextDouble());
      transfer.time = transfers[0].time + std::floor(offset);
      transfer.counterparty = activity_.counterpartyBound + (i % counterpartyCount);
      transfer.kind = TransferKind::Transaction;
      transfer.isOutgoing = isOutgoing;
      transfer.nonce = hasNonces && !isOutgoing ? random_.nextBelow(30) : kNone;
      if (isOutgoing) continue;
      transfer.amount =
          kMinPaymentLowerBound * (fixedMultiple > 0 ? fixedMultiple : drawSkewed(1, 4));
    }
    std::ranges::sort(padded, {}, &Transfer::time);
    return padded;
  }

  const Activity& activity_;
  Arena& arena_;
  Transfers all_;
  span<const u32> cutPoints_;
  span<ActivityView> views_;
  size_t viewCount_ = 0;
  Random random_;
};

}  // namespace

span<const ActivityView> createActivityViews(const Activity& activity, Arena& arena) {
  return ViewBuilder(activity, arena).build();
}

}  // namespace tsgn
