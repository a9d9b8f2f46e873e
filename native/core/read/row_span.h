#pragma once

#include <algorithm>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace tsgn {

// The time range of some rows, and the addresses that are an endpoint of them all. It tells one
// account's export from a ledger of many accounts. Each `add` takes constant time.
struct RowSpan {
  double firstTime = std::numeric_limits<double>::infinity();
  double lastTime = -std::numeric_limits<double>::infinity();
  std::vector<std::string> commonAddresses;  // at most two, and none if there is no row

  [[nodiscard]] bool isEmpty() const { return firstTime > lastTime; }

  // Requires canonical addresses and a finite time.
  void add(std::string_view from, std::string_view to, double time) {
    if (isEmpty()) commonAddresses = {std::string(from), std::string(to)};
    std::erase_if(commonAddresses,
                  [&](const std::string& address) { return address != from && address != to; });
    firstTime = std::min(firstTime, time);
    lastTime = std::max(lastTime, time);
  }

  void merge(const RowSpan& other) {
    if (other.isEmpty()) return;
    const std::vector<std::string>& addresses = other.commonAddresses;
    add(addresses.empty() ? "" : addresses.front(), addresses.empty() ? "" : addresses.back(),
        other.firstTime);
    if (addresses.empty()) commonAddresses.clear();
    lastTime = std::max(lastTime, other.lastTime);
  }
};

}  // namespace tsgn
