#pragma once

#include <string_view>

#include "runtime/types.h"

namespace tsgn {

// Decompresses one raw Snappy block into `output`. Returns false unless `input` is well formed and
// has exactly the size of `output`.
[[nodiscard]] bool decompressSnappy(std::string_view input, span<char> output);

}  // namespace tsgn
