// Collates packed graphs into one block-diagonal batch: prefix sums give each graph's offsets, and
// the graphs are then written in order.
//
// Requires all graphs to have one variant. Time and memory: O(size of the batch's arrays).

#include "neural/graph_dataset.h"

#include <numeric>
#include <optional>

#include "neural/attention.h"
#include "neural/sequences.h"
#include "runtime/constants.h"
#include "runtime/thread_pool.h"

namespace tsgn {
namespace {

using GraphEntry = GraphDataset::Entry;

enum GraphExtent : u8 { kGraphs, kNodes, kTiles, kMembers, kReversedMembers, kRanges };

constexpr u32 kMaxNeighborCount = 1024;

// Assigns clique indices to the neighbour lists in order of first appearance. Each empty list is a
// separate clique.
void indexCliques(GraphEntry& entry, Arena& storage, Arena& scratch) {
  const Adjacency& lists = entry.graph.neighbors;
  const span<u32> cliqueByBegin = scratch.allocateFilled<u32>(lists.members.size(), kNone);
  const span<u32> cliques = storage.allocate<u32>(lists.ranges.size());
  const span<Range> ranges = storage.allocate<Range>(lists.ranges.size());
  u32 cliqueCount = 0;
  for (size_t index = 0; index < lists.ranges.size(); ++index) {
    const Range list = lists.ranges[index];
    u32 emptyListClique = kNone;
    u32& clique = list.size() == 0 ? emptyListClique : cliqueByBegin[list.begin];
    if (clique == kNone) ranges[clique = cliqueCount++] = list;
    cliques[index] = clique;
  }
  entry.cliques = cliques;
  entry.cliqueRanges = ranges.first(cliqueCount);
}

span<const Range> getRanges(const GraphEntry& entry) {
  return entry.cliques.empty() ? entry.graph.neighbors.ranges : entry.cliqueRanges;
}

Extents addExtents(Extents total, const GraphEntry& entry) {
  total[kGraphs] += 1;
  total[kNodes] += entry.graph.nodeCount();
  total[kTiles] += (entry.graph.nodeCount() + kPoolingTileSize - 1) / kPoolingTileSize;
  if (!entry.sequences.empty()) return total;
  total[kMembers] += entry.graph.neighbors.members.size();
  total[kReversedMembers] += entry.graph.reversed.members.size();
  total[kRanges] += getRanges(entry).size();
  return total;
}

struct RangeArrays {
  span<u32> members, begins, ends;

  void declare(Batch& batch, const std::string& prefix, size_t memberCount, size_t rangeCount) {
    members = batch.declareIfRequired<u32>(prefix + "members", memberCount);
    begins = batch.declareIfRequired<u32>(prefix + "begins", rangeCount);
    ends = batch.declareIfRequired<u32>(prefix + "ends", rangeCount);
  }

  // `chunk` contains `ranges`, or is null.
  void writeRanges(const Batch& batch, span<const Range> ranges, const PackedChunk* chunk,
                   size_t firstMember, size_t firstRange) const {
    if (ranges.empty()) return;
    batch.copy(getPart(begins, firstRange, ranges.size()), &ranges[0].begin, chunk, firstMember, 2);
    batch.copy(getPart(ends, firstRange, ranges.size()), &ranges[0].end, chunk, firstMember, 2);
  }

  void pad(const Batch& batch, size_t memberCount, size_t rangeCount) const {
    batch.fill(getPart(members, memberCount), 0);
    batch.fill(getPart(begins, rangeCount), 0);
    batch.fill(getPart(ends, rangeCount), 0);
  }
};

// The arrays of a batch. An unused slot holds kNone, which ONNX reads as the last row.
struct NodeArrays {
  Batch& batch;
  Extents sizes;
  size_t sequenceLength;
  span<NodeInputs> inputs = {};
  span<float> degrees = {};
  span<u32> owners = {}, tiles = {}, tileGraphs = {}, tileBegins = {}, tileEnds = {};
  span<u32> cliques = {}, sequences = {};
  RangeArrays neighbors = {}, reversed = {};

  void declare() {
    inputs = batch.declare<NodeInputs>("inputs", sizes[kNodes]);
    degrees = batch.declareIfRequired<float>("degrees", sizes[kNodes]);
    owners = batch.declareIfRequired<u32>("owners", sizes[kNodes]);
    tiles = batch.declareIfRequired<u32>("tiles", sizes[kTiles] * kPoolingTileSize);
    tileGraphs = batch.declareIfRequired<u32>("tileGraphs", sizes[kTiles]);
    tileBegins = batch.declareIfRequired<u32>("tileBegins", sizes[kGraphs]);
    tileEnds = batch.declareIfRequired<u32>("tileEnds", sizes[kGraphs]);
    cliques = batch.declareIfRequired<u32>("cliques", 2 * sizes[kNodes]);
    sequences = batch.declareIfRequired<u32>("sequences", sizes[kNodes] * sequenceLength);
    neighbors.declare(batch, "", sizes[kMembers], sizes[kRanges]);
    reversed.declare(batch, "reversed_", sizes[kReversedMembers], sizes[kRanges]);
  }

  void writeTiles(const Extents& start, const Extents& end) const {
    const size_t nodeCount = end[kNodes] - start[kNodes];
    const size_t tileCount = end[kTiles] - start[kTiles];
    const auto slots =
        getPart(tiles, start[kTiles] * kPoolingTileSize, tileCount * kPoolingTileSize);
    batch.spread(getPart(slots, 0, nodeCount), start[kNodes], nodeCount);
    batch.fill(getPart(slots, nodeCount), kNone);
    batch.fill(getPart(tileGraphs, start[kTiles], tileCount), start[kGraphs]);
    batch.fill(getPart(tileBegins, start[kGraphs], 1), start[kTiles]);
    batch.fill(getPart(tileEnds, start[kGraphs], 1), end[kTiles]);
  }

  void writeLists(const GraphEntry& entry, const Extents& start) const {
    const PackedGraph& graph = entry.graph;
    const auto writeMembers = [&](span<u32> array, size_t firstMember, span<const u32> members) {
      batch.copy(getPart(array, firstMember, members.size()), members.data(), graph.chunk,
                 start[kNodes]);
    };
    writeMembers(neighbors.members, start[kMembers], graph.neighbors.members);
    writeMembers(reversed.members, start[kReversedMembers], graph.reversed.members);
    neighbors.writeRanges(batch, getRanges(entry), entry.cliques.empty() ? graph.chunk : nullptr,
                          start[kMembers], start[kRanges]);
    reversed.writeRanges(batch, graph.reversed.ranges, graph.chunk, start[kReversedMembers],
                         start[kRanges]);
    for (size_t endpoint = 0; endpoint < 2 && !entry.cliques.empty(); ++endpoint) {
      batch.copy(getPart(cliques, (endpoint * sizes[kNodes]) + start[kNodes], graph.nodeCount()),
                 &entry.cliques[endpoint], nullptr, start[kRanges], 2);
    }
  }

  // Writes one graph. `start` and `end` are the cumulative extents before and after it.
  void write(const GraphEntry& entry, const Extents& start, const Extents& end) const {
    const PackedGraph& graph = entry.graph;
    const size_t firstNode = start[kNodes];
    batch.copy(inputs.subspan(firstNode, graph.nodeCount()), graph.inputs.data(), graph.chunk);
    batch.copy(getPart(degrees, firstNode, graph.nodeCount()), graph.degrees.data(), graph.chunk);
    batch.fill(getPart(owners, firstNode, graph.nodeCount()), start[kGraphs]);
    batch.copy(getPart(sequences, firstNode * sequenceLength, entry.sequences.size()),
               entry.sequences.data(), nullptr, firstNode);
    writeTiles(start, end);
    if (entry.sequences.empty()) writeLists(entry, start);
  }

  // Padding nodes have no neighbours, are in no tile, and attend to padding nodes.
  void pad(const Extents& used) const {
    const size_t firstNode = used[kNodes];
    const size_t nodeCount = sizes[kNodes] - firstNode;
    batch.fill(inputs.subspan(firstNode), 0);
    batch.fill(getPart(degrees, firstNode), 0);
    batch.fill(getPart(tiles, used[kTiles] * kPoolingTileSize), kNone);
    batch.fill(getPart(tileGraphs, used[kTiles]), 0);
    batch.fill(getPart(tileBegins, used[kGraphs]), 0);
    batch.fill(getPart(tileEnds, used[kGraphs]), 0);
    batch.spread(getPart(owners, firstNode), used[kGraphs], sizes[kGraphs] - used[kGraphs]);
    for (size_t start = firstNode; start < cliques.size(); start += sizes[kNodes]) {
      batch.spread(cliques.subspan(start, nodeCount), used[kRanges],
                   sizes[kRanges] - used[kRanges]);
    }
    batch.spread(getPart(sequences, firstNode * sequenceLength), firstNode, nodeCount);
    neighbors.pad(batch, used[kMembers], used[kRanges]);
    reversed.pad(batch, used[kReversedMembers], used[kRanges]);
  }
};

template <class T>
void declareCopy(Batch& batch, const char* field, const std::vector<T>& values) {
  const span<T> array = batch.declare<T>(field, values.size());
  if (!array.empty()) std::ranges::copy(values, batch.mapToHost(array).begin());
}

}  // namespace

GraphDataset::GraphDataset(Task& task, span<const PackedGraph> graphs, Sampling sampling)
    : sequenceLength_(sampling.neighborCount + 1), storage_(task.threadCount()) {
  require(sampling.neighborCount <= kMaxNeighborCount, "neighborCount must be at most 1,024.");
  size_t nodeCount = 0;
  for (const PackedGraph& graph : graphs) {
    require(graph.neighbors.rangesPerNode == graphs[0].neighbors.rangesPerNode,
            "The graphs of a data set must have one variant.");
    entries_.push_back({graph});
    nodeCount += graph.nodeCount();
  }
  if (sampling.neighborCount == 0 && (graphs.empty() || graphs[0].neighbors.rangesPerNode == 1)) {
    return;
  }
  constexpr size_t kBlockNodes = 1024;
  const size_t blockSize = 1 + (graphs.size() / std::max<size_t>(1, nodeCount / kBlockNodes));
  std::vector<Arena> scratch(task.threadCount());
  parallelFor(task, (graphs.size() + blockSize - 1) / blockSize, [&](size_t block, unsigned slot) {
    for (size_t index = block * blockSize; index < std::min(graphs.size(), (block + 1) * blockSize);
         ++index) {
      GraphEntry& entry = entries_[index];
      scratch[slot].reset();
      if (sampling.neighborCount == 0) {
        indexCliques(entry, storage_[slot], scratch[slot]);
      } else {
        entry.sequences = sampleSequences(entry.graph, sequenceLength_, sampling.seed,
                                          storage_[slot], scratch[slot]);
      }
    }
  });
}

size_t GraphDataset::countRows(u32 graph) const { return entries_[graph].graph.nodeCount(); }

Extents GraphDataset::measureExtents(span<const u32> graphs) const {
  Extents total{};
  for (const u32 graph : graphs) total = addExtents(total, entries_[graph]);
  return total;
}

void GraphDataset::collate(span<const u32> graphs, const Extents* capacity, Batch& batch) const {
  std::vector<Extents> starts(graphs.size() + 1);
  for (size_t index = 0; index < graphs.size(); ++index) {
    starts[index + 1] = addExtents(starts[index], entries_[graphs[index]]);
  }
  const Extents& used = starts.back();
  NodeArrays arrays{batch, capacity == nullptr ? used : *capacity, sequenceLength_};
  if (capacity == nullptr) {
    // A trailing element keeps these arrays from being empty.
    for (const GraphExtent extent : {kTiles, kMembers, kReversedMembers}) ++arrays.sizes[extent];
  }
  std::optional<AttentionGroups> groups;
  if (batch.isRequired("mask")) {
    groups.emplace(sequenceLength_, used[kNodes]);
    for (const u32 graph : graphs) groups->appendGraph(entries_[graph].sequences);
  }
  batch.allocate(arrays.sizes[kGraphs], [&] {
    arrays.declare();
    if (!groups) return;
    declareCopy(batch, "queries", groups->queries);
    declareCopy(batch, "keys", groups->keys);
    declareCopy(batch, "mask", groups->mask);
    declareCopy(batch, "places", groups->queryIndices);
  });
  for (size_t index = 0; index < graphs.size(); ++index) {
    arrays.write(entries_[graphs[index]], starts[index], starts[index + 1]);
  }
  arrays.pad(used);
}

}  // namespace tsgn
