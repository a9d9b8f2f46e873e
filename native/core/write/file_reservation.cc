#include "write/file_reservation.h"

#ifdef __linux__
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>
#endif

namespace tsgn {

void reserveFileBytes([[maybe_unused]] const std::filesystem::path& path,
                      [[maybe_unused]] u64 byteCount) {
#ifdef __linux__
  constexpr u64 kMinReservedBytes = u64{4} << 20;
  if (byteCount < kMinReservedBytes) return;
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) return;
  // On other file systems a reservation can be slow, or turn off compression.
  struct statfs system = {};
  if (fstatfs(file, &system) == 0 && system.f_type == EXT4_SUPER_MAGIC &&
      byteCount <= system.f_bavail * system.f_bsize)
    fallocate(file, FALLOC_FL_KEEP_SIZE, lseek(file, 0, SEEK_END), static_cast<off_t>(byteCount));
  close(file);
#endif
}

}  // namespace tsgn
