"""From a Parquet ledger to its targets' features, with pandas and igraph. Usage: LEDGER TARGETS"""

import json
import sys

import pandas as pd
from igraph_graphs import compute_features

ledger = pd.read_parquet(sys.argv[1])
if "is_error" in ledger:
    ledger = ledger[ledger["is_error"] == 0]
ledger = ledger[ledger["to"].fillna("") != ""].sort_values("timestamp")
targets = set(pd.read_csv(sys.argv[2])["address"])
sent = ledger[ledger["from"].isin(targets)].assign(target=lambda rows: rows["from"])
others = ledger["to"].isin(targets) & (ledger["from"] != ledger["to"])
received = ledger[others].assign(target=lambda rows: rows["to"])

edges = 0
for _, rows in pd.concat([sent, received]).sort_values("timestamp").groupby("target"):
    ids, addresses = pd.factorize(pd.concat([rows["from"], rows["to"]]))
    columns = ids[: len(rows)], ids[len(rows) :], rows["value"].values, rows["timestamp"].values
    for variant in ("tn", "tsgn", "directed", "temporal", "multiple"):
        edges += compute_features(columns, len(addresses), variant)[0]
print(json.dumps({"answer": [edges]}))
