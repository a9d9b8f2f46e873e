"""TEGDetector, I2BGNN or MCGC in PyTorch Geometric. Usage: DIRECTORY MODEL DEVICE

Slices, inputs, normalised weights and batches are made and moved to the device before the clock
starts. Each figure is the best of the thread counts and of the two ways to hold the edges.
"""

import sys
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from pyg_networks import Weights, norm
from pyg_timing import list_thread_counts, measure_network, print_best, read_model
from torch import nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, global_add_pool, global_max_pool
from torch_geometric.utils import scatter, to_torch_csr_tensor

warnings.filterwarnings("ignore")
directory = Path(sys.argv[1])
device = sys.argv[3]
settings, arrays = read_model(Path(sys.argv[2]))
width, slices = settings["width"], range(settings.get("slices", 1))


def read(name, dtype="i4"):
    values = torch.from_numpy(np.fromfile(directory / f"teg_{name}", dtype))
    return values if dtype == "f4" else values.long()


def read_matrix(name, row_count=width):
    return nn.Parameter(arrays[f"{name}.weight"].view(row_count, -1).clone())


class Evolution(Data):
    """Rows are the slices' members. `edge_index` joins rows, and `nodes` has each row's node."""

    def __inc__(self, key, value, *args, **kwargs):
        return {"edge_index": len(self.nodes), "nodes": len(self.x)}.get(key, 0)


def read_graphs():
    labels, owners = read("labels"), read("owners")

    def find_starts(graph_indices):
        return torch.searchsorted(graph_indices, torch.arange(len(labels) + 1)).tolist()

    first, parts = find_starts(owners), [[] for _ in labels]
    for t in slices:
        is_static = settings["method"] != "tegdetector"
        prefix = "" if is_static else f"{t}_"
        nodes = torch.arange(len(owners)) if is_static else read(f"{prefix}nodes")
        row_graphs = owners[nodes]
        links = torch.stack([read(f"{prefix}heads"), read(f"{prefix}tails")])[:, :-1]
        weights, roots = read(f"{prefix}weights", "f4")[:-1], read(f"{prefix}degrees", "f4").sqrt()
        spans = zip(pairwise(find_starts(row_graphs)), pairwise(find_starts(row_graphs[links[0]])))
        for graph, ((a, b), (c, d)) in enumerate(spans):
            # A + I, with A's own weights beside the normalised ones.
            index = torch.cat([links[:, c:d], torch.arange(a, b).expand(2, -1)], 1)
            raw = torch.cat([weights[c:d], torch.zeros(b - a)])
            scaled = torch.cat([weights[c:d], torch.ones(b - a)]) / roots[index].prod(0)
            before = sum(len(part["nodes"]) for part in parts[graph])
            part = {"nodes": nodes[a:b] - first[graph], "edge_index": index - a + before}
            times = {"row_time": torch.full([b - a], t), "link_time": torch.full([len(raw)], t)}
            parts[graph].append({**part, **times, "raw": raw, "scaled": scaled})
    inputs = read("inputs", "f4").view(len(owners), -1).tensor_split(first[1:-1])
    targets = read("targets", "f4").view(len(labels), 1, -1)
    return [
        Evolution(
            x,
            y=y,
            target=target,
            **{k: torch.cat([p[k] for p in slice_parts], -1) for k in slice_parts[0]},
        )
        for x, y, target, slice_parts in zip(inputs, labels[:, None], targets, parts)
    ]


def split_slices(batch, form):
    """Gives the batch its slices: nodes, their graphs, the links, and the convolution's edges."""
    batch = batch.to(device)
    batch.periods, indices = [], torch.empty_like(batch.nodes)
    for t in slices:
        rows, links = ((time == t).nonzero()[:, 0] for time in (batch.row_time, batch.link_time))
        indices[rows] = torch.arange(len(rows), device=device)
        nodes, index = batch.nodes[rows], indices[batch.edge_index[:, links]]
        edges = (index, batch.scaled[links])
        if form == "matrix":
            edges = (to_torch_csr_tensor(index.flip(0), edges[1], len(rows)),)
        batch.periods.append((nodes, batch.batch[nodes], index, batch.raw[links, None], edges))
    return batch


class Gcn(nn.Module):
    def __init__(self, name):
        super().__init__()
        self.layers = nn.ModuleList()
        for weights in (read_matrix(f"{name}.{i}") for i in range(2)):
            self.layers.append(GCNConv(*weights.shape, normalize=False, bias=False))
            self.layers[-1].lin.weight.data = weights.data.T.contiguous()

    def forward(self, x, *edges):
        return self.layers[1](self.layers[0](x, *edges).relu(), *edges)


class Gru(nn.Module):
    """The paper resets the state before its product, so nn.GRUCell is another function."""

    def __init__(self, name):
        super().__init__()
        gates = [f"{name}.{gate}" for gate in ("update", "reset", "candidate")]
        self.input = nn.Parameter(torch.cat([read_matrix(f"{gate}.input") for gate in gates], 1))
        self.state = nn.Parameter(
            torch.cat([read_matrix(f"{gate}.state") for gate in gates[:2]], 1)
        )
        self.candidate = read_matrix(f"{gates[2]}.state")

    def forward(self, x, h):
        gates, candidate = (x @ self.input).split([2 * width, width], 1)
        update, reset = torch.addmm(gates, h, self.state).sigmoid().chunk(2, 1)
        return torch.lerp(h, torch.addmm(candidate, reset * h, self.candidate).tanh(), update)


class SlicedNetwork(nn.Module):
    """The first states and the last layers, which all three networks have."""

    def __init__(self):
        super().__init__()
        self.target, self.vector, self.classes = map(
            Weights(arrays).create_linear, ("target", "vector", "classes")
        )
        self.input = read_matrix("input", len(arrays["input.weight"]) // width)
        self.register_buffer("identity", torch.eye(settings.get("clusters", 1)))

    def embed(self, batch):
        return torch.addmm(self.target(batch.target)[batch.batch], batch.x, self.input)

    def pool(self, assignment, x, period, graph_count):
        """The clusters' features and their normalised adjacency matrix."""
        _, owners, (targets, sources), raw, _ = period
        sums = scatter(assignment.index_select(0, targets) * raw, sources, dim_size=len(x))
        products = assignment[:, :, None] * torch.cat([x, sums], 1)[:, None]
        both = global_add_pool(products.flatten(1), owners, graph_count)
        both = both.view(graph_count, len(self.identity), -1)
        features, adjacency = both.split([x.shape[1], len(self.identity)], -1)
        looped = adjacency + self.identity
        scales = looped.sum(-1, keepdim=True).rsqrt()
        return features, looped * scales * scales.mT

    def classify(self, x):
        return self.classes(self.vector(x).relu())


class TegDetector(SlicedNetwork):
    def __init__(self):
        super().__init__()
        self.gcn, self.assign = Gcn("nodes.gcn"), Gcn("assign")
        self.gru, self.cluster_gru = Gru("nodes.gru"), Gru("clusters.gru")
        self.first, self.second = read_matrix("clusters.gcn.0"), read_matrix("clusters.gcn.1")
        self.time = nn.Parameter(1 + arrays["time"])

    def forward(self, batch):
        count, clusters = len(batch.y), settings["clusters"]
        states = self.embed(batch)
        memory, pooled = states.new_zeros(count * clusters, width), []
        for period in batch.periods:
            nodes, *_, edges = period
            before = states.index_select(0, nodes)
            h = self.gru(self.gcn(before, *edges), before)
            states = states.index_copy(0, nodes, h)
            x, looped = self.pool(self.assign(h, *edges).softmax(-1), h, period, count)
            z = norm(looped @ ((looped @ (x @ self.first)).relu() @ self.second))
            memory = self.cluster_gru(z.flatten(0, 1), memory)
            pooled.append(memory.view(count, clusters, -1).sum(1))
        return self.classify(torch.stack(pooled, -1) @ self.time / len(slices))


class Block(nn.Module):
    """Graph convolutions with ReLU and layer normalisation. It returns every layer's output."""

    def __init__(self, name, depth):
        super().__init__()
        self.layers = nn.ModuleList()
        for linear in (Weights(arrays).create_linear(f"{name}.{i}") for i in range(depth)):
            self.layers.append(GCNConv(linear.in_features, width, normalize=False))
            self.layers[-1].lin.weight, self.layers[-1].bias = linear.weight, linear.bias

    def forward(self, x, edges=None, dense=None):
        outputs = []
        for layer in self.layers:
            x = layer(x, *edges) if dense is None else dense @ layer.lin(x) + layer.bias
            outputs.append(x := norm(x.relu()))
        return outputs


class I2bgnn(SlicedNetwork):
    def __init__(self):
        super().__init__()
        self.gcn = Block("gcn", 2)

    def forward(self, batch):
        rows = self.gcn(self.embed(batch), batch.periods[0][-1])[-1]
        return self.classify(norm(global_max_pool(rows, batch.batch, len(batch.y))))


class Mcgc(SlicedNetwork):
    def __init__(self):
        super().__init__()
        self.nodes, self.assign, self.clusters = (
            Block(n, 3) for n in ("nodes", "assign", "clusters")
        )
        self.out = Weights(arrays).create_linear("assign.out")

    def forward(self, batch):
        x, (period,), count = self.embed(batch), batch.periods, len(batch.y)
        rows, evidence = (
            torch.cat(block(x, period[-1]), -1) for block in (self.nodes, self.assign)
        )
        features, looped = self.pool(self.out(evidence).softmax(-1), rows, period, count)
        pooled = torch.cat(self.clusters(features, dense=looped), -1).amax(1)
        return self.classify(
            norm(torch.cat([global_max_pool(rows, batch.batch, count), pooled], 1))
        )


def measure_form(form):
    def make_batches(subset, size=settings["batchSize"]):
        return [split_slices(batch, form) for batch in DataLoader(subset, size)]

    split = round(0.9 * len(graphs))  # as in tsgn, a tenth are for validation
    batches = make_batches(graphs[:split]), make_batches(graphs[split:]), make_batches(graphs, 256)
    for thread_count in list_thread_counts(device):
        torch.set_num_threads(thread_count)
        create = {"tegdetector": TegDetector, "i2bgnn": I2bgnn, "mcgc": Mcgc}[settings["method"]]
        yield measure_network(create().to(device), settings, *batches)


torch.set_num_threads(1)
graphs = read_graphs()
print_best([result for form in ("list", "matrix") for result in measure_form(form)])
