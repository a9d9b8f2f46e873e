// Collates sliced graphs into one batch: prefix sums give each graph's offsets within each slice,
// and the graphs are then written in order.
//
// Requires a non-empty batch, and equal slice counts. Time and memory:
// O(size of the batch's arrays).

#include "neural/sliced_dataset.h"

#include <bit>

namespace tsgn {
namespace {

// kSliceRows and kSliceLinks are maxima over the slices, which have equal lengths in a padded
// batch.
enum SlicedExtent : u8 { kSlicedGraphs, kSlicedNodes, kSliceRows, kSliceLinks };

// Exclusive prefix sums of the node, row and link counts of a batch's graphs, followed by the
// totals.
struct SliceOffsets {
  size_t sliceCount;
  std::vector<size_t> nodes;
  std::vector<size_t> rows;  // one for each slice
  std::vector<size_t> links;

  SliceOffsets(span<const SlicedGraph> allGraphs, span<const u32> graphs)
      : sliceCount(allGraphs[0].sliceCount()),
        nodes(graphs.size() + 1),
        rows(nodes.size() * sliceCount),
        links(rows.size()) {
    for (size_t index = 0, period = 0; index < graphs.size(); ++index) {
      const SlicedGraph& graph = allGraphs[graphs[index]];
      nodes[index + 1] = nodes[index] + graph.nodeCount();
      for (u32 slice = 0; slice < sliceCount; ++slice, ++period) {
        rows[period + sliceCount] = rows[period] + graph.getMembers(slice).size();
        links[period + sliceCount] = links[period] + graph.getLinks(slice).size();
      }
    }
  }

  [[nodiscard]] span<const size_t> getRowTotals() const { return span(rows).last(sliceCount); }
  [[nodiscard]] span<const size_t> getLinkTotals() const { return span(links).last(sliceCount); }
};

struct SlicedArrays {
  Batch& batch;
  const SliceOffsets& offsets;
  size_t graphCount;
  size_t nodeCount;
  std::vector<size_t> rowStarts{0};  // the first row of each slice, then the row count
  std::vector<size_t> linkStarts{0};

  span<TargetInputs> targetInputs;
  span<AddressInputs> inputs;
  span<float> sizes, degrees, weights;
  span<u32> owners, periods, nodes, sources, targets;
  span<u32> sliceSources, sliceTargets;  // relative to the slice's first row

  SlicedArrays(Batch& target, const SliceOffsets& batchOffsets, const Extents* capacity)
      : batch(target),
        offsets(batchOffsets),
        graphCount(offsets.nodes.size() - 1),
        nodeCount(offsets.nodes.back()) {
    // There is a padding row for each padding period, and a padding node for each padding row.
    const size_t paddedRowCount =
        capacity == nullptr ? 0 : (*capacity)[kSliceRows] + (*capacity)[kSlicedGraphs];
    for (size_t slice = 0; slice < offsets.sliceCount; ++slice) {
      rowStarts.push_back(rowStarts.back() +
                          (capacity == nullptr ? offsets.getRowTotals()[slice] : paddedRowCount));
      // A trailing link of weight 0 keeps a slice's arrays from being empty.
      linkStarts.push_back(linkStarts.back() + (capacity == nullptr
                                                    ? offsets.getLinkTotals()[slice] + 1
                                                    : (*capacity)[kSliceLinks]));
    }
    if (capacity == nullptr) return;
    graphCount = (*capacity)[kSlicedGraphs];
    // With one slice, the rows are the nodes.
    nodeCount = paddedRowCount + (offsets.sliceCount == 1 ? 0 : (*capacity)[kSlicedNodes]);
  }

  void declare() {
    const bool hasSliceInputs = batch.isRequired("0_tails");
    const size_t sliceLinkCount = hasSliceInputs ? linkStarts.back() : 0;
    targetInputs = batch.declare<TargetInputs>("targets", graphCount);
    inputs = batch.declare<AddressInputs>("inputs", nodeCount);
    owners = batch.declare<u32>("owners", nodeCount);
    sizes = batch.declare<float>("sizes", graphCount * offsets.sliceCount);
    periods = batch.declare<u32>("periods", rowStarts.back());
    nodes = batch.declare<u32>("nodes", hasSliceInputs ? rowStarts.back() : 0);
    degrees = batch.declare<float>("degrees", rowStarts.back());
    weights = batch.declare<float>("weights", linkStarts.back());
    sources = batch.declareIfRequired<u32>("tails", linkStarts.back());
    targets = batch.declareIfRequired<u32>("heads", linkStarts.back());
    sliceSources = batch.declare<u32>("sliceTails", sliceLinkCount);
    sliceTargets = batch.declare<u32>("sliceHeads", sliceLinkCount);
  }

  // Adds the per-slice fields, which are views of the batch's arrays.
  void addSliceFields() const {
    Fields& fields = batch.fields;
    for (size_t slice = 0; slice < offsets.sliceCount; ++slice) {
      const std::string prefix = std::to_string(slice) + "_";
      const auto getSlice = [&](auto array, const std::vector<size_t>& starts) {
        return array.subspan(starts[slice], starts[slice + 1] - starts[slice]);
      };
      fields[prefix + "nodes"] = getSlice(nodes, rowStarts);
      fields[prefix + "degrees"] = getSlice(degrees, rowStarts);
      fields[prefix + "weights"] = getSlice(weights, linkStarts);
      fields[prefix + "tails"] = getSlice(sliceSources, linkStarts);
      fields[prefix + "heads"] = getSlice(sliceTargets, linkStarts);
    }
  }

  void writeLinks(const SlicedGraph& graph, u32 slice, size_t period) const {
    constexpr u32 kStride = sizeof(SliceLink) / sizeof(u32);
    const span<const SliceLink> links = graph.getLinks(slice);
    if (links.empty()) return;
    const auto copyMember = [&](auto array, const void* member, size_t addend) {
      batch.copy(getPart(array, linkStarts[slice] + offsets.links[period], links.size()), member,
                 graph.chunk, addend, kStride);
    };
    copyMember(weights, &links[0].weight, 0);
    copyMember(sources, &links[0].source, rowStarts[slice] + offsets.rows[period]);
    copyMember(targets, &links[0].target, rowStarts[slice] + offsets.rows[period]);
    copyMember(sliceSources, &links[0].source, offsets.rows[period]);
    copyMember(sliceTargets, &links[0].target, offsets.rows[period]);
  }

  // Requires `sizes` to be in host memory.
  void write(const SlicedGraph& graph, size_t index) const {
    const size_t firstNode = offsets.nodes[index];
    batch.copy(targetInputs.subspan(index, 1), graph.target.data(), graph.chunk);
    batch.copy(inputs.subspan(firstNode, graph.nodeCount()), graph.inputs.data(), graph.chunk);
    batch.fill(owners.subspan(firstNode, graph.nodeCount()), index);
    for (u32 slice = 0; slice < offsets.sliceCount; ++slice) {
      const size_t period = (index * offsets.sliceCount) + slice;
      const size_t firstRow = rowStarts[slice] + offsets.rows[period];
      const span<const u32> members = graph.getMembers(slice);
      sizes[period] = static_cast<float>(members.size());
      batch.copy(getPart(nodes, firstRow, members.size()), members.data(), graph.chunk, firstNode);
      batch.copy(degrees.subspan(firstRow, members.size()),
                 &graph.degrees[members.data() - graph.members.data()], graph.chunk);
      batch.fill(periods.subspan(firstRow, members.size()), period);
      writeLinks(graph, slice, period);
    }
  }

  // A padding link is a loop of weight 0.
  void padLinks(size_t slice) const {
    const size_t firstLink = linkStarts[slice] + offsets.getLinkTotals()[slice];
    const size_t linkCount = linkStarts[slice + 1] - firstLink;
    const size_t rowCount = rowStarts[slice + 1] - rowStarts[slice];
    batch.fill(weights.subspan(firstLink, linkCount), 0);
    for (const span<u32> array : {sources, targets}) {
      batch.spread(getPart(array, firstLink, linkCount), rowStarts[slice], rowCount);
    }
    for (const span<u32> array : {sliceSources, sliceTargets}) {
      batch.spread(getPart(array, firstLink, linkCount), 0, rowCount);
    }
  }

  void pad() const {
    const auto sliceCount = static_cast<u32>(offsets.sliceCount);
    const size_t firstGraph = offsets.nodes.size() - 1;
    const size_t firstNode = offsets.nodes.back();
    batch.fill(targetInputs.subspan(firstGraph), 0);
    batch.fill(inputs.subspan(firstNode), 0);
    std::ranges::fill(sizes.subspan(firstGraph * sliceCount), 1.0F);
    batch.spread(owners.subspan(firstNode), firstGraph, graphCount - firstGraph);
    for (size_t slice = 0; slice < sliceCount; ++slice) {
      const size_t firstRow = rowStarts[slice] + offsets.getRowTotals()[slice];
      const size_t rowCount = rowStarts[slice + 1] - firstRow;
      batch.spread(getPart(nodes, firstRow, rowCount), firstNode, nodeCount - firstNode);
      batch.spread(periods.subspan(firstRow, rowCount), (firstGraph * sliceCount) + slice,
                   graphCount - firstGraph, sliceCount);
      batch.fill(degrees.subspan(firstRow, rowCount), std::bit_cast<u32>(1.0F));
      padLinks(slice);
    }
  }
};

}  // namespace

SlicedDataset::SlicedDataset(std::vector<SlicedGraph> graphs) : graphs_(std::move(graphs)) {
  for (const SlicedGraph& graph : graphs_) {
    require(graph.sliceCount() == graphs_[0].sliceCount(),
            "The graphs of a data set must have equal slice counts.");
  }
}

Extents SlicedDataset::measureExtents(span<const u32> graphs) const {
  const SliceOffsets offsets(graphs_, graphs);
  return {graphs.size(), offsets.nodes.back(), std::ranges::max(offsets.getRowTotals()),
          std::ranges::max(offsets.getLinkTotals())};
}

void SlicedDataset::collate(span<const u32> graphs, const Extents* capacity, Batch& batch) const {
  const SliceOffsets offsets(graphs_, graphs);
  SlicedArrays arrays(batch, offsets, capacity);
  batch.allocate(arrays.graphCount, [&] { arrays.declare(); });
  if (batch.isRequired("0_tails")) arrays.addSliceFields();
  arrays.sizes = batch.mapToHost(arrays.sizes);
  for (size_t index = 0; index < graphs.size(); ++index)
    arrays.write(graphs_[graphs[index]], index);
  arrays.pad();
}

}  // namespace tsgn
