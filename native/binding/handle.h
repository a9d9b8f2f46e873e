#pragma once

#include <any>
#include <memory>

#include "values.h"

namespace tsgn::binding {

// A native object referenced from JavaScript. Jobs share ownership of the object, so it outlives
// them even if the handle is released or collected, or its worker exits.
struct Handle {
  std::any object;     // a shared_ptr; empty once released
  std::int64_t bytes;  // the external memory that was reported to the garbage collector
};

Napi::Value wrapHandle(Napi::Env env, std::any object, size_t bytes);
Handle& getHandle(Napi::Value value);
void setHandleBytes(Napi::Env env, Handle& handle, size_t bytes);
void releaseHandle(Napi::Env env, Handle& handle);

// `bytes` is the size of `object`, which is reported to the garbage collector.
template <class T>
Napi::Value wrap(Napi::Env env, std::shared_ptr<T> object, size_t bytes = 0) {
  return wrapHandle(env, std::move(object), bytes);
}

template <class T>
std::shared_ptr<T> unwrap(Napi::Value value) {
  const Handle& handle = getHandle(value);
  if (!handle.object.has_value()) throw Error("RELEASED", "The object has already been released.");
  const auto* object = std::any_cast<std::shared_ptr<T>>(&handle.object);
  require(object != nullptr, "The handle refers to an object of another type.");
  return *object;
}

}  // namespace tsgn::binding
