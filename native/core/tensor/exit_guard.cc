#include "tensor/exit_guard.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace tsgn {
namespace {

std::atomic<bool> isExiting{false};
std::atomic<int> activeCallCount{0};
std::atomic<int> initializationCount{0};
thread_local int guardDepth = 0;

template <class Condition>
void waitUntil(const Condition& isMet) {
  while (!isMet()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void stopCalls() {
  isExiting = true;
  // The exiting thread may still release sessions.
  ++guardDepth;
  waitUntil([] { return activeCallCount == 0; });
}

}  // namespace

ExitGuard::ExitGuard() {
  if (guardDepth++ > 0) return;
  ++activeCallCount;
  if (!isExiting) return;
  --activeCallCount;
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

ExitGuard::~ExitGuard() {
  if (--guardDepth == 0) --activeCallCount;
}

InitializationGuard::InitializationGuard() { ++initializationCount; }

InitializationGuard::~InitializationGuard() {
  // Exit handlers and static destructors run in reverse order of registration.
  std::atexit(stopCalls);
  --initializationCount;
}

void InitializationGuard::waitAtThreadExit() {
  struct Waiter {
    ~Waiter() {
      waitUntil([] { return initializationCount == 0; });
    }
  };
  thread_local const Waiter kWaiter;
}

}  // namespace tsgn
