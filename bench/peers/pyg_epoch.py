"""Diffpool or U2GNN in PyTorch Geometric. Usage: DIRECTORY MODEL DEVICE

Edges, node inputs, sampled neighbours and batches are made and moved to the device before the clock
starts. Each figure is the best of the thread counts and of the two ways to hold the edges.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from pyg_networks import Diffpool, U2gnn, Weights
from pyg_timing import list_thread_counts, measure_network, print_best, read_model
from scipy.sparse import csr_array
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

warnings.filterwarnings("ignore")
directory = Path(sys.argv[1])
device = sys.argv[3]
settings, arrays = read_model(Path(sys.argv[2]))


def read(name, dtype):
    return np.fromfile(directory / name, dtype)


nodes, edges = read("nodeOffsets", "u4").astype(int), read("edgeOffsets", "u4").astype(int)
inputs = torch.from_numpy(read("inputs", "f4")).view(nodes[-1], -1)
sequences = torch.from_numpy(read("sequences", "i4")).long()
labels = torch.from_numpy(read("labels", "u1")).long()


def read_adjacency(graph):
    """A row holds a node's successors, and its messages come from them."""
    ends = edges[nodes[graph] : nodes[graph + 1] + 1]
    targets = np.fromfile(directory / "target", "i4", ends[-1] - ends[0], offset=4 * ends[0])
    matrix = csr_array((np.ones(len(targets), "f4"), targets, ends - ends[0]), (len(ends) - 1,) * 2)
    return matrix + matrix.T if settings["variant"] in ("tn", "tsgn") else matrix


def make_graph(graph, form):
    rows = slice(nodes[graph], nodes[graph + 1])
    data = Data(inputs[rows], y=labels[graph : graph + 1])
    if form == "sequences":
        sampled = sequences.view(nodes[-1], -1)[rows]
        data.sequence_index = (sampled - nodes[graph]).clamp(min=0).T
        data.penalty = (sampled < 0)[:, None] * -1e9
    elif form == "matrix":
        matrix = read_adjacency(graph)
        parts = matrix.indptr.astype("i8"), matrix.indices.astype("i8"), matrix.data
        data.adj_t = torch.sparse_csr_tensor(*map(torch.from_numpy, parts), matrix.shape)
    else:
        data.edge_index = torch.from_numpy(np.stack(read_adjacency(graph).nonzero()[::-1])).long()
    return data


def make_batches(graphs, shuffle=False):
    batches = [batch.to(device) for batch in DataLoader(graphs, settings["batchSize"], shuffle)]
    for batch in batches:
        batch.node_counts = batch.ptr.diff().tolist()
    return batches


def measure_form(form):
    torch.manual_seed(0)
    graphs = [make_graph(graph, form) for graph in range(len(labels))]
    split = round(0.9 * len(graphs))  # as in tsgn, a tenth are for validation
    batches = make_batches(graphs[:split], True), make_batches(graphs[split:]), make_batches(graphs)
    for thread_count in thread_counts:
        torch.set_num_threads(thread_count)
        network = (U2gnn if form == "sequences" else Diffpool)(Weights(arrays)).to(device)
        yield measure_network(network, settings, *batches)


# A message for each of so many edges would not fit in a CPU's memory, and one thread is slower.
is_huge = settings["method"] == "diffpool" and edges[-1] > 1e6 and device == "cpu"
thread_counts = list_thread_counts(device)[-1 if is_huge else 0 :]
forms = ["matrix"] if is_huge else ["matrix", "list"]
if settings["method"] == "u2gnn":
    forms = ["sequences"]
print_best([result for form in forms for result in measure_form(form)])
