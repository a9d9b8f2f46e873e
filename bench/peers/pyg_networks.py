"""Diffpool and U2GNN in PyTorch Geometric, with the weights of a tsgn model file."""

import math

import torch
from torch import nn
from torch_geometric.nn import DenseSAGEConv, SAGEConv, global_add_pool
from torch_geometric.utils import scatter, spmm, to_dense_batch


class Weights:
    """Creates layers from the arrays of a model file."""

    def __init__(self, arrays):
        self.arrays = arrays

    def create_linear(self, name):
        bias = self.arrays[f"{name}.bias"]
        weight = self.arrays[f"{name}.weight"].view(-1, len(bias))
        layer = nn.Linear(*weight.shape)
        layer.weight.data, layer.bias.data = weight.T.contiguous(), bias.clone()
        return layer

    def create_sage(self, name, is_dense):
        """The first half of the rows is for the node itself, and the second for its neighbours."""
        both = self.create_linear(name)
        root, neighbors = (half.clone() for half in both.weight.data.chunk(2, 1))
        layer = (DenseSAGEConv if is_dense else SAGEConv)(*root.shape[::-1])
        if is_dense:
            layer.lin_root.weight.data, layer.lin_rel.weight.data = root, neighbors
            layer.lin_root.bias = both.bias
        else:
            layer.lin_r.weight.data, layer.lin_l.weight.data = root, neighbors
            layer.lin_l.bias = both.bias
        return layer


def norm(x):
    return nn.functional.layer_norm(x, x.shape[-1:])


class Block(nn.Module):
    def __init__(self, weights, name, is_dense):
        super().__init__()
        self.is_embedding = name.startswith("embed")
        self.layers = nn.ModuleList(weights.create_sage(f"{name}.{i}", is_dense) for i in range(3))

    def forward(self, x, edges):
        outputs = []
        for layer in self.layers:
            x = layer(x, edges).relu()
            if self.is_embedding or len(outputs) < 2:
                x = norm(x)
            outputs.append(x)
        return torch.cat(outputs, -1)


class Diffpool(nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.embed = nn.ModuleList(Block(weights, f"embed{i}", i > 0) for i in range(3))
        self.assign = nn.ModuleList(Block(weights, f"assign{i}", i > 0) for i in range(2))
        self.out = nn.ModuleList(weights.create_linear(f"assign{i}.out") for i in range(2))
        self.vector, self.classes = (
            weights.create_linear("vector"),
            weights.create_linear("classes"),
        )

    def step(self, depth, x, edges):
        weights = self.out[depth](self.assign[depth](x, edges)).relu().softmax(-1)
        return self.embed[depth](x, edges), weights

    def forward(self, batch):
        edges = batch.adj_t if "adj_t" in batch else batch.edge_index
        z, weights = self.step(0, batch.x, edges)
        if "adj_t" in batch:
            neighbor_sums = spmm(edges, weights)
        else:
            neighbor_sums = scatter(weights[edges[0]], edges[1], dim_size=len(z))
        right = torch.cat([z, neighbor_sums], 1)
        sizes = batch.node_counts
        if max(sizes) * len(sizes) <= 4 * len(z):
            shape = {"max_num_nodes": max(sizes), "batch_size": len(sizes)}
            left, right = (to_dense_batch(x, batch.batch, **shape)[0] for x in (weights, right))
            pooled = left.mT @ right
        else:  # Padding every graph to a hub's size would cost more than a loop.
            parts = zip(weights.split(sizes), right.split(sizes))
            pooled = torch.stack([left.T @ rows for left, rows in parts])
        x, adjacency = pooled.split([z.shape[1], weights.shape[1]], -1)
        z, weights = self.step(1, x, adjacency)
        x = self.embed[2](weights.mT @ z, weights.mT @ adjacency @ weights)
        return self.classes(self.vector(x.mean(1)).relu())


class EncoderStep(nn.Module):
    """Like tsgn, computes the attention output of the first position alone."""

    def __init__(self, weights, name):
        super().__init__()
        self.query, self.value, self.expand, self.shrink = (
            weights.create_linear(f"{name}.{part}")
            for part in ("query", "value", "expand", "shrink")
        )

    def forward(self, x, sequences, penalty):
        query = self.query(x) / math.sqrt(x.shape[1])
        members = x.index_select(0, sequences.view(-1)).view(*sequences.shape, -1)
        weights = (query[:, None] @ members.mT + penalty).softmax(-1)
        x = norm(x + self.value((weights @ members)[:, 0]))
        return norm(x + self.shrink(self.expand(x).relu()))


class U2gnn(nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.input, self.classes = weights.create_linear("input"), weights.create_linear("classes")
        self.steps = nn.ModuleList(EncoderStep(weights, f"layer{i}") for i in range(2))

    def forward(self, batch):
        x, outputs = self.input(batch.x), []
        sequences = batch.sequence_index.T.contiguous()
        for step in self.steps:
            x = step(x, sequences, batch.penalty)
            outputs.append(x)
        sums = global_add_pool(torch.cat(outputs, 1), batch.batch, len(batch.y))
        return self.classes(norm(sums))
