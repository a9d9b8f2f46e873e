#pragma once

#include "extract/neighborhoods.h"
#include "values.h"

namespace tsgn::binding {

// Reads a selection's `extent`.
NeighborhoodOptions readNeighborhoodOptions(Napi::Value value);

}  // namespace tsgn::binding
