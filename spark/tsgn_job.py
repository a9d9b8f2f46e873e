"""Runs tsgn's features, build or score on a Spark cluster. docs/scaling.md explains how to start it.

Spark shuffles the rows, and schedules and retries the tasks. `tsgn worker` interprets the rows:
`plan` validates the job, `read` converts raw rows to transactions, and `run` executes the command.
"""

import argparse
import json
import math
import re
import sys
from collections import defaultdict
from urllib.parse import unquote

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from tsgn_spark.errors import JobError, parse_error_record
from tsgn_spark.output import Output
from tsgn_spark.reading import check_summaries, find_duplicates, read_transactions
from tsgn_spark.routing import Partitioner, explode_endpoints, route_rows, route_star_rows
from tsgn_spark.workers import Workers

# The rows that fit a worker's default memory budget without spilling. A transaction is sent to the
# partitions of both its endpoints, so it counts as two rows.
ROWS_PER_PARTITION = 4_000_000
MAX_WARNING_COUNT = 20
MAX_COMPARED_FILE_COUNT = 32


def parse_arguments(argv):
    """Returns the job's own arguments, and the remaining flags, which are passed to tsgn."""
    parser = argparse.ArgumentParser(
        description="Other flags are passed to the tsgn command.", allow_abbrev=False
    )
    parser.add_argument("command", choices=["features", "build", "score"])
    parser.add_argument("inputs", nargs="+", help="Parquet files, directories or globs")
    parser.add_argument(
        "--out", required=True, help="the output directory, with a subdirectory for each table"
    )
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--overwrite", action="store_true", help="replace existing tables")
    parser.add_argument("--partitions", type=int, help="default: one per 2 million transactions")
    parser.add_argument("--tsgn", default="tsgn", help="the command that starts tsgn on every host")
    arguments, flags = parser.parse_known_args(argv)
    if arguments.partitions is not None and arguments.partitions < 1:
        parser.error(f"--partitions must be 1 or more, received {arguments.partitions}")
    return arguments, flags


def read_inputs(spark, inputs):
    """Reads Parquet files with the union of their columns, without partition discovery."""
    try:
        return spark.read.parquet(*inputs, recursiveFileLookup=True, mergeSchema=True)
    except (AnalysisException, Py4JJavaError) as error:
        # Spark's own message has the form "[CONDITION] description", within a Java stack trace.
        match = re.search(r"\[[A-Z_.]+\] (.*)", str(error))
        raise JobError(
            "INVALID_INPUT", f"Cannot read the inputs as Parquet. {match[1] if match else error}"
        ) from error


def read_tables(spark, inputs):
    """Returns one data frame for each set of columns, such as of transactions and of tokens.

    Reading a schema takes a Spark job, so many files are compared by directory.
    """
    raw_rows = read_inputs(spark, inputs)
    paths = sorted(unquote(uri) for uri in raw_rows.inputFiles())
    escaped_paths = [re.sub(r"([*?\[\]{}\\])", r"\\\1", path) for path in paths]
    if len(paths) < 2 or read_inputs(spark, escaped_paths[:1]).columns == raw_rows.columns:
        return [raw_rows]
    groups, paths_by_columns = defaultdict(list), defaultdict(list)
    for path in escaped_paths:
        groups[path if len(paths) <= MAX_COMPARED_FILE_COUNT else path.rpartition("/")[0]].append(
            path
        )
    for group in groups.values():
        paths_by_columns[tuple(read_inputs(spark, group).columns)] += group
    return [read_inputs(spark, group) for group in paths_by_columns.values()]


def read_ledger(tables, workers, output):
    """Returns the distinct rows, the transaction count, the skipped counts by reason, and warnings."""
    rows, summaries = read_transactions(tables, workers, output)
    skipped = check_summaries(summaries, sum(table.count() for table in tables))
    workers.update_plan(summaries)
    if workers.plan["hasHashes"] or sum(len(table.inputFiles()) for table in tables) > 1:
        tolerance = workers.plan["amountTolerance"]
        duplicates = output.checkpoint("duplicates", find_duplicates(rows, tolerance))
        counts = dict(duplicates.groupBy("is_supplemental").count().collect())
        skipped["duplicate"] = counts.get("0", 0)
        if counts:
            rows = output.checkpoint("ledger", rows.join(duplicates, "id", "anti"))
    transaction_count = sum(summary["transactions"] for summary in summaries) - skipped["duplicate"]
    warnings = {warning for summary in summaries for warning in summary["warnings"]}
    return rows.drop("identity", "file", "position"), transaction_count, skipped, warnings


def shuffle_and_run(tables, workers, output, partition_count):
    plan, core_count = workers.plan, workers.spark.sparkContext.defaultParallelism
    rows, transaction_count, skipped, read_warnings = read_ledger(tables, workers, output)
    edges = rows.where("is_supplemental = '0'")
    row_count = 2 * transaction_count
    partition_count = partition_count or max(core_count, math.ceil(row_count / ROWS_PER_PARTITION))
    # A listed target may have only supplemental rows. The bounds of --all-accounts count edges.
    counted_rows = edges if plan["targets"] is None else rows
    degrees = output.checkpoint(
        "degrees", explode_endpoints(counted_rows).groupBy("key").count().toDF("key", "degree")
    )
    partitioner = Partitioner(degrees, plan, partition_count, row_count / partition_count)
    target_count = partitioner.targets.count()
    workers.set_target_count(target_count)
    routed_rows = route_rows(edges, degrees, partitioner, plan["worker"]["extent"])
    cells = ["sender", "receiver", "amount", "time"]
    if plan["worker"]["usesActivity"]:
        supplement = route_star_rows(rows.where("is_supplemental = '1'"), partitioner)
        routed_rows = routed_rows.unionByName(supplement)
        cells.append(F.nullif("facts", F.lit("0")))

    row_lines = routed_rows.select("part", F.concat_ws(",", *cells))
    target_lines = partitioner.targets.select(
        "part", F.concat(F.lit(workers.line_marker), F.concat_ws(",", "key", "degree"))
    )
    lines = row_lines.union(target_lines).toDF("part", "line")
    lines = lines.repartitionById(partitioner.partition_count, "part")
    output.store_results(workers.pipe_lines("run", plan, lines, "`table`, line"))

    summaries = output.read_summaries(workers.line_marker)
    processed_count = sum(summary["targets"] for summary in summaries)
    if processed_count != target_count:
        raise JobError(
            "INTERNAL",
            f"A worker's output is truncated: expected {target_count:,} targets,"
            f" received {processed_count:,}.",
            exit_status=1,
        )
    reject_count = sum(summary["rejects"] for summary in summaries)
    output.publish([table for table in plan["tables"] if table != "rejects" or reject_count])
    warnings = sorted(read_warnings.union(*(summary["warnings"] for summary in summaries)))
    if plan["targets"] and target_count < len(plan["targets"]):
        warnings.append(
            f"{len(plan['targets']) - target_count:,} labelled graphs are not in the inputs."
        )
    return {
        "transactions": transaction_count,
        "skipped": dict(+skipped),
        "targets": target_count,
        "rejects": reject_count,
        "partitions": partitioner.partition_count,
        "hubs": partitioner.hub_count,
        "warnings": warnings[:MAX_WARNING_COUNT],
    }


def run_job(spark, argv):
    """Runs one job in a new session of `spark`, and returns its counts."""
    arguments, flags = parse_arguments(argv)
    spark = spark.newSession()
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    # Lets each task truncate a hub's history to hubCap before the shuffle.
    spark.conf.set("spark.sql.optimizer.windowGroupLimitThreshold", 2**31 - 1)
    tables = read_tables(spark, arguments.inputs)
    workers = Workers(spark, arguments, flags, [table.columns for table in tables])
    output = Output(spark, arguments, workers.plan["tables"])
    try:
        return shuffle_and_run(tables, workers, output, arguments.partitions)
    except Exception as error:
        # Spark includes the end of a failed worker's standard error in its exception.
        if worker_error := parse_error_record(str(error)):
            raise worker_error from error
        raise
    finally:
        output.remove_work_directory()


def main():
    parse_arguments(sys.argv[1:])  # Reports a usage error before a Spark session starts.
    spark = SparkSession.builder.appName("tsgn").getOrCreate()
    try:
        print(json.dumps(run_job(spark, sys.argv[1:]), indent=2))
    except JobError as error:
        print(f"tsgn: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
