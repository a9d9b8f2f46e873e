"""From a Parquet ledger to scores, with pandas and LightGBM.

Usage: LEDGER LABELS DIRECTORY train|scores|reasons. It takes under half as many statistics as tsgn.
"""

import json
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

ledger_path, labels_path, directory, mode = sys.argv[1:]
labels = pd.read_csv(labels_path, index_col="address")["label"]
ledger = pd.read_parquet(ledger_path)
if "is_error" in ledger:
    ledger = ledger[ledger["is_error"] == 0]
ids, addresses = pd.factorize(pd.concat([ledger["from"], ledger["to"]]))
ends = ids.reshape(2, -1)
accounts = addresses.get_indexer(labels.index)
columns = {"amount": ledger["value"].values, "time": ledger["timestamp"].values}
directions = [
    pd.DataFrame({"account": ends[1 - out], "other": ends[out], **columns}) for out in (0, 1)
]
events = pd.concat([direction.assign(out=bool(out)) for out, direction in enumerate(directions)])
events = events[events["account"].isin(accounts) & (events["account"] != events["other"])]
events = events.sort_values(["account", "time", "out"], ignore_index=True)


def summarize(groups):
    quartiles = groups.quantile([0.25, 0.5, 0.75]).unstack()
    return [groups.agg(["count", "sum", "min", "max", "std"]), quartiles]


parts = []
for out in (False, True):
    direction = events[events["out"] == out]
    account = direction["account"]
    pairs = (
        direction.groupby(["account", "other"])["amount"].agg(["size", "sum"]).groupby("account")
    )
    parts += (
        summarize(direction["amount"].groupby(account))
        + summarize(pairs["size"])
        + summarize(pairs["sum"])
    )
    parts += summarize(direction["time"].groupby(account).diff().groupby(account))
    for decimals in (0, 1, 3, 8):
        parts.append(
            (direction["amount"].round(decimals) == direction["amount"]).groupby(account).mean()
        )
    parts += [
        direction["amount"].groupby(account).first(),
        direction["amount"].groupby(account).last(),
    ]
account, is_out = events["account"], events["out"]
next_out = events["time"].where(is_out).groupby(account).bfill()
parts += summarize((next_out - events["time"]).where(~is_out).groupby(account))
balance = events["amount"].where(~is_out, -events["amount"]).groupby(account).cumsum()
parts += summarize((events["amount"] / (balance + events["amount"])).where(is_out).groupby(account))
merged = (~is_out).groupby([account, is_out.groupby(account).cumsum()]).sum()
parts += summarize(merged.groupby(level=0)) + summarize(balance.groupby(account))
rows = pd.concat(parts, axis=1).reindex(accounts).to_numpy(float)

model_path = Path(directory) / "lightgbm.txt"
if mode == "train":
    options = {"objective": "binary", "num_leaves": 48, "max_depth": 8, "learning_rate": 0.02}
    options |= {"feature_fraction": 0.2, "min_data_in_leaf": 5, "verbose": -1}
    lightgbm.train(options, lightgbm.Dataset(rows, labels), 400).save_model(model_path)
else:
    model = lightgbm.Booster(model_file=model_path)
    verdicts = pd.DataFrame({"score": model.predict(rows)}, labels.index)
    if mode == "reasons":
        verdicts["reason"] = np.abs(model.predict(rows, pred_contrib=True)[:, :-1]).argmax(axis=1)
    verdicts.to_csv(Path(directory) / "verdicts.csv")
print(json.dumps({"answer": [len(rows)]}))
