"""Converts Parquet rows in any supported layout to valid, distinct transactions."""

import json
from collections import Counter, defaultdict
from functools import reduce

from pyspark.sql import Window
from pyspark.sql import functions as F

from .errors import JobError

FILE_PATH, FILE_INDEX = "tsgn_file_path", "tsgn_file_index"
# Enough of a transaction's input data to tell whether it is empty.
INPUT_PREFIX_LENGTH = 12


def get_column(name):
    """Returns the column `name`, which may contain dots or backticks."""
    return F.col("`" + name.replace("`", "``") + "`")


def format_csv_cell(field, is_input_data):
    value, type_name = get_column(field.name), field.dataType.typeName()
    if is_input_data and type_name in ("binary", "string"):
        value = F.substring(value, 1, INPUT_PREFIX_LENGTH)
    if type_name == "binary":
        return F.concat(F.lit("0x"), F.hex(value))
    if type_name in ("timestamp", "timestamp_ntz", "date"):
        return F.date_format(value.cast("timestamp"), "yyyy-MM-dd HH:mm:ss.SSSSSS")
    if type_name in ("string", "array"):
        escaped = F.replace(value.cast("string"), F.lit('"'), F.lit('""'))
        return F.concat(F.lit('"'), escaped, F.lit('"'))
    return value.cast("string")


def add_file_index(raw_rows):
    """Adds the index of each row's file. Rows without a hash are deduplicated only across files."""
    rows = raw_rows.withColumn(FILE_PATH, F.col("_metadata.file_path"))
    paths = rows.select(FILE_PATH).distinct().collect()
    indices = raw_rows.sparkSession.range(1).select(
        F.posexplode(F.split(F.lit("\n".join(sorted(path for (path,) in paths))), "\n")).alias(
            FILE_INDEX, FILE_PATH
        )
    )
    return rows.join(F.broadcast(indices), FILE_PATH)


def read_table(raw_rows, table_index, workers):
    """Returns the output of `tsgn worker read` for the rows of one table."""
    plan = workers.table_plans[table_index]
    rows = add_file_index(raw_rows)
    if plan["groupColumn"]:
        rows = rows.repartition(get_column(plan["groupColumn"]))
    cells = [
        F.coalesce(format_csv_cell(field, field.name == plan["inputColumn"]), F.lit(""))
        if field.name in plan["usedColumns"]
        else F.lit("")
        for field in raw_rows.schema
    ]
    # File indices are unique across the tables.
    file_index = F.col(FILE_INDEX) * len(workers.table_plans) + table_index
    lines = rows.select(F.concat_ws(",", file_index, *cells).alias("line"))
    columns = "sender, receiver, amount, time, identity, file, position, facts, is_supplemental"
    return workers.pipe_lines("read", plan, lines, columns).withColumn("table", F.lit(table_index))


def read_transactions(tables, workers, output):
    """Returns the valid rows, each with a unique `id`, and the summary of each split."""
    outputs = (read_table(raw_rows, index, workers) for index, raw_rows in enumerate(tables))
    results = reduce(lambda first, second: first.union(second), outputs)
    results = output.checkpoint("read", results.withColumn("id", F.monotonically_increasing_id()))
    is_summary = F.col("sender") == workers.line_marker
    summary_rows = results.where(is_summary).select("receiver", "table").collect()
    summaries = [{**json.loads(text), "table": table} for text, table in summary_rows]
    return results.where(~is_summary).drop("table"), summaries


def check_summaries(summaries, row_count):
    """Checks that the splits agree and cover `row_count` rows. Returns skipped counts by reason."""
    units_by_table = defaultdict(set)
    for summary in summaries:
        units_by_table[summary["table"]].update(summary["units"])
    units = max(units_by_table.values(), key=len, default=set())
    if len(units) > 1:
        raise JobError(
            "INVALID_INPUT",
            f"The ledger's splits have different inferred units: {' and '.join(sorted(units))}."
            " Add --unit.",
        )
    chains = {chain for summary in summaries for chain in summary["chains"]}
    coins = {summary["coin"] for summary in summaries} - {None}
    for noun, names in (("chain", chains), ("coin", coins)):
        if len(names) > 1:
            raise JobError(
                "INVALID_INPUT",
                f"The ledger must have one {noun}, received {' and '.join(sorted(names))}.",
            )
    skipped = sum((Counter(summary["skipped"]) for summary in summaries), Counter())
    transaction_count = sum(summary["transactions"] for summary in summaries)
    supplemental_count = sum(summary["supplementalRows"] for summary in summaries)
    if supplemental_count and not transaction_count:
        raise JobError("INVALID_INPUT", "The ledger has no successful transfer of the native coin.")
    if missing_count := row_count - skipped.total() - transaction_count - supplemental_count:
        raise JobError(
            "INVALID_INPUT",
            f"{missing_count:,} rows have no sender, amount or timestamp."
            " Check that all files have the same columns.",
        )
    return skipped


def find_duplicates(rows, amount_tolerance):
    """Returns `id` and `is_supplemental` of the rows that duplicate another row.

    Duplicates may be in different splits and must be removed before degrees are counted, so a worker
    cannot remove them. They are rare, so only rows with a colliding digest are shuffled and sorted.
    `amount_tolerance` is relative, and allows for exports that round an amount differently.
    """
    keys = ["identity", "sender", "receiver", "is_supplemental"]
    hashed_rows = rows.where("identity != '0'").withColumn("digest", F.xxhash64(*keys))
    collisions = hashed_rows.groupBy("digest").count().where("count > 1")
    candidates = hashed_rows.join(collisions, "digest", "semi")

    # Numbers each run of amounts that are equal within the tolerance.
    amount, time = F.col("amount").cast("double"), F.col("time").cast("double")
    by_amount = Window.partitionBy(*keys).orderBy(amount, time, "id")
    is_larger = amount - F.lag(amount).over(by_amount) > amount_tolerance * amount
    candidates = candidates.withColumn("starts_run", F.when(is_larger, 1).otherwise(0))
    candidates = candidates.withColumn("amount_run", F.sum("starts_run").over(by_amount))

    # Equal rows without a position are numbered per file, so only another file can duplicate them.
    keys += ["amount_run", "position"]
    ordinal = F.row_number().over(Window.partitionBy(*keys, "file").orderBy(time, "id"))
    candidates = candidates.withColumn(
        "ordinal", F.when(F.col("position") == "0", ordinal).otherwise(0)
    )
    by_ordinal = Window.partitionBy(*keys, "ordinal").orderBy(amount, time, "id")
    candidates = candidates.withColumn("occurrence", F.row_number().over(by_ordinal))
    return candidates.where("occurrence > 1").select("id", "is_supplemental")
