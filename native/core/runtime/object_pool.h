#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace tsgn {

// A thread-safe pool of objects that are expensive to create. An acquired object has one user.
template <class T>
class ObjectPool {
 public:
  // Returns the most recently released object, or else `create()`.
  template <class Create>
  std::unique_ptr<T> acquire(const Create& create) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return create();
    }
    std::unique_ptr<T> object = std::move(idle_.back());
    idle_.pop_back();
    return object;
  }

  void release(std::unique_ptr<T> object) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(object));
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    idle_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace tsgn
