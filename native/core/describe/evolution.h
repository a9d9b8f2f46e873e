#pragma once

#include "extract/graph_set.h"

// Measures of the rule-based detectors, as defined in docs/tegdetector.md. Each is 0 for a graph
// with no transactions.
namespace tsgn {

// The fraction of a graph's transactions, and of their total amount, that involves the target.
struct CentralRatios {
  double byCount;
  double byAmount;  // equals byCount if the total amount is 0
};

CentralRatios computeCentralRatios(const Graph& graph, u32 target);

// Returns the fraction of the `sliceCount` slices that contain a transaction.
double computeSliceDensity(const Graph& graph, u32 sliceCount, Arena& arena);

// Returns the fraction of the transactions after the first `earlySliceCount` slices whose ordered
// pair also occurs within those slices.
double computeRepeatFraction(const Graph& graph, u32 sliceCount, u32 earlySliceCount, Arena& arena);

}  // namespace tsgn
