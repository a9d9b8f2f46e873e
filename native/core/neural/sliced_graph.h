#pragma once

#include "map/variant.h"
#include "neural/address_inputs.h"
#include "neural/packed_set.h"

namespace tsgn {

struct SliceLink {
  u32 source;  // both are indices among the slice's members
  u32 target;
  float weight;  // ln(1 + amount)
};

// A transaction evolution graph in the input format of a network. A slice's members are the target,
// which is node 0, and the addresses that have a link in the slice.
struct SlicedGraph {
  span<const TargetInputs> target;  // exactly one element
  span<const AddressInputs> inputs;
  span<const u32> addresses;  // the address index of each node; kNone for an absent target
  span<const u32> memberStarts;
  span<const u32> members;
  span<const u32> linkStarts;
  span<const SliceLink> links;
  span<const float> degrees;  // for each member, 1 plus the weights of its outgoing links
  const PackedChunk* chunk = nullptr;

  [[nodiscard]] u32 nodeCount() const { return static_cast<u32>(inputs.size()); }
  [[nodiscard]] u32 sliceCount() const { return static_cast<u32>(memberStarts.size() - 1); }
  // A single slice needs no offsets, which are rarely in the cache.
  [[nodiscard]] span<const u32> getMembers(u32 slice) const {
    if (sliceCount() == 1) return members;
    return members.subspan(memberStarts[slice], memberStarts[slice + 1] - memberStarts[slice]);
  }
  [[nodiscard]] span<const SliceLink> getLinks(u32 slice) const {
    if (sliceCount() == 1) return links;
    return links.subspan(linkStarts[slice], linkStarts[slice + 1] - linkStarts[slice]);
  }

  template <class Visit>
  void forEachArray(const Visit& visit) {
    visit(target);
    visit(inputs);
    for (span<const u32>* array : {&addresses, &memberStarts, &linkStarts, &members}) visit(*array);
    visit(links);
    visit(degrees);
  }
};

// Slices and packs each graph.
PackedSet<SlicedGraph> packSlices(Task& task, const GraphSet& set, Slicing slicing,
                                  const PackOptions& options);

}  // namespace tsgn
