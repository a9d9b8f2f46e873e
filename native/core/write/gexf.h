#pragma once

#include <filesystem>

#include "map/plan.h"

namespace tsgn {

// Writes graph i of `plan` to the GEXF 1.2 file `paths[i]`, which must not exist.
void writeGexf(Task& task, const Plan& plan, span<const std::filesystem::path> paths);

}  // namespace tsgn
