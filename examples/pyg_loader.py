"""A PyTorch Geometric data set over the memory-mapped files of `tsgn build --format arrow`."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from torch_geometric.data import Data, Dataset
from torch_geometric.utils import to_undirected


def map_table(directory, name):
    """Maps NAME.arrow, or the parts of a sharded job, without reading the rows."""
    paths = [*directory.glob(f"{name}.arrow"), *sorted(directory.glob(f"{name}/*.arrow"))]
    if not paths:
        raise FileNotFoundError(f"{directory} has no Arrow table {name}.")
    return pa.concat_tables(pa.ipc.open_file(pa.memory_map(str(p))).read_all() for p in paths)


def stack_columns(rows, names, dtype):
    """Copies the columns `names` of `rows` to a tensor with one column for each."""
    matrix = np.empty((len(rows), len(names)), dtype)
    for index, name in enumerate(names):
        matrix[:, index] = rows[name].to_numpy()
    return torch.from_numpy(matrix)


class ArrowGraphs(Dataset):
    """`x` and `edge_attr` are `node_columns` and `edge_columns` as float32.

    Set `undirected` for the variants tn and tsgn, whose files list an edge once.
    """

    def __init__(self, directory, node_columns=(), edge_columns=(), undirected=False, **options):
        super().__init__(**options)
        self.node_columns, self.edge_columns = node_columns, edge_columns
        self.undirected = undirected
        self.graphs = map_table(Path(directory), "graphs")
        self.nodes = map_table(Path(directory), "nodes").select(["node", *node_columns])
        self.edges = map_table(Path(directory), "edges").select(["source", "target", *edge_columns])
        self.node_offsets = np.append(0, np.cumsum(self.graphs["nodes"].to_numpy()))
        self.edge_offsets = np.append(0, np.cumsum(self.graphs["edges"].to_numpy()))

    def len(self):
        return len(self.graphs)

    def get(self, index):
        [graph] = self.graphs.slice(index, 1).to_pylist()
        nodes = self.nodes.slice(self.node_offsets[index], graph["nodes"])
        edges = self.edges.slice(self.edge_offsets[index], graph["edges"])
        edge_index = stack_columns(edges, ["source", "target"], np.int64).T.contiguous()
        edge_attr = stack_columns(edges, self.edge_columns, np.float32)
        if self.undirected:
            edge_index, edge_attr = to_undirected(edge_index, edge_attr, len(nodes))
        return Data(
            x=stack_columns(nodes, self.node_columns, np.float32),
            edge_index=edge_index,
            edge_attr=edge_attr,
            y=torch.tensor([-1 if graph["label"] is None else graph["label"]]),
            is_target=torch.from_numpy(np.arange(len(nodes)) == graph["targetNode"]),
            name=graph["graph"],
        )
