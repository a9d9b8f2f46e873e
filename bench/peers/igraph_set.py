"""igraph, graph by graph. Usage: DIRECTORY VARIANT build|features"""

import sys

import numpy as np
from common import compute_weights, load_columns, report_timing, split_graphs, sum_edges
from igraph_graphs import build_line_graph, compute_features, get_edges


def build(columns, size, variant):
    graph, amount, timestamp = build_line_graph(columns, size, variant)
    source, target = get_edges(graph)
    if variant in ("temporal", "multiple"):
        keep = timestamp[source] < timestamp[target]
        source, target = source[keep], target[keep]
    return compute_weights(amount, source, target)


def main(directory, variant, mode):
    graphs = split_graphs(*load_columns(directory))
    if mode == "build":
        report_timing(lambda: [build(*graph, variant) for graph in graphs], sum_edges)
    else:
        report_timing(
            lambda: [compute_features(*graph, variant) for graph in graphs],
            lambda rows: np.sum(rows, axis=0).tolist(),
        )


main(*sys.argv[1:])
