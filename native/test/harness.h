#pragma once

#include <source_location>
#include <string>

#include "extract/graph_set.h"
#include "read/ledger.h"

namespace tsgn::test {

bool addTest(const char* name, void (*body)()) noexcept;
// Fails the current test unless `condition` holds.
void check(bool condition, std::source_location location = std::source_location::current());

// Returns the code of the Error that `action` throws, or "" if it throws none.
std::string catchErrorCode(const std::function<void()>& action);

// The ledger has self-transfers, equal times, zero amounts, duplicate identities and a skewed
// address distribution.
std::shared_ptr<Ledger> createRandomLedger(u64 seed, u32 rowCount, u32 addressCount);

}  // namespace tsgn::test

#define TEST(name)                                           \
  void name();                                               \
  const bool name##Added = tsgn::test::addTest(#name, name); \
  void name()
