#pragma once

#include "tensor/exit_guard.h"
#include "tensor/session.h"
#include "values.h"

namespace tsgn::binding {

struct Device {
  std::filesystem::path library;
  std::filesystem::path kernelDirectory;
  SessionOptions options;

  void loadRuntime() const {
    const InitializationGuard guard;
    OrtApi::load(library);
  }
};

inline Device readDevice(Napi::Value value) {
  InitializationGuard::waitAtThreadExit();
  const Napi::Value limit = getField(value, "memoryLimitBytes");
  return {readPath(getField(value, "library")),
          readPath(getField(value, "kernelDirectory")),
          {.provider = readEnum<Provider>(getField(value, "provider"), {"cpu", "cuda", "webgpu"}),
           .deviceIndex = static_cast<int>(readClampedU32(getField(value, "index"))),
           .memoryLimitBytes = limit.IsUndefined() ? std::nullopt : std::optional(readU64(limit))}};
}

}  // namespace tsgn::binding
