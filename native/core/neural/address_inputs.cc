// Computes address and target features in one pass over the transactions each, with a selection for
// each median gap.
//
// Requires the transactions in time order. Time (expected) and memory: O(addresses + transactions).

#include "neural/address_inputs.h"

#include <cmath>

#include "map/weights.h"

namespace tsgn {
namespace {

constexpr std::array<double, 4> kAmountLimits{0.1, 1, 10, 100};

constexpr double convertToHours(double seconds) { return seconds / 3600; }

struct SumAndCount {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
};

struct ActivityPeriod {
  double first = std::numeric_limits<double>::infinity();
  double last = 0;

  // Must be called in time order.
  void add(double time) {
    first = std::min(first, time);
    last = time;
  }
  [[nodiscard]] double getHours() const { return convertToHours(std::max(0.0, last - first)); }
};

struct AddressActivity {
  SumAndCount received;
  SumAndCount sent;
  SumAndCount toTarget;
  SumAndCount fromTarget;
  ActivityPeriod lifetime;
};

struct TargetPayment {
  double amount;
  double time;
};

// The payments of the target in one direction: received or sent.
struct TargetDirection {
  span<bool> isCounterparty;
  span<TargetPayment> payments;  // the first `totals.count` elements are valid
  SumAndCount totals{};
  double counterpartyCount = 0;
  double maxAmount = 0;
  ActivityPeriod period{};

  void add(u32 counterparty, double amount, double time) {
    totals.add(amount);
    counterpartyCount += isCounterparty[counterparty] ? 0 : 1;
    isCounterparty[counterparty] = true;
    maxAmount = std::max(maxAmount, amount);
    period.add(time);
    payments[static_cast<size_t>(totals.count) - 1] = {amount, time};
  }
  [[nodiscard]] double getAmountPerCounterparty() const {
    return totals.sum / std::max(1.0, counterpartyCount);
  }
};

// A payment count, the duration of those payments in hours, and their median gap in hours.
using TimingFeatures = std::array<double, 3>;

// Computes the timing of the payments with amount <= `limit`, which a few large payments cannot
// change. `previous` is the result for a lower limit. `times` is scratch space with one element per
// payment.
TimingFeatures computeTimingFeatures(const TargetDirection& direction, double limit,
                                     const TimingFeatures& previous, span<double> times) {
  size_t count = 0;
  for (const TargetPayment payment :
       direction.payments.first(static_cast<size_t>(direction.totals.count))) {
    times[count] = payment.time;
    count += payment.amount > limit ? 0 : 1;
  }
  if (static_cast<double>(count) == previous[0]) return previous;
  if (count < 2) return {static_cast<double>(count), 0, 0};
  const double durationHours = convertToHours(times[count - 1] - times[0]);
  const span<double> gaps = times.first(count - 1);
  for (size_t i = 0; i < gaps.size(); ++i) gaps[i] = times[i + 1] - times[i];
  const auto median = gaps.begin() + static_cast<std::ptrdiff_t>(gaps.size() / 2);
  std::ranges::nth_element(gaps, median);
  return {static_cast<double>(count), durationHours, convertToHours(*median)};
}

float toBoundedFloat(double value) {
  return static_cast<float>(std::min<double>(value, std::numeric_limits<float>::max()));
}

// Maps each value to ln(1 + value) / 4, which is near 1 for typical values, so no scale is fitted.
template <class Row>
void applyLogScale(span<Row> rows) {
  runVectorized([&]() TSGN_INLINE {
    for (Row& row : rows) {
      for (float& value : row) value = computeScaledLog(1 + value, 0.25F);
    }
  });
}

}  // namespace

span<const AddressInputs> describeAddresses(const Graph& graph, u32 target,
                                            span<const u32> addresses, Arena& arena) {
  const span<AddressActivity> activities =
      arena.allocateFilled<AddressActivity>(graph.addressCount());
  for (u32 row = 0; row < graph.size(); ++row) {
    if (graph.from[row] == graph.to[row]) continue;
    AddressActivity& sender = activities[graph.from[row]];
    AddressActivity& receiver = activities[graph.to[row]];
    sender.sent.add(graph.amount[row]);
    receiver.received.add(graph.amount[row]);
    if (graph.to[row] == target) sender.toTarget.add(graph.amount[row]);
    if (graph.from[row] == target) receiver.fromTarget.add(graph.amount[row]);
    sender.lifetime.add(graph.time[row]);
    receiver.lifetime.add(graph.time[row]);
  }
  const span<AddressInputs> inputs = arena.allocateFilled<AddressInputs>(addresses.size());
  for (size_t node = 0; node < addresses.size(); ++node) {
    if (addresses[node] == kNone) continue;
    const AddressActivity& activity = activities[addresses[node]];
    float* out = &inputs[node][1];
    for (const SumAndCount& totals :
         {activity.received, activity.sent, activity.toTarget, activity.fromTarget}) {
      *out++ = toBoundedFloat(totals.sum);
      *out++ = toBoundedFloat(totals.count);
    }
    *out = toBoundedFloat(activity.lifetime.getHours());
  }
  applyLogScale(inputs);
  for (size_t node = 0; node < addresses.size(); ++node) {
    inputs[node][0] = addresses[node] == target ? 1 : 0;
  }
  return inputs;
}

TargetInputs describeTarget(const Graph& graph, u32 target, Arena& arena) {
  TargetDirection received{arena.allocateFilled<bool>(graph.addressCount()),
                           arena.allocate<TargetPayment>(graph.size())};
  TargetDirection sent{arena.allocateFilled<bool>(graph.addressCount()),
                       arena.allocate<TargetPayment>(graph.size())};
  ActivityPeriod lifetime;
  SumAndCount delays;  // hours from the latest incoming payment to each outgoing payment
  double balance = 0;
  double peakBalance = 0;
  for (u32 row = 0; row < graph.size(); ++row) {
    const bool isIncoming = graph.to[row] == target;
    if (isIncoming == (graph.from[row] == target)) continue;
    const double time = graph.time[row];
    (isIncoming ? received : sent)
        .add(isIncoming ? graph.from[row] : graph.to[row], graph.amount[row], time);
    lifetime.add(time);
    balance = std::max(0.0, balance + (isIncoming ? graph.amount[row] : -graph.amount[row]));
    peakBalance = std::max(peakBalance, balance);
    if (!isIncoming && received.totals.count > 0) {
      delays.add(convertToHours(time - received.period.last));
    }
  }
  const span<double> times = arena.allocate<double>(graph.size());
  TargetInputs inputs{};
  float* out = inputs.data();
  for (const TargetDirection& direction : {received, sent}) {
    const double excess = direction.totals.sum - std::min(received.totals.sum, sent.totals.sum);
    for (const double value :
         {direction.totals.sum, direction.totals.count, direction.counterpartyCount,
          direction.maxAmount, direction.getAmountPerCounterparty(), excess,
          direction.period.getHours()}) {
      *out++ = toBoundedFloat(value);
    }
    TimingFeatures timing{};
    for (const double limit : kAmountLimits) {
      timing = computeTimingFeatures(direction, limit, timing, times);
      out = std::ranges::transform(timing, out, toBoundedFloat).out;
    }
  }
  for (const double value :
       {lifetime.getHours(), delays.sum / std::max(1.0, delays.count), peakBalance}) {
    *out++ = toBoundedFloat(value);
  }
  applyLogScale<TargetInputs>({&inputs, 1});
  // One linear ramp per power of ten lets a narrow network learn a sharp threshold at any scale.
  for (const double value :
       {received.totals.sum, sent.totals.sum, received.getAmountPerCounterparty(), peakBalance,
        lifetime.getHours()}) {
    const double logAmount = std::log10(value);
    for (int power = -1; power < 4; ++power) {
      *out++ = static_cast<float>(std::clamp(logAmount - power, 0.0, 1.0));
    }
  }
  return inputs;
}

}  // namespace tsgn
