#include "job.h"

#include <mutex>

#include "handle.h"
#include "runtime/thread_pool.h"
#include "stages.h"

namespace tsgn::binding {
namespace {

constexpr size_t kMaxSynchronousTransactions = 256;

struct Job;

// The object behind a JavaScript task handle.
struct TaskState {
  explicit TaskState(unsigned threadCount) : task(threadCount) {}
  Task task;
  std::weak_ptr<Job> job;
};

struct Job {
  std::shared_ptr<TaskState> taskState;
  std::atomic<bool> isClaimed{false};  // by a pool thread, or by cancelTask if the job is queued
  napi_deferred deferred = nullptr;
  ResultConverter convertResult;
  std::mutex mutex;
  // Null once the job has completed or the environment is destroyed, as when a worker terminates.
  napi_threadsafe_function threadsafeFunction = nullptr;
};

// Uses the C API, which returns an error status during environment teardown instead of aborting.
void settlePromise(napi_env env, napi_value /*callback*/, void* context, void* /*data*/) {
  if (env == nullptr) return;
  Job& job = *static_cast<Job*>(context);
  const ResultConverter convertResult = std::move(job.convertResult);
  try {
    try {
      napi_resolve_deferred(env, job.deferred, convertResult(env));
    } catch (...) {
      napi_reject_deferred(env, job.deferred, translateCurrentException(env).Value());
    }
  } catch (const Napi::Error&) {  // NOLINT(bugprone-empty-catch): the environment is shutting down
  }
}

void finalizeThreadsafeFunction(napi_env /*env*/, void* data, void* /*hint*/) {
  const std::unique_ptr<std::shared_ptr<Job>> owner(static_cast<std::shared_ptr<Job>*>(data));
  Job& job = **owner;
  const std::lock_guard lock(job.mutex);
  if (job.threadsafeFunction != nullptr) job.taskState->task.cancel();
  job.threadsafeFunction = nullptr;
}

void completeJob(Job& job, ResultConverter convertResult) {
  const std::lock_guard lock(job.mutex);
  if (job.threadsafeFunction == nullptr) return;
  job.convertResult = std::move(convertResult);
  if (napi_call_threadsafe_function(job.threadsafeFunction, nullptr, napi_tsfn_nonblocking) ==
      napi_ok) {
    napi_release_threadsafe_function(job.threadsafeFunction, napi_tsfn_release);
  }
  job.threadsafeFunction = nullptr;
}

// Runs `work` unless the task is cancelled. If either throws, the returned converter rethrows.
ResultConverter runCatching(Task& task, const std::function<ResultConverter(Task&)>& work) {
  try {
    task.checkCancelled();
    return work(task);
  } catch (...) {
    return [exception = std::current_exception()](Napi::Env) -> Napi::Value {
      std::rethrow_exception(exception);
    };
  }
}

Napi::Value createTask(const Napi::CallbackInfo& info) {
  return wrap(info.Env(), std::make_shared<TaskState>(readClampedU32(info[0])));
}

// A job that is still queued is rejected immediately, without waiting for a thread.
Napi::Value cancelTask(const Napi::CallbackInfo& info) {
  const auto taskState = unwrap<TaskState>(info[0]);
  taskState->task.cancel();
  const auto job = taskState->job.lock();
  if (job && !job->isClaimed.exchange(true))
    completeJob(*job, runCatching(taskState->task, nullptr));
  return {};
}

Napi::Value getTaskProgress(const Napi::CallbackInfo& info) {
  const auto taskState = unwrap<TaskState>(info[0]);
  return toObject(info.Env(), {{"done", toNumber(info.Env(), taskState->task.completedWork())},
                               {"total", toNumber(info.Env(), taskState->task.totalWork())}});
}

}  // namespace

Napi::Value startJob(const Napi::CallbackInfo& info, std::function<ResultConverter(Task&)> work,
                     size_t transactionCount) {
  const Napi::Env env = info.Env();
  const auto taskState = unwrap<TaskState>(info[0]);
  if (transactionCount <= kMaxSynchronousTransactions) {
    const Napi::Value result = work(taskState->task)(env);
    const auto deferred = Napi::Promise::Deferred::New(env);
    deferred.Resolve(result);
    return deferred.Promise();
  }

  const auto job = std::make_shared<Job>();
  job->taskState = taskState;
  taskState->job = job;
  napi_value promise = nullptr;
  auto owner = std::make_unique<std::shared_ptr<Job>>(job);
  if (napi_create_promise(env, &job->deferred, &promise) != napi_ok ||
      napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "tsgn"), 0, 1,
                                      owner.get(), finalizeThreadsafeFunction, job.get(),
                                      settlePromise, &job->threadsafeFunction) != napi_ok) {
    throw Napi::Error::New(env);
  }
  std::ignore = owner.release();

  ThreadPool::getInstance().submit([job, work = std::move(work)]() mutable {
    if (job->isClaimed.exchange(true)) return;
    ResultConverter convertResult = runCatching(job->taskState->task, work);
    work = nullptr;
    completeJob(*job, std::move(convertResult));
  });
  return {env, promise};
}

void defineTasks(Napi::Object exports) {
  defineFunction(exports, "createTask", createTask);
  defineFunction(exports, "cancelTask", cancelTask);
  defineFunction(exports, "getTaskProgress", getTaskProgress);
}

}  // namespace tsgn::binding
