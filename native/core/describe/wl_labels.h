#pragma once

#include <vector>

#include "describe/bidirectional_index.h"
#include "runtime/constants.h"

namespace tsgn {

// Layout of a Weisfeiler-Lehman label, from the most significant bit: 4 bits for the round, 6 for
// the bit width of the node's degree, and 54 for the hash.
inline constexpr int kRoundShift = 60;
inline constexpr int kHashBits = 54;

// Clears the hash bits of `label`, leaving its round and the bit width of its node's degree.
constexpr u64 toCoarseLabel(u64 label) { return label >> kHashBits << kHashBits; }

// A label and its occurrence count, as 32-bit words that a Uint32Array can hold.
struct Term {
  u32 low;
  u32 high;
  u32 count;

  static Term create(u64 label, u32 count) {
    return {static_cast<u32>(label), static_cast<u32>(label >> 32), count};
  }
  [[nodiscard]] u64 label() const { return (u64{high} << 32) | low; }
};

// The distinct labels of all rounds of one graph, with their counts, in ascending label order.
using Document = std::vector<Term>;

// Returns the labels of rounds 0 to `height` on the undirected graph, with nodeCount labels per
// round. Round 0 is derived from the degree.
span<u64> labelNodes(const Task& task, const BidirectionalIndex& index, u32 height, Arena& arena);

// Returns the result of labelNodes for each graph of `set`.
std::vector<std::vector<u64>> labelGraphs(Task& task, const GraphSet& set, const Mapping& mapping,
                                          u32 height);

// Returns the Document of each graph of `set`.
std::vector<Document> createWlDocuments(Task& task, const GraphSet& set, const Mapping& mapping,
                                        u32 height);

}  // namespace tsgn
