#pragma once

#include <string_view>

#include "runtime/arena.h"

namespace tsgn {

// Returns true if the host process exports the Zstandard library, as Node.js does on Linux.
bool hasZstd();

// Returns `bytes` as one Zstandard frame, allocated in `arena`. Requires hasZstd().
std::string_view compressZstd(std::string_view bytes, Arena& arena);

// Decompresses the frames of `input` into `output`. Returns false unless they are well formed and
// have exactly the size of `output`. Requires hasZstd().
[[nodiscard]] bool decompressZstd(std::string_view input, span<char> output);

}  // namespace tsgn
