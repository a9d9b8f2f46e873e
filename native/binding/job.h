#pragma once

#include <functional>
#include <memory>

#include "runtime/task.h"
#include "values.h"

namespace tsgn::binding {

// Converts a job's result to a JavaScript value, on the thread that started the job.
using ResultConverter = std::function<Napi::Value(Napi::Env)>;

// Runs `work` on the core's thread pool, so that libuv's pool stays free for the host, and returns
// a promise. info[0] must be the task handle. `work` must not capture JavaScript values.
//
// `transactionCount` bounds the job's size, if known. A job of at most 256 transactions runs
// synchronously, because it takes about as long as a round trip to a pool thread.
Napi::Value startJob(const Napi::CallbackInfo& info, std::function<ResultConverter(Task&)> work,
                     size_t transactionCount = kNone);

// Starts a job whose `work(task)` returns a value. `convert(env, result)` receives that value as a
// shared_ptr, which can be wrapped in a handle.
template <class Work, class Convert>
  requires std::is_class_v<Convert> || std::is_pointer_v<Convert>
Napi::Value startJob(const Napi::CallbackInfo& info, Work work, Convert convert,
                     size_t transactionCount = kNone) {
  auto run = [work = std::move(work), convert = std::move(convert)](Task& task) -> ResultConverter {
    auto result = std::make_shared<decltype(work(task))>(work(task));
    return [result, convert](Napi::Env env) -> Napi::Value { return convert(env, result); };
  };
  return startJob(info, std::move(run), transactionCount);
}

// A `convert` argument of startJob, for a result that is one buffer.
template <class Element, class T = Element>
Napi::Value convertBufferResult(Napi::Env env, const std::shared_ptr<Buffer<T>>& buffer) {
  return moveToArray<Element>(env, std::move(*buffer));
}

inline Napi::Value convertVoidResult(Napi::Env env) { return env.Undefined(); }

}  // namespace tsgn::binding
