// The core's tests, which run without Node and under the sanitizers.

#include "harness.h"

#include <iostream>
#include <utility>

#include "runtime/random.h"

namespace tsgn::test {
namespace {

using Tests = std::vector<std::pair<const char*, void (*)()>>;

Tests& getTests() {
  static Tests registeredTests;
  return registeredTests;
}

}  // namespace

bool addTest(const char* name, void (*body)()) noexcept {
  getTests().emplace_back(name, body);
  return true;
}

void check(bool condition, std::source_location location) {
  if (!condition)
    throw std::logic_error(std::string(location.file_name()) + ":" +
                           std::to_string(location.line()));
}

std::string catchErrorCode(const std::function<void()>& action) {
  try {
    action();
    return "";
  } catch (const Error& error) {
    return error.code();
  }
}

std::shared_ptr<Ledger> createRandomLedger(u64 seed, u32 rowCount, u32 addressCount) {
  auto ledger = std::make_shared<Ledger>();
  Random random(seed);
  const auto drawAddress = [&] {
    return ledger->addresses.internText(
        std::to_string(random.nextBelow(1 + random.nextBelow(addressCount))));
  };
  for (u32 row = 0; row < rowCount; ++row) {
    ledger->append({drawAddress(), drawAddress(), random.nextBelow(4) * 0.75,
                    1.0 * random.nextBelow(rowCount), random.nextBelow(8)},
                   row / 16);
  }
  return ledger;
}

}  // namespace tsgn::test

int main() {
  int failedCount = 0;
  for (const auto& [name, body] : tsgn::test::getTests()) {
    try {
      body();
    } catch (const std::exception& error) {
      std::cout << "FAILED " << name << ": " << error.what() << "\n";
      ++failedCount;
    }
  }
  std::cout << "core: " << std::ssize(tsgn::test::getTests()) - failedCount << " passed, "
            << failedCount << " failed\n";
  return failedCount == 0 ? 0 : 1;
}
