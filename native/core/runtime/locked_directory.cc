#include "runtime/locked_directory.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <system_error>
#include <vector>

#include "runtime/error.h"
#include "runtime/utf8_path.h"

namespace tsgn {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLockName = "lock";

// Sets `error` to device_or_resource_busy if the file has another owner, and to
// no_such_file_or_directory if its previous owner removed it concurrently.
std::intptr_t lockFile(const fs::path& path, std::error_code& error);
void removeAndUnlockFile(const fs::path& path, std::intptr_t file);
void createDirectory(const fs::path& path, bool isPrivate, std::error_code& error);

#ifdef _WIN32

std::intptr_t lockFile(const fs::path& path, std::error_code& error) {
  const HANDLE file = CreateFileW(path.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                                  FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  if (file == INVALID_HANDLE_VALUE) {
    const DWORD errorNumber = GetLastError();
    error = errorNumber == ERROR_SHARING_VIOLATION
                ? std::make_error_code(std::errc::device_or_resource_busy)
                : std::error_code(static_cast<int>(errorNumber), std::system_category());
  }
  return reinterpret_cast<std::intptr_t>(file);
}

void removeAndUnlockFile(const fs::path&, std::intptr_t file) {
  CloseHandle(reinterpret_cast<HANDLE>(file));
}

void createDirectory(const fs::path& path, bool, std::error_code& error) {
  fs::create_directory(path, error);
}

#else

std::intptr_t lockFile(const fs::path& path, std::error_code& error) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  struct stat lockedStatus = {};
  struct stat currentStatus = {};
  int errorNumber = 0;
  if (file < 0 || flock(file, LOCK_EX | LOCK_NB) != 0 || fstat(file, &lockedStatus) != 0 ||
      stat(path.c_str(), &currentStatus) != 0) {
    errorNumber = errno == EWOULDBLOCK ? EBUSY : errno;
  } else if (lockedStatus.st_dev != currentStatus.st_dev ||
             lockedStatus.st_ino != currentStatus.st_ino) {
    errorNumber = ENOENT;
  }
  error.assign(errorNumber, std::generic_category());
  if (error && file >= 0) close(file);
  return file;
}

void removeAndUnlockFile(const fs::path& path, std::intptr_t file) {
  unlink(path.c_str());
  close(static_cast<int>(file));
}

void createDirectory(const fs::path& path, bool isPrivate, std::error_code& error) {
  if (mkdir(path.c_str(), isPrivate ? 0700 : 0777) != 0 && errno != EEXIST)
    error.assign(errno, std::generic_category());
}

#endif

void removeTemporaryFiles(const fs::path& directory) {
  std::error_code error;
  const bool isResumable = fs::exists(directory / "journal", error);
  std::vector<fs::path> paths;
  for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (isResumable ? name == "scratch" : name != kLockName) paths.push_back(entry->path());
  }
  for (const fs::path& path : paths) fs::remove_all(path, error);
}

}  // namespace

std::shared_ptr<LockedDirectory> LockedDirectory::tryLock(const fs::path& path, bool isPrivate) {
  const std::string name = toUtf8(path.filename());
  require(name.starts_with("tsgn-") || name.starts_with(".tsgn-"),
          "The name of a locked directory must start with tsgn- or .tsgn-.");
  // The previous owner's destructor may remove the directory or its parent between any two steps.
  constexpr int kMaxAttempts = 100;
  std::error_code error;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    fs::create_directories(path.parent_path(), error);
    if (!error) createDirectory(path, isPrivate, error);
    // Following a symbolic link would let the destructor empty another directory.
    if (!error && !fs::is_directory(fs::symlink_status(path, error)) && !error)
      error = std::make_error_code(std::errc::not_a_directory);
    const std::intptr_t file = error ? -1 : lockFile(path / kLockName, error);
    if (!error) return std::make_shared<LockedDirectory>(path, file);
    if (error == std::errc::device_or_resource_busy) return nullptr;
    if (error != std::errc::no_such_file_or_directory) break;
  }
  throw Error(error == std::errc::no_space_on_device ? "DISK_FULL" : "WRITE_FAILED",
              "Cannot create and lock " + toUtf8(path) + ": " + error.message() + ".");
}

LockedDirectory::~LockedDirectory() {
  removeTemporaryFiles(path_);
  removeAndUnlockFile(path_ / kLockName, lockFile_);
  std::error_code ignored;
  fs::remove(path_, ignored);
}

}  // namespace tsgn
