#pragma once

#include <memory>

#include "map/plan.h"
#include "write/column_table.h"

namespace tsgn {

struct GraphTables {
  ColumnTable nodes;
  ColumnTable edges;
};

// Returns the node and edge tables of `plan`, which share its ownership. `names` has one element
// per graph. The dictionary indices of the column `graph` start at `firstCode`.
GraphTables createGraphTables(const std::shared_ptr<const Plan>& plan,
                              std::vector<std::string> names, u32 firstCode);

// Returns, for each graph, the node whose address is its element of `targets`, or kNone if there is
// no such node.
std::vector<u32> findTargetNodes(const Plan& plan, span<const std::string> targets);

}  // namespace tsgn
