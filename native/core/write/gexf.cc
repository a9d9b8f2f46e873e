// GEXF writer. Each graph's nodes, then its edges, are formatted in parallel chunks and appended in
// order.
// Preconditions: `paths` has one element per graph, and none of the files exists.
// Cost: O(nodes + edges) time. Text is buffered only for the chunks in progress.

#include "write/gexf.h"

#include "runtime/ordered_file.h"
#include "write/edge_runs.h"

namespace tsgn {
namespace {

// Estimated output sizes, used to split the plan into chunks.
constexpr u64 kXmlNodeBytes = 384;
constexpr u64 kXmlEdgeBytes = 64;

void appendAttribute(std::string_view name, const auto& value, TextBuffer& text) {
  text.appendAll("<attvalue for=\"", name, "\" value=\"", value, "\"/>");
}

// Appends the attributes of a link: its amount, its time, and its text cells that are not null.
void formatLinkAttributes(const Plan& plan, size_t graph, u32 link, std::string& buffer,
                          TextBuffer& text) {
  const Links& links = plan.graphs[graph].index.links;
  appendAttribute("amount", links.amount[link], text);
  appendAttribute("timestamp", links.time[link], text);
  for (u32 column = 0; column < plan.getTextColumnCount(); ++column) {
    const std::string_view cell = plan.getText(graph, link, column, buffer);
    if (!cell.empty())
      appendAttribute(escapeXml(plan.textColumns.names[column]), escapeXml(cell), text);
  }
}

void formatHeader(const Plan& plan, TextBuffer& text) {
  const Variant variant = plan.variant;
  text.appendAll(R"(<?xml version="1.0" encoding="UTF-8"?>)", "\n",
                 R"(<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">)", "\n",
                 R"(<graph mode="static" defaultedgetype=")",
                 isDirected(variant) ? "directed" : "undirected", "\">\n",
                 R"(<attributes class="node">)", "\n");
  const auto declareAttribute = [&](std::string_view name, std::string_view type) {
    text.appendAll("<attribute id=\"", name, "\" title=\"", name, "\" type=\"", type, "\"/>\n");
  };
  const auto declareLinkAttributes = [&] {
    declareAttribute("amount", "double");
    declareAttribute("timestamp", "double");
    for (const std::string& name : plan.textColumns.names)
      declareAttribute(escapeXml(name), "string");
  };
  if (hasAddressNodes(variant)) {
    declareAttribute("address", "string");
  } else {
    declareAttribute("from", "string");
    declareAttribute("to", "string");
    declareLinkAttributes();
  }
  if (variant == Variant::Teg || variant == Variant::Transfers)
    text.append("</attributes>\n<attributes class=\"edge\">\n");
  if (variant == Variant::Teg) declareAttribute("slice", "integer");
  if (variant == Variant::Transfers) declareLinkAttributes();
  text.append("</attributes>\n<nodes>\n");
}

void formatNodes(const Plan& plan, const Segment& segment, TextBuffer& text) {
  const span<const std::string_view> addresses = plan.set->graphs[segment.graph].addresses;
  const Links& links = plan.graphs[segment.graph].index.links;
  std::string buffer;
  for (u32 node = segment.nodes.begin; node < segment.nodes.end; ++node) {
    text.appendAll("<node id=\"", node, "\" label=\"", node, "\"><attvalues>");
    if (hasAddressNodes(plan.variant)) {
      appendAttribute("address", escapeXml(addresses[node]), text);
    } else {
      appendAttribute("from", escapeXml(addresses[links.from[node]]), text);
      appendAttribute("to", escapeXml(addresses[links.to[node]]), text);
      formatLinkAttributes(plan, segment.graph, node, buffer, text);
    }
    text.append("</attvalues></node>\n");
  }
}

void formatEdges(const Plan& plan, const Segment& segment, TextBuffer& text) {
  const PlannedGraph& graph = plan.graphs[segment.graph];
  const bool hasAttributes = plan.variant == Variant::Teg || plan.variant == Variant::Transfers;
  u64 edgeId = graph.edgeStarts[segment.nodes.begin];
  std::string buffer;
  for (u32 node = segment.nodes.begin; node < segment.nodes.end; ++node) {
    forEachEdgeRun(graph, plan.weightType, node, [&](span<const u32> targets, auto weights) {
      for (size_t i = 0; i < targets.size(); ++i, ++edgeId) {
        text.appendAll("<edge id=\"", edgeId, "\" source=\"", node, "\" target=\"", targets[i]);
        if (!weights.empty()) text.appendAll("\" weight=\"", weights[i]);
        if (!hasAttributes) {
          text.append("\"/>\n");
          continue;
        }
        // If nodes are addresses, an edge's id is the index of its link.
        const auto link = static_cast<u32>(edgeId);
        text.append("\"><attvalues>");
        if (plan.variant == Variant::Teg) {
          appendAttribute("slice", graph.index.links.slice[link], text);
        } else {
          formatLinkAttributes(plan, segment.graph, link, buffer, text);
        }
        text.append("</attvalues></edge>\n");
      }
    });
  }
}

}  // namespace

void writeGexf(Task& task, const Plan& plan, span<const std::filesystem::path> paths) {
  require(paths.size() == plan.graphs.size(), "paths must have one element per graph.");
  std::vector<std::vector<Range>> nodeRangesByGraph(plan.graphs.size());
  const u64 textBytes = plan.estimateTextBytes();
  const u64 edgeBytes =
      plan.variant == Variant::Transfers ? kXmlNodeBytes + textBytes : kXmlEdgeBytes;
  for (const auto& chunk :
       plan.splitIntoChunks(kXmlNodeBytes + textBytes, edgeBytes, kWriteChunkBytes)) {
    for (const Segment& segment : chunk) nodeRangesByGraph[segment.graph].push_back(segment.nodes);
  }
  forEachGraph(task, *plan.set, [&](size_t graph, unsigned) {
    std::vector<Range>& nodeRanges = nodeRangesByGraph[graph];
    if (nodeRanges.empty()) nodeRanges.push_back({0, 0});
    const size_t rangeCount = nodeRanges.size();
    appendChunks(task, paths[graph], 2 * rangeCount, [&](size_t chunk, TextBuffer& text) {
      if (chunk == 0) formatHeader(plan, text);
      if (chunk == rangeCount) text.append("</nodes>\n<edges>\n");
      if (chunk < rangeCount) {
        formatNodes(plan, {graph, nodeRanges[chunk]}, text);
      } else {
        formatEdges(plan, {graph, nodeRanges[chunk - rangeCount]}, text);
      }
      if (chunk + 1 == 2 * rangeCount) text.append("</edges>\n</graph>\n</gexf>\n");
    });
  });
}

}  // namespace tsgn
