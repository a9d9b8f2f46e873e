"""Each account's line graph as a DuckDB self-join, from Parquet to Parquet.

Usage: LEDGER LABELS temporal|tsgn OUT
"""

import sys

import duckdb

ledger_path, labels_path, variant, out = sys.argv[1:]
ledger = duckdb.read_parquet(ledger_path)
if "is_error" in ledger.columns:
    ledger = ledger.filter("is_error = 0")
labels = duckdb.read_csv(labels_path, all_varchar=True)

is_directed = variant == "temporal"
pair = '"from", "to"' if is_directed else 'least("from", "to"), greatest("from", "to")'
duckdb.sql(f"""
    CREATE TABLE nodes AS
    WITH histories (graph, sender, receiver, value, timestamp) AS (
        SELECT address, {pair}, value, timestamp FROM ledger JOIN labels ON address = "from"
        UNION ALL
        SELECT address, {pair}, value, timestamp FROM ledger JOIN labels ON address = "to"
        WHERE "from" != "to")
    SELECT graph, CAST(row_number() OVER (PARTITION BY graph) - 1 AS INTEGER) AS node,
        sender, receiver, sum(value) AS amount, max(timestamp) AS timestamp
    FROM histories GROUP BY graph, sender, receiver""")
duckdb.table("nodes").write_parquet(f"{out}/nodes.parquet")

duckdb.sql("""
    CREATE VIEW endpoints AS
    SELECT graph, node, amount, sender AS address FROM nodes
    UNION ALL SELECT graph, node, amount, receiver FROM nodes WHERE sender != receiver""")
table, condition = (
    ("nodes", "s.receiver = t.sender AND s.timestamp < t.timestamp")
    if is_directed
    else ("endpoints", "s.address = t.address AND s.node < t.node")
)
duckdb.sql(f"""
    SELECT s.graph, s.node AS source, t.node AS target,
        CAST(if(s.amount + t.amount > 0, log10((s.amount + t.amount) / 2), 0) AS FLOAT) AS weight
    FROM {table} s JOIN {table} t ON s.graph = t.graph AND {condition}
""").write_parquet(f"{out}/edges.parquet")
