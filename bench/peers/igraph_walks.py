"""igraph's random walks. Usage: COLUMNS METHOD each|long WALKS LENGTH

One long walk does not suit skip-gram, but it excludes the cost of a Python call for each walk.
"""

import sys

import igraph as ig
import numpy as np
from common import load_columns, merge_pairs, report_timing

method, form, walks, length = sys.argv[2], sys.argv[3], int(sys.argv[4]), int(sys.argv[5])
columns, _, (size,) = load_columns(sys.argv[1])
is_directed = method == "trans2vec"
sender, receiver, amount, latest = merge_pairs(columns, size, "directed" if is_directed else "tn")
rank = np.searchsorted(np.unique(columns[3]), latest) + 1
graph = ig.Graph(int(size), np.column_stack([sender, receiver]), directed=is_directed)
weights = np.sqrt(amount * rank).tolist() if is_directed else None
# From Python's generator to igraph's own, which is far faster.
ig.set_random_number_generator(None)


def walk():
    if form == "long":
        return graph.random_walk(0, walks * (length - 1))
    return [graph.random_walk(i % size, length - 1, weights=weights) for i in range(walks)]


report_timing(walk, lambda _: [])
