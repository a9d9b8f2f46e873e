"""Loading, merging and timing functions that the Python peers share."""

import json
import statistics
import time
from pathlib import Path

import numpy as np


def load_columns(directory):
    """Loads the exported columns. Addresses are numbered within their graph."""

    def read(name, dtype):
        return np.fromfile(Path(directory) / name, dtype)

    columns = [read("from", "u4").astype(np.int64), read("to", "u4").astype(np.int64)]
    columns += [read("amount", "f8"), read("timestamp", "f8")]
    return columns, read("rows", "u4").astype(np.int64), read("addresses", "u4").astype(np.int64)


def split_graphs(columns, rows, addresses):
    ends = np.cumsum(rows)
    return [
        ([column[end - count : end] for column in columns], int(size))
        for end, count, size in zip(ends, rows, addresses)
    ]


def merge_pairs(columns, size, variant):
    """Returns the sender, receiver, amount and time of a variant's nodes. Rows must be in time order."""
    sender, receiver, amount, timestamp = columns
    if variant == "multiple":
        return columns
    if variant in ("tn", "tsgn"):
        sender, receiver = np.minimum(sender, receiver), np.maximum(sender, receiver)
    keys, pair = np.unique(sender * size + receiver, return_inverse=True)
    latest = np.empty(len(keys))
    latest[pair] = timestamp
    return keys // size, keys % size, np.bincount(pair, amount), latest


def compute_weights(amount, source, target):
    mean = (amount[source] + amount[target]) * 0.5
    return np.log10(mean, out=mean, where=mean > 0)


def report_timing(work, check):
    """Prints the median time of `work`, over about a second, and `check` of its result."""
    times = []
    while sum(times) < 1 or (len(times) < 3 and sum(times) < 5):
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    print(json.dumps({"seconds": statistics.median(times), "answer": check(result)}))


def sum_edges(weights):
    return [sum(map(len, weights)), float(sum(part.sum() for part in weights))]
