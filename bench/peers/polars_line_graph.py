"""Each account's line graph as a streaming Polars self-join, from Parquet to Parquet.

Usage: LEDGER LABELS temporal|tsgn OUT
"""

import sys

import polars as pl
from polars import col

ledger_path, labels_path, variant, out = sys.argv[1:]
ledger = pl.scan_parquet(ledger_path)
if "is_error" in ledger.collect_schema():
    ledger = ledger.filter(col("is_error") == 0)
labels = pl.scan_csv(labels_path, infer_schema=False).select(graph="address")

is_directed = variant == "temporal"
is_not_loop = col("from") != col("to")
histories = pl.concat(
    [ledger.with_columns(graph="from"), ledger.filter(is_not_loop).with_columns(graph="to")]
).join(labels, on="graph", how="semi")
if not is_directed:
    histories = histories.with_columns(
        pl.min_horizontal("from", "to").alias("from"), pl.max_horizontal("from", "to").alias("to")
    )
nodes = (
    histories.group_by("graph", "from", "to")
    .agg(amount=col("value").sum(), timestamp=col("timestamp").max())
    .with_columns(node=pl.int_range(pl.len(), dtype=pl.Int32).over("graph"))
    .collect()
)
nodes.write_parquet(f"{out}/nodes.parquet")


def select_endpoints(rows, column):
    return rows.lazy().select("graph", "node", "amount", "timestamp", address=column)


if is_directed:
    sources, targets = select_endpoints(nodes, "to"), select_endpoints(nodes, "from")
    is_edge = col("timestamp") < col("timestamp_right")
else:
    sources = targets = pl.concat(
        [select_endpoints(nodes, "from"), select_endpoints(nodes.filter(is_not_loop), "to")]
    )
    is_edge = col("node") < col("node_right")
mean = (col("amount") + col("amount_right")) / 2
sources.join(targets, on=["graph", "address"]).filter(is_edge).select(
    "graph",
    source="node",
    target="node_right",
    weight=pl.when(mean > 0).then(mean.log10()).otherwise(0).cast(pl.Float32),
).sink_parquet(f"{out}/edges.parquet")
