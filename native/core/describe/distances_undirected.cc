// Distances in `tn` and `tsgn`. Pendant trees are removed first and their distances are derived
// from their roots', so stars and chains need no search. The remaining 2-core gets a multi-source
// search.
//
// For `tsgn` the search runs on the bipartite incidence graph of pairs and addresses. Its size is
// linear in the input, and its distances between pairs are twice the TSGN's.
// Preconditions: the variant is `tn` or `tsgn`.
// Cost: O(links + addresses) time and memory, plus addWeightedDistances on the 2-core.

#include "describe/distances.h"
#include "describe/multi_source_search.h"

namespace tsgn {
namespace {

// Calls `visit(a, b)` for each edge of the searched graph. The index's nodes are vertices 0 to
// nodeCount - 1; for `tsgn` the addresses follow.
template <class Visit>
void forEachEdge(const BidirectionalIndex& index, const Visit& visit) {
  const Links& links = index.links;
  for (u32 link = 0; link < links.size(); ++link) {
    if (index.variant == Variant::Tn) {
      visit(links.from[link], links.to[link]);
    } else {
      visit(link, index.nodeCount + links.from[link]);
      if (!links.isLoop(link)) visit(link, index.nodeCount + links.to[link]);
    }
  }
}

struct Vertex {
  u32 degree;
  u32 neighborXor;  // XOR of the remaining neighbours; at degree 1, the neighbour itself
  u32 weight;       // number of index nodes in the tree rooted at this vertex
  u32 componentWeight;
  u64 distanceSum;  // initially to that tree's nodes, finally to all nodes of the component
};

// Repeatedly removes leaves, and returns them in removal order. A removed vertex's `neighborXor` is
// its parent.
span<const u32> peelTrees(span<Vertex> vertices, Arena& arena) {
  const span<u32> peeled = arena.allocate<u32>(vertices.size());
  size_t peeledCount = 0;
  for (u32 start = 0; start < vertices.size(); ++start) {
    for (u32 leaf = start; vertices[leaf].degree == 1; leaf = vertices[leaf].neighborXor) {
      Vertex& parent = vertices[vertices[leaf].neighborXor];
      vertices[leaf].degree = 0;
      parent.degree -= 1;
      parent.neighborXor ^= leaf;
      parent.weight += vertices[leaf].weight;
      parent.distanceSum += vertices[leaf].distanceSum + vertices[leaf].weight;
      peeled[peeledCount++] = leaf;
    }
  }
  return peeled.first(peeledCount);
}

// Sets `componentWeights` and `distanceSums` of each core vertex to its component's totals of
// `weights` and of `distanceSums`.
void sumComponents(const Groups<>& neighbors, span<const u32> weights, span<u32> componentWeights,
                   span<u64> distanceSums, Arena& arena) {
  const span<bool> isVisited = arena.allocateFilled<bool>(weights.size());
  const span<u32> members = arena.allocate<u32>(weights.size());
  for (u32 start = 0; start < weights.size(); ++start) {
    if (isVisited[start]) continue;
    isVisited[start] = true;
    members[0] = start;
    size_t memberCount = 1;
    u32 weight = 0;
    u64 depthSum = 0;
    for (size_t head = 0; head < memberCount; ++head) {
      weight += weights[members[head]];
      depthSum += distanceSums[members[head]];
      for (const u32 neighbor : neighbors.getValues(members[head])) {
        if (!isVisited[neighbor]) members[memberCount++] = neighbor;
        isVisited[neighbor] = true;
      }
    }
    for (const u32 member : members.first(memberCount)) {
      componentWeights[member] = weight;
      distanceSums[member] = depthSum;
    }
  }
}

// Completes `componentWeight` and `distanceSum` for the 2-core. Returns false if the search would
// exceed `budget`.
bool searchCore(Task& task, const BidirectionalIndex& index, span<Vertex> vertices,
                const SearchBudget& budget, Arena& arena) {
  const span<u32> coreIndices = arena.allocate<u32>(vertices.size());
  u32 coreVertexCount = 0;
  for (u32 v = 0; v < vertices.size(); ++v)
    coreIndices[v] = vertices[v].degree > 0 ? coreVertexCount++ : kNone;
  if (coreVertexCount == 0) return true;

  const Groups<> neighbors = groupByKey(arena, coreVertexCount, [&](const auto& emit) {
    forEachEdge(index, [&](u32 a, u32 b) {
      if (coreIndices[a] == kNone || coreIndices[b] == kNone) return;
      emit(coreIndices[a], coreIndices[b]);
      emit(coreIndices[b], coreIndices[a]);
    });
  });
  const span<u32> weights = arena.allocate<u32>(coreVertexCount);
  const span<u32> componentWeights = arena.allocate<u32>(coreVertexCount);
  const span<u64> distanceSums = arena.allocate<u64>(coreVertexCount);
  for (u32 v = 0; v < vertices.size(); ++v) {
    if (coreIndices[v] == kNone) continue;
    weights[coreIndices[v]] = vertices[v].weight;
    distanceSums[coreIndices[v]] = vertices[v].distanceSum;
  }
  sumComponents(neighbors, weights, componentWeights, distanceSums, arena);
  if (!addWeightedDistances(task, neighbors, weights, budget, distanceSums, arena)) return false;
  for (u32 v = 0; v < vertices.size(); ++v) {
    if (coreIndices[v] == kNone) continue;
    vertices[v].componentWeight = componentWeights[coreIndices[v]];
    vertices[v].distanceSum = distanceSums[coreIndices[v]];
  }
  return true;
}

}  // namespace

OptionalDistances computeUndirectedDistances(Task& task, const BidirectionalIndex& index,
                                             const SearchBudget& budget, Arena& arena) {
  const bool isTn = index.variant == Variant::Tn;
  const span<Vertex> vertices = arena.allocateFilled<Vertex>(
      size_t{index.nodeCount} + (isTn ? 0 : index.links.addressCount()));
  for (Vertex& node : vertices.first(index.nodeCount)) node.weight = 1;
  forEachEdge(index, [&](u32 a, u32 b) {
    vertices[a].degree += 1;
    vertices[b].degree += 1;
    vertices[a].neighborXor ^= b;
    vertices[b].neighborXor ^= a;
  });

  const span<const u32> peeled = peelTrees(vertices, arena);
  for (Vertex& vertex : vertices)
    vertex.componentWeight = vertex.weight;  // final for the root of a tree component
  if (!searchCore(task, index, vertices, budget, arena)) return std::nullopt;

  // Moving from parent to child decreases the distance to the child's subtree by 1, and increases
  // the distance to every other node by 1.
  for (size_t i = peeled.size(); i-- > 0;) {
    Vertex& child = vertices[peeled[i]];
    const Vertex& parent = vertices[child.neighborXor];
    child.componentWeight = parent.componentWeight;
    child.distanceSum = parent.distanceSum + parent.componentWeight - (u64{2} * child.weight);
  }
  const span<DistanceSummary> summaries = arena.allocate<DistanceSummary>(index.nodeCount);
  for (u32 node = 0; node < index.nodeCount; ++node) {
    summaries[node] = {vertices[node].componentWeight - 1,
                       vertices[node].distanceSum / (isTn ? 1 : 2)};
  }
  return summaries;
}

}  // namespace tsgn
