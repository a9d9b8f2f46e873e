"""The variants and their features in igraph."""

import warnings
from itertools import chain

import igraph
import numpy as np
from common import merge_pairs

warnings.simplefilter("ignore")  # of graphs that are not connected


def get_edges(graph):
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    return ends[0::2], ends[1::2]


def build_line_graph(columns, size, variant):
    """The graph before any filter on time, and its nodes' amounts and times."""
    sender, receiver, amount, timestamp = merge_pairs(columns, size, variant)
    edges = list(zip(sender.tolist(), receiver.tolist()))
    graph = igraph.Graph(size, edges, directed=variant not in ("tn", "tsgn"))
    if variant != "tn":
        graph = graph.linegraph()
    if (sender == receiver).any():
        graph.simplify()
    return graph, amount, timestamp


def compute_features(columns, size, variant):
    """Edges, largest eigenvalue and mean betweenness; the other measures are timed too."""
    graph, _, timestamp = build_line_graph(columns, size, variant)
    if variant in ("temporal", "multiple"):
        source, target = get_edges(graph)
        graph.delete_edges(np.flatnonzero(timestamp[source] >= timestamp[target]).tolist())
    nodes, edges = graph.vcount(), graph.ecount()
    if edges == 0:
        return 0, 0, 0
    undirected = graph.as_undirected() if graph.is_directed() else graph
    graph.degree()
    undirected.transitivity_avglocal_undirected(mode="zero")
    graph.closeness(mode="in")
    eigenvalue = undirected.eigenvector_centrality(return_eigenvalue=True)[1]
    inner = sum(graph.betweenness()) * (1 if graph.is_directed() else 2)
    return edges, eigenvalue, inner / max(1, nodes * (nodes - 1) * (nodes - 2))
