#pragma once

namespace tsgn {

// Encloses a call into ONNX Runtime or the CUDA driver. `exit` destroys their static objects while
// the pool's threads still run, so an exit handler first waits for the guarded calls in progress,
// and later guards block forever. Guards may nest.
class ExitGuard {
 public:
  ExitGuard();
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard();
};

// An ExitGuard for a call that can construct static objects, such as the creation of a session.
class InitializationGuard {
 public:
  InitializationGuard();
  InitializationGuard(const InitializationGuard&) = delete;
  InitializationGuard& operator=(const InitializationGuard&) = delete;
  ~InitializationGuard();

  // Makes the calling thread wait for the initializations in progress when it ends or calls `exit`,
  // before any static object is destroyed.
  static void waitAtThreadExit();

 private:
  ExitGuard guard_;
};

}  // namespace tsgn
