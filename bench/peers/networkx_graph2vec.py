"""Graph2Vec on line graphs that NetworkX builds. Usage: COLUMNS SETTINGS"""

import json
import sys
import time

import networkx as nx
from common import load_columns, split_graphs
from gensim_common import create_tokenizer, train

settings = json.loads(sys.argv[2])


def compute_labels(columns):
    line = nx.line_graph(nx.Graph(zip(columns[0].tolist(), columns[1].tolist())))
    labels = dict(line.degree)
    sizes = [degree.bit_length() for degree in labels.values()]
    document = []
    for step in range(settings["height"] + 1):
        if step > 0:
            labels = {
                node: hash((labels[node], *sorted(map(labels.get, neighbors))))
                for node, neighbors in line.adjacency()
            }
        document += [f"{step}_{size}:{label}" for size, label in zip(sizes, labels.values())]
    return document


graphs = split_graphs(*load_columns(sys.argv[1]))
start = time.perf_counter()
documents = [compute_labels(columns) for columns, _ in graphs]
tokenize = create_tokenizer(documents, settings["minGraphs"], lambda label: label.split(":")[0])
train([tokenize(labels) for labels in documents], settings, from_file=True)
print(json.dumps({"seconds": time.perf_counter() - start}))
