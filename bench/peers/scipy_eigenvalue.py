"""The maximum real components of an eigenvalue of each directed graph. Usage: DIRECTORY VARIANT"""

import json
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigs

directory, variant = Path(sys.argv[1]), sys.argv[2]
dtypes = {"weight": "f4", "amount": "f8"}
names = ["nodeOffsets", "edgeOffsets", "target", "weight", "from", "to", "amount"]
nodes, edges, target, weight, sender, receiver, amount = (
    np.fromfile(directory / name, dtypes.get(name, "i4")) for name in names
)


def compute_max_eigenvalue(matrix):
    """A matrix's eigenvalues are those of its strongly connected components."""
    _, components = connected_components(matrix, connection="strong")
    sizes = np.bincount(components)
    eigenvalues = list(matrix.diagonal()[sizes[components] == 1])
    for component in np.flatnonzero(sizes > 1):
        members = np.flatnonzero(components == component)
        block = matrix[members][:, members]
        if len(members) < 300:
            eigenvalues.append(np.linalg.eigvals(block.toarray()).real.max())
        else:
            eigenvalues.append(eigs(block, 1, which="LR", ncv=40, tol=1e-6)[0].real.max())
    return float(max(eigenvalues))


def build_matrix(first, end):
    if variant == "tn":
        ends = (sender[first:end], receiver[first:end])
        return csr_array((amount[first:end], ends), shape=(np.max(ends) + 1,) * 2)
    edge_range, size = slice(edges[first], edges[end]), end - first
    starts = edges[first : end + 1] - edges[first]
    matrix = csr_array(
        (weight[edge_range].astype("f8"), target[edge_range], starts), shape=(size, size)
    )
    isolated = np.flatnonzero(
        np.diff(starts) + np.bincount(target[edge_range], minlength=size) == 0
    )
    loops = np.log10(np.where(amount[first:end] > 0, amount[first:end], 1))[isolated]
    return matrix + csr_array((loops, (isolated, isolated)), shape=(size, size))


print(
    json.dumps(
        {"answer": [compute_max_eigenvalue(build_matrix(*ends)) for ends in pairwise(nodes)]}
    )
)
