#pragma once

#include "investigate/poisoning_graphs.h"
#include "values.h"

namespace tsgn::binding {

void definePoisoning(Napi::Object exports);

Napi::Value toPoisoningRecords(Napi::Env env, span<const PoisoningRecord> records);

}  // namespace tsgn::binding
