#pragma once

#include "read/scan_statistics.h"
#include "read/table_format.h"

namespace tsgn {

// Checks the unmapped cells of a row that would be kept as `token` (empty for the native coin). If
// a cell suggests a failure or another asset or chain, sets `column` and returns the matching
// Outcome::Unmapped… value. Otherwise returns Outcome::Kept.
Outcome checkUnmappedCells(const TableFormat& format, RowView& view, std::string_view token,
                           u32& column);

}  // namespace tsgn
