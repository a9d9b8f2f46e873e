#include "handle.h"

#include <utility>

namespace tsgn::binding {
namespace {

constexpr napi_type_tag kHandleTag{0x7473676e2d68616eULL, 0x9d1c52e07b3af641ULL};

}  // namespace

Napi::Value wrapHandle(Napi::Env env, std::any object, size_t bytes) {
  const auto finalize = [](Napi::Env finalizerEnv, Handle* handle) {
    releaseHandle(finalizerEnv, *handle);
    delete handle;
  };
  // External::New throws in a worker that is being terminated, and the object must still be freed.
  auto handle = std::make_unique<Handle>(Handle{std::move(object), 0});
  const auto external = Napi::External<Handle>::New(env, handle.get(), finalize);
  std::ignore = handle.release();
  external.TypeTag(&kHandleTag);
  setHandleBytes(env, *external.Data(), bytes);
  return external;
}

Handle& getHandle(Napi::Value value) {
  requireType(value.IsExternal() && value.As<Napi::External<Handle>>().CheckTypeTag(&kHandleTag),
              "a native handle", value);
  return *value.As<Napi::External<Handle>>().Data();
}

void setHandleBytes(Napi::Env env, Handle& handle, size_t bytes) {
  const auto newBytes = static_cast<std::int64_t>(bytes);
  const std::int64_t deltaBytes = newBytes - std::exchange(handle.bytes, newBytes);
  std::int64_t totalBytes = 0;
  if (deltaBytes != 0) napi_adjust_external_memory(env, deltaBytes, &totalBytes);
}

void releaseHandle(Napi::Env env, Handle& handle) {
  handle.object.reset();
  setHandleBytes(env, handle, 0);
}

}  // namespace tsgn::binding
