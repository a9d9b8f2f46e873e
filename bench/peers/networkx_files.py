"""A plain NetworkX script, from CSV files to CSV files. Usage: DIRECTORY VARIANT OUT"""

import csv
import json
import math
import sys
from pathlib import Path

import networkx as nx
import pandas as pd

directory, variant, out = sys.argv[1:]
edge_count = 0
with (
    open(Path(out) / "nodes.csv", "w") as nodes_file,
    open(Path(out) / "edges.csv", "w") as edges_file,
):
    nodes, edges = csv.writer(nodes_file), csv.writer(edges_file)
    for path in Path(directory).glob("*.csv"):
        rows = pd.read_csv(path)
        graph = nx.Graph() if variant == "tsgn" else nx.DiGraph()
        for sender, receiver, amount, timestamp in zip(
            rows["from"], rows["to"], rows["value"], rows["timestamp"]
        ):
            if not graph.has_edge(sender, receiver):
                graph.add_edge(sender, receiver, amount=0, time=timestamp, node=None)
            pair = graph[sender][receiver]
            pair["amount"] += amount
            pair["time"] = max(pair["time"], timestamp)

        for node, (sender, receiver, pair) in enumerate(graph.edges(data=True)):
            pair["node"] = node
            nodes.writerow([path.stem, node, sender, receiver, pair["amount"], pair["time"]])
        for first, second in nx.line_graph(graph).edges:
            a, b = graph.edges[first], graph.edges[second]
            if a is b or (variant == "temporal" and a["time"] >= b["time"]):
                continue
            mean = (a["amount"] + b["amount"]) / 2
            edges.writerow([path.stem, a["node"], b["node"], math.log10(mean) if mean else 0])
            edge_count += 1
print(json.dumps({"answer": [edge_count]}))
