#pragma once

#include <array>

#include "extract/graph_set.h"
#include "runtime/constants.h"

// The input features of the networks on sliced graphs. docs/tegdetector.md defines each value.
// Times enter only as differences, and self-transfers are ignored.
namespace tsgn {

using AddressInputs = std::array<float, kAddressInputWidth>;
using TargetInputs = std::array<float, kTargetInputWidth>;

// Returns one row for each of `addresses`. In `addresses` and `target`, kNone denotes an address
// without transactions.
span<const AddressInputs> describeAddresses(const Graph& graph, u32 target,
                                            span<const u32> addresses, Arena& arena);

TargetInputs describeTarget(const Graph& graph, u32 target, Arena& arena);

}  // namespace tsgn
