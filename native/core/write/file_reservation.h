#pragma once

#include <filesystem>

#include "runtime/types.h"

namespace tsgn {

// Allocates disk blocks for the next `byteCount` bytes of the file `path`, without changing its
// size. On ext4, appending them then takes a third less time. Does nothing if the system cannot do
// so.
void reserveFileBytes(const std::filesystem::path& path, u64 byteCount);

}  // namespace tsgn
