// The explicit release of handles, and the sizes that they report to the garbage collector.

#include "handle.h"
#include "job.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

Napi::Value releaseObject(const Napi::CallbackInfo& info) {
  releaseHandle(info.Env(), getHandle(info[0]));
  return {};
}

// Releases a handle and destroys its object on the thread pool, for objects with slow destructors.
Napi::Value releaseOnPool(const Napi::CallbackInfo& info) {
  const auto object = std::make_shared<std::any>(std::move(getHandle(info[1]).object));
  releaseHandle(info.Env(), getHandle(info[1]));
  return startJob(info, [object](Task&) -> ResultConverter {
    object->reset();
    return convertVoidResult;
  });
}

Napi::Value reportSize(const Napi::CallbackInfo& info) {
  Handle& handle = getHandle(info[0]);
  // V8 aborts on an implausibly large external size, so clamp to 16 GiB.
  const u64 bytes = std::min(readU64(info[1]), u64{1} << 34);
  if (handle.object.has_value()) setHandleBytes(info.Env(), handle, bytes);
  return {};
}

}  // namespace

void defineLifetimes(Napi::Object exports) {
  defineFunction(exports, "release", releaseObject);
  defineFunction(exports, "reportSize", reportSize);
  defineFunction(exports, "releaseOnPool", releaseOnPool);
}

}  // namespace tsgn::binding
