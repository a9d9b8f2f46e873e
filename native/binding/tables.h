#pragma once

#include <optional>

#include "values.h"
#include "write/column_table.h"

namespace tsgn::binding {

// Returns a NativeTable of src/runtime/addon/tables.ts.
Napi::Value toNativeTable(Napi::Env env, ColumnTable table);
std::vector<std::optional<std::string>> readNullableStrings(Napi::Value list);

}  // namespace tsgn::binding
