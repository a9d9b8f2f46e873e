#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/task.h"
#include "runtime/text.h"

namespace tsgn {

// The text around the values of a JSON row.
struct JsonRowSyntax {
  std::vector<std::string> valuePrefixes;  // one per column
  std::string rowSuffix;
};

// A table with one row per graph or, if `variants` is not empty, one row per graph and variant.
struct NumberTable {
  std::vector<std::string> graphs;
  std::vector<std::string> variants;
  std::vector<double> values;  // row-major
  // If set, `graphs` and `variants` are the JSON text that starts a row, and are written unchanged.
  std::optional<JsonRowSyntax> json = std::nullopt;
};

// Returns the rows as CSV lines or as JSON: the graph name, the variant if any, and the row's
// values. In JSON, a value that is not finite is null.
Buffer<char> formatNumberTable(Task& task, const NumberTable& table, FormulaEscaping escaping);

}  // namespace tsgn
