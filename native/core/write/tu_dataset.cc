// TUDataset writer. For each of the dataset's files, chunks of the plan are formatted in parallel
// and appended in order.
// Preconditions: `sliceCount` is at most 1,000 and, for `teg`, equals the plan's slice count.
// Cost: O(nodes + edges) time, plus O(rows) for address attributes. `teg` also sorts each node's
// links and writes O(slices) columns per line. Text is buffered only for the chunks in progress.

#include "write/tu_dataset.h"

#include "runtime/constants.h"
#include "runtime/ordered_file.h"
#include "write/edge_runs.h"

namespace tsgn {
namespace {

constexpr u64 kLineBytes = 24;
// Calls `format(segment, text)` for every segment of `chunks`, and appends the text to `path` in
// order.
template <class Format>
void appendSegments(Task& task, const std::vector<std::vector<Segment>>& chunks,
                    const std::filesystem::path& path, const Format& format) {
  appendChunks(task, path, chunks.size(), [&](size_t chunk, TextBuffer& text) {
    for (const Segment& segment : chunks[chunk]) format(segment, text);
    task.addCompletedWork(1);
  });
}

struct SliceColumns {
  u32 sliceCount;  // 0 for every variant except `teg`
  bool isWeighted;
};

// Calls `visit(pairLinks)` for each ordered pair of distinct nodes whose source is in `sources`.
// `pairLinks` is sorted by slice.
template <class Visit>
void forEachPair(const Links& links, Range sources, const Visit& visit) {
  std::vector<u32> sortedLinks;
  for (u32 source = sources.begin; source < sources.end; ++source) {
    sortedLinks.clear();
    for (u32 link = links.starts[source]; link < links.starts[source + 1]; ++link) {
      if (!links.isLoop(link)) sortedLinks.push_back(link);
    }
    std::ranges::sort(sortedLinks, {},
                      [&](u32 link) { return std::pair(links.to[link], links.slice[link]); });
    for (size_t begin = 0, end = 0; begin < sortedLinks.size(); begin = end) {
      while (end < sortedLinks.size() && links.to[sortedLinks[end]] == links.to[sortedLinks[begin]])
        ++end;
      visit(span<const u32>(sortedLinks).subspan(begin, end - begin));
    }
  }
}

// Appends the per-slice amount and presence columns. `pairLinks` is sorted by slice and has at most
// one link per slice.
void formatSliceColumns(const Links& links, span<const u32> pairLinks, SliceColumns columns,
                        TextBuffer& text) {
  const auto formatColumns = [&](const auto& getValue) {
    size_t nextIndex = 0;
    for (u32 slice = 0; slice < columns.sliceCount; ++slice) {
      const bool isPresent =
          nextIndex < pairLinks.size() && links.slice[pairLinks[nextIndex]] == slice;
      if (slice > 0) text.append(", ");
      text.appendAll(isPresent ? getValue(pairLinks[nextIndex++]) : 0.0);
    }
  };
  if (columns.isWeighted) {
    formatColumns([&](u32 link) { return std::log1p(links.amount[link]); });
    text.append(", ");
  }
  formatColumns([](u32) { return 1.0; });
}

void formatSelfLoops(const Links& links, u32 node, SliceColumns columns, TextBuffer& text) {
  std::vector<u32> loops;
  for (u32 link = links.starts[node]; link < links.starts[node + 1]; ++link) {
    if (links.isLoop(link)) loops.push_back(link);
  }
  std::ranges::sort(loops, {}, [&](u32 link) { return links.slice[link]; });
  text.append(", ");
  formatSliceColumns(links, loops, columns, text);
}

// Appends one line per address: log(1 + total amount), the seconds from the graph's first
// transaction to the address's first and, for `teg`, the self-loop columns.
void formatAddresses(const Graph& graph, const Links& links, SliceColumns columns,
                     TextBuffer& text) {
  std::vector<double> totalAmounts(graph.addressCount());
  std::vector<double> firstTimes(graph.addressCount());
  for (u32 row = graph.size(); row-- > 0;) {
    totalAmounts[graph.from[row]] += graph.amount[row];
    if (graph.to[row] != graph.from[row]) totalAmounts[graph.to[row]] += graph.amount[row];
    firstTimes[graph.from[row]] = firstTimes[graph.to[row]] = graph.time[row];
  }
  for (u32 address = 0; address < graph.addressCount(); ++address) {
    text.appendAll(std::log1p(totalAmounts[address]), ", ", firstTimes[address] - graph.time[0]);
    if (columns.sliceCount > 0) formatSelfLoops(links, address, columns, text);
    text.append("\n");
  }
}

void formatNodeAttributes(const Plan& plan, const Segment& segment, SliceColumns columns,
                          TextBuffer& text) {
  const Graph& graph = plan.set->graphs[segment.graph];
  const Links& links = plan.graphs[segment.graph].index.links;
  if (hasAddressNodes(plan.variant)) {
    if (segment.nodes.begin == 0) formatAddresses(graph, links, columns, text);
    return;
  }
  for (u32 node = segment.nodes.begin; node < segment.nodes.end; ++node) {
    text.appendAll(std::log1p(links.amount[node]), ", ", links.time[node] - graph.time[0], "\n");
  }
}

void formatEdges(const Plan& plan, const Segment& segment, u64 firstNodeId, TextBuffer& text) {
  for (u32 node = segment.nodes.begin; node < segment.nodes.end; ++node) {
    forEachEdgeRun(plan.graphs[segment.graph], WeightType::None, node, [&](auto targets, auto) {
      for (const u32 target : targets) {
        text.appendAll(firstNodeId + node, ", ", firstNodeId + target, "\n");
        if (!isDirected(plan.variant))
          text.appendAll(firstNodeId + target, ", ", firstNodeId + node, "\n");
      }
    });
  }
}

void formatWeights(const Plan& plan, const Segment& segment, TextBuffer& text) {
  for (u32 node = segment.nodes.begin; node < segment.nodes.end; ++node) {
    forEachEdgeRun(plan.graphs[segment.graph], plan.weightType, node, [&](auto, auto weights) {
      for (auto weight : weights) {
        if (hasAddressNodes(plan.variant)) weight = std::log1p(weight);
        text.appendAll(weight, "\n");
        if (!isDirected(plan.variant)) text.appendAll(weight, "\n");
      }
    });
  }
}

// Returns the links that are the nodes of `segment` or, if nodes are addresses, that leave them.
Range getSegmentLinks(const Plan& plan, const Segment& segment) {
  if (!hasAddressNodes(plan.variant)) return segment.nodes;
  const span<const u32> starts = plan.graphs[segment.graph].index.links.starts;
  return {starts[segment.nodes.begin], starts[segment.nodes.end]};
}

void formatTransferAttributes(const Plan& plan, const Segment& segment, TextBuffer& text) {
  const Links& links = plan.graphs[segment.graph].index.links;
  const Range range = getSegmentLinks(plan, segment);
  for (u32 link = range.begin; link < range.end; ++link) {
    if (plan.weightType != WeightType::None) text.appendAll(std::log1p(links.amount[link]), ", ");
    text.appendAll(links.time[link] - plan.set->graphs[segment.graph].time[0], "\n");
  }
}

void formatTransferTexts(const Plan& plan, const Segment& segment, u64 graphOffset,
                         TextBuffer& text) {
  const Range range = getSegmentLinks(plan, segment);
  std::string buffer;
  for (u32 link = range.begin; link < range.end; ++link) {
    text.appendAll(u64{graphOffset + segment.graph});
    for (u32 column = 0; column < plan.getTextColumnCount(); ++column) {
      text.appendAll(",", formatCsvField(plan.getText(segment.graph, link, column, buffer),
                                         FormulaEscaping::On));
    }
    text.append("\n");
  }
}

}  // namespace

void appendTuDataset(Task& task, const Plan& plan, u32 sliceCount, u64 graphOffset, u64 nodeOffset,
                     const TuFiles& files) {
  const bool isSliced = plan.variant == Variant::Teg;
  const bool isWeighted = plan.weightType != WeightType::None;
  require(sliceCount <= kMaxTuSliceCount,
          "sliceCount must be at most kMaxTuSliceCount for a TUDataset.");
  const SliceColumns columns{isSliced ? sliceCount : 0, isWeighted};
  const u64 lineBytes = kLineBytes + (u64{6} * columns.sliceCount);
  const auto nodeChunks = plan.splitIntoChunks(lineBytes, 0, kWriteChunkBytes);
  const auto edgeChunks = plan.splitIntoChunks(1, lineBytes, kWriteChunkBytes);
  const bool hasEdgeAttributes = isWeighted || isSliced || plan.variant == Variant::Transfers;
  task.addTotalWork((2 * nodeChunks.size()) + ((hasEdgeAttributes ? 2 : 1) * edgeChunks.size()));

  if (plan.getTextColumnCount() > 0) {
    const u64 textBytes = kLineBytes + plan.estimateTextBytes();
    const auto chunks = plan.splitIntoChunks(
        textBytes, hasAddressNodes(plan.variant) ? textBytes : 0, kWriteChunkBytes);
    task.addTotalWork(chunks.size());
    appendSegments(task, chunks, files.transfers, [&](const Segment& segment, TextBuffer& text) {
      formatTransferTexts(plan, segment, graphOffset, text);
    });
  }

  appendSegments(task, nodeChunks, files.graphIndicator,
                 [&](const Segment& segment, TextBuffer& text) {
                   for (u32 i = 0; i < segment.nodes.size(); ++i) {
                     text.appendAll(u64{graphOffset + segment.graph + 1}, "\n");
                   }
                 });
  appendSegments(task, nodeChunks, files.nodeAttributes,
                 [&](const Segment& segment, TextBuffer& text) {
                   formatNodeAttributes(plan, segment, columns, text);
                 });
  appendSegments(task, edgeChunks, files.edges, [&](const Segment& segment, TextBuffer& text) {
    const u64 firstNodeId = nodeOffset + plan.graphs[segment.graph].firstNode + 1;
    if (!isSliced) {
      formatEdges(plan, segment, firstNodeId, text);
      return;
    }
    const Links& links = plan.graphs[segment.graph].index.links;
    forEachPair(links, segment.nodes, [&](span<const u32> pairLinks) {
      text.appendAll(firstNodeId + links.from[pairLinks[0]], ", ",
                     firstNodeId + links.to[pairLinks[0]], "\n");
    });
  });
  if (!hasEdgeAttributes) return;
  appendSegments(task, edgeChunks, files.edgeAttributes,
                 [&](const Segment& segment, TextBuffer& text) {
                   if (plan.variant == Variant::Transfers) {
                     formatTransferAttributes(plan, segment, text);
                     return;
                   }
                   if (!isSliced) {
                     formatWeights(plan, segment, text);
                     return;
                   }
                   const Links& links = plan.graphs[segment.graph].index.links;
                   forEachPair(links, segment.nodes, [&](span<const u32> pairLinks) {
                     formatSliceColumns(links, pairLinks, columns, text);
                     text.append("\n");
                   });
                 });
}

std::vector<double> countTuEdges(const Plan& plan) {
  require(plan.variant == Variant::Teg, "countTuEdges requires a plan of the teg variant.");
  std::vector<double> edgeCounts(plan.graphs.size());
  for (size_t graph = 0; graph < edgeCounts.size(); ++graph) {
    const GraphIndex& index = plan.graphs[graph].index;
    forEachPair(index.links, {0, index.nodeCount}, [&](span<const u32>) { ++edgeCounts[graph]; });
  }
  return edgeCounts;
}

}  // namespace tsgn
