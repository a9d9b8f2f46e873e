"""Line graphs as sparse products. Usage: DIRECTORY VARIANT each|union"""

import sys

import numpy as np
from common import (
    compute_weights,
    load_columns,
    merge_pairs,
    report_timing,
    split_graphs,
    sum_edges,
)
from scipy.sparse import csr_array


def build_incidence(addresses, size):
    count = len(addresses)
    ends = np.arange(count + 1, dtype=np.int32)
    return csr_array((np.ones(count, bool), addresses.astype(np.int32), ends), (count, size))


def build(columns, size, variant):
    sender, receiver, amount, timestamp = merge_pairs(columns, size, variant)
    leaving, entering = build_incidence(sender, size), build_incidence(receiver, size)
    if variant == "tsgn":
        leaving = entering = leaving + entering
    product = entering @ leaving.T
    source = np.repeat(np.arange(len(sender), dtype=np.int32), np.diff(product.indptr))
    target = product.indices
    if variant == "tsgn":
        keep = source < target
    else:
        keep = source != target if variant == "directed" else timestamp[source] < timestamp[target]
    return compute_weights(amount, source[keep], target[keep])


def main(directory, variant, mode):
    columns, rows, addresses = load_columns(directory)
    if mode == "union":
        first = np.repeat(np.cumsum(addresses) - addresses, rows)
        graphs = [([columns[0] + first, columns[1] + first, *columns[2:]], int(addresses.sum()))]
    else:
        graphs = split_graphs(columns, rows, addresses)
    report_timing(lambda: [build(graph, size, variant) for graph, size in graphs], sum_edges)


main(*sys.argv[1:])
