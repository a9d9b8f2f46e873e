"""The driver's interface to `tsgn worker`."""

import json
import shlex
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

from pyspark import SparkFiles

from .errors import JobError, parse_error_record


def request_plan(arguments, flags, column_names):
    """Runs `tsgn worker plan`, and returns the plan or raises the worker's error."""
    command = [*shlex.split(arguments.tsgn), "worker", "plan", arguments.command, "-", *flags]
    try:
        process = subprocess.run(
            command, input=json.dumps(column_names), capture_output=True, text=True, check=False
        )
    except FileNotFoundError:
        raise JobError(
            "INVALID_ARGUMENT", f"The command {arguments.tsgn} was not found. Set it with --tsgn."
        ) from None
    if process.returncode != 0:
        raise parse_error_record(process.stderr) or JobError(
            "UNAVAILABLE",
            f"{arguments.tsgn} exited with status {process.returncode}: {process.stderr.strip()}",
            process.returncode,
        )
    return json.loads(process.stdout)


class Workers:
    """Distributes the plan, and pipes rows through `tsgn worker` processes on the executors."""

    def __init__(self, spark, arguments, flags, column_lists):
        self.spark, self.tsgn_command = spark, arguments.tsgn
        thread_flags = ["--threads", spark.conf.get("spark.task.cpus", "1")]
        # One plan for each table of the ledger. They differ only in how its rows are read.
        self.table_plans = [
            request_plan(arguments, thread_flags + flags, names) for names in column_lists
        ]
        self.plan = self.table_plans[0]
        # The prefix of a target line in a worker's input, and of the summary line in its output.
        self.line_marker = self.plan["worker"]["lineMarker"]

        options = self.plan["worker"]["options"]
        if "model" in options:
            options["model"] = self._distribute_file(
                lambda path: shutil.copyfile(options["model"], path)
            )

    def update_plan(self, summaries):
        """Sets the plan's `coin`, `knowsFailures` and `coverages` from the summaries of the read step."""
        worker = self.plan["worker"]
        coins = (summary["coin"] for summary in summaries if summary["coin"])
        worker["coin"] = next(coins, worker["coin"])
        worker["knowsFailures"] &= all(summary["knowsFailures"] for summary in summaries)
        if worker["usesActivity"]:
            worker["coverages"] = [summary["coverage"] for summary in summaries]

    def set_target_count(self, target_count):
        """Sets the plan's `targetCount`, so that the reasons do not depend on the partitioning."""
        self.plan["worker"]["targetCount"] = target_count

    def _distribute_file(self, write_file):
        """Sends a file to the executors, and returns its name in a worker's working directory."""
        # Executors may fetch the file until the session ends, when Spark removes this directory.
        path = Path(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory()), f"tsgn-{uuid.uuid4().hex}")
        write_file(path)
        self.spark.sparkContext.addFile(str(path))
        return path.name

    def pipe_lines(self, step, plan, lines, columns):
        """Pipes each partition of `lines` through `tsgn worker STEP`, whose output has `columns`."""
        plan_name = self._distribute_file(lambda path: path.write_text(json.dumps(plan["worker"])))
        command = f"{self.tsgn_command} worker {step} {plan_name}"
        escaped_command = command.replace("\\", "\\\\").replace("'", "\\'")
        view = f"lines_{step}"
        lines.createOrReplaceTempView(view)
        return self.spark.sql(
            f"SELECT TRANSFORM(line) USING '{escaped_command}' AS ({columns}) "
            f"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' FROM {view}"
        )
