#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

namespace tsgn {

// A directory of temporary files with one owner. The owner holds an operating system lock on the
// file `lock` in it, so the lock excludes other threads as well as other processes, and is released
// if the process is killed.
//
// The destructor removes the directory. If the directory contains a file named `journal`, its job
// is resumable, and only `lock` and `scratch` are removed.
class LockedDirectory {
 public:
  // Creates `path` if needed, and locks it. Returns null if it has another owner. With
  // `isPrivate`, a new directory is accessible only to the current user.
  static std::shared_ptr<LockedDirectory> tryLock(const std::filesystem::path& path,
                                                  bool isPrivate);

  // `lockFile` is the locked descriptor, or the HANDLE on Windows.
  LockedDirectory(std::filesystem::path path, std::intptr_t lockFile)
      : path_(std::move(path)), lockFile_(lockFile) {}
  LockedDirectory(const LockedDirectory&) = delete;
  LockedDirectory(LockedDirectory&&) = delete;
  LockedDirectory& operator=(const LockedDirectory&) = delete;
  LockedDirectory& operator=(LockedDirectory&&) = delete;
  ~LockedDirectory();

 private:
  std::filesystem::path path_;
  std::intptr_t lockFile_;
};

}  // namespace tsgn
