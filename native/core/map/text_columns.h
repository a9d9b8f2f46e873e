#pragma once

#include <optional>
#include <string>
#include <vector>

#include "extract/graph_set.h"

namespace tsgn {

// The text that is written with each transfer, in column order: the asset, if there is one, the
// hash, and the kept columns. The default has no columns.
struct TextColumns {
  std::vector<std::string> names;
  std::optional<std::string> asset;  // the asset of all graphs

  [[nodiscard]] u32 size() const { return static_cast<u32>(names.size()); }

  // Returns the cell of `row` of `graph` in `column`, or empty for null. It may be a view of
  // `buffer`.
  std::string_view getText(const Graph& graph, u32 row, u32 column, std::string& buffer) const {
    const u32 hashColumn = asset ? 1 : 0;
    if (asset && column == 0) return *asset;
    const PackedDetails* details = graph.getDetails(row);
    if (details == nullptr) return {};
    return column == hashColumn ? details->getText(PackedDetails::Field::Hash, buffer)
                                : details->getKeptValue(column - hashColumn - 1);
  }
};

}  // namespace tsgn
