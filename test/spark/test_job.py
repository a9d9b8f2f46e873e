"""Compares the Spark job with the same command run locally. Requires pyspark, Java and a build."""

import csv
import datetime
import decimal
import io
import math
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from cluster import start_cluster

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "spark"))
from tsgn_job import JobError, run_job

TSGN = [shutil.which("node"), str(ROOT / "dist/cli/main.js")]
JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def format_address(number):
    return f"0x{number + 0xABC000:040x}"


HUB = format_address(0)


def generate_transactions():
    """Returns rows in BigQuery's layout, with hubs, failures, creations, duplicates and mixed case."""
    generator = random.Random(1)

    def choose_account():
        number = generator.choices([0, 1, generator.randrange(2, 300)], [4, 2, 4])[0]
        return generator.choice([format_address(number), "0x" + format_address(number)[2:].upper()])

    rows = [
        {
            "hash": f"0x{index:064x}",
            "nonce": index,
            "block_hash": "0x1",
            "from_address": choose_account(),
            "to_address": None if index % 50 == 0 else choose_account(),
            "receipt_contract_address": format_address(1000 + index) if index % 100 == 0 else None,
            "value": decimal.Decimal(generator.randrange(10 ** generator.randrange(1, 23))),
            "input": 'line\nbreak,"',
            "block_timestamp": datetime.datetime.fromtimestamp(
                1.6e9 + index // 3 * 60, datetime.UTC
            ),
            "receipt_status": int(index % 17 > 0),
        }
        for index in range(5000)
    ]
    return rows + rows[:200]


def write_parquet(directory, rows, file_count=3):
    directory.mkdir()
    table = pa.Table.from_pylist(rows)
    rows_per_file = -(-len(rows) // file_count)
    for index in range(file_count):
        part = table.slice(index * rows_per_file, rows_per_file)
        pq.write_table(part, directory / f"{index}.parquet")
    return str(directory)


def read_rows(*paths):
    """Returns the rows of the files `paths` in sorted order, with their column names and types."""
    rows = []
    for path in paths:
        if path.suffix == ".csv":
            rows += csv.DictReader(io.StringIO(path.read_text()))
        else:
            table = pq.read_table(path)
            rows += [{**row, "types": str(table.schema.types)} for row in table.to_pylist()]
    return sorted(tuple(row.items()) for row in rows)


class JobTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        settings = {
            "spark.master": cls.enterClassContext(start_cluster(cls.root)),
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.sql.shuffle.partitions": "2",
            "spark.driver.extraJavaOptions": JVM_OPTIONS,
            "spark.executor.extraJavaOptions": JVM_OPTIONS,
        }
        cls.spark = cls.enterClassContext(SparkSession.builder.config(map=settings).getOrCreate())
        cls.ledger = write_parquet(cls.root / "ledger", generate_transactions())

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(dir=self.root))
        self.out = self.directory / "out"

    def run_on_cluster(self, *arguments, tsgn=TSGN):
        return run_job(self.spark, [*arguments, "--out", str(self.out), "--tsgn", shlex.join(tsgn)])

    def run_locally(self, *arguments, out):
        path = self.directory / out
        subprocess.run([*TSGN, *arguments, "--out", path], check=True, capture_output=True)
        return path

    def assert_table_equal(self, table, path, min_row_count):
        # A cluster job does not shuffle hashes, so that column is null.
        expected = [
            tuple((name, None if name == "hash" else cell) for name, cell in row)
            for row in read_rows(path)
        ]
        self.assertGreaterEqual(len(expected), min_row_count)
        actual = read_rows(*(self.out / table).glob("part-*"))
        self.assertEqual(len(actual), len(expected))
        for row, expected_row in zip(actual, expected):
            cells, expected_cells = dict(row), dict(expected_row)
            # The job rounds a logarithmic weight to seven decimals, and then to a float.
            if "target" in cells and path.suffix == ".parquet":
                weight, expected_weight = cells.pop("weight"), expected_cells.pop("weight")
                self.assertTrue(math.isclose(weight, expected_weight, rel_tol=2e-7, abs_tol=2e-7))
            self.assertEqual(list(cells.items()), list(expected_cells.items()))

    def test_features_survive_a_killed_executor_and_hubs_get_dedicated_partitions(self):
        # This budget allows 2,500 transactions per graph, which rejects one of the two hubs.
        job = ["features", self.ledger, "--all-accounts", "--min-transactions=9", "--memory=1MB"]
        marker = self.directory / "killed"
        kill_wrapper = [str(ROOT / "test/spark/kill-executor-once"), str(marker), *TSGN]
        counts = self.run_on_cluster(*job, "--partitions=3", tsgn=kill_wrapper)
        self.assertTrue(marker.exists())
        self.assert_table_equal("features", self.run_locally(*job, out="features.csv"), 1000)
        self.assertEqual([counts["hubs"], counts["partitions"], counts["rejects"]], [1, 4, 1])
        self.assertEqual(dict(read_rows(*self.out.glob("rejects/part-*"))[0])["graph"], HUB)
        self.assertEqual(sorted(path.name for path in self.out.iterdir()), ["features", "rejects"])

    def test_build_of_two_hops_as_parquet(self):
        targets = ",".join(format_address(number) for number in [*range(2, 20), 999])
        job = ["build", self.ledger, "--address", targets, "--hops=2", "--hub-cap=20"]
        job += ["--variant=multiple", "--format", "parquet"]
        self.run_on_cluster(*job)
        directory = self.run_locally(*job, out="local")
        for table in ("nodes", "edges"):
            self.assert_table_equal(table, directory / f"{table}.parquet", 1000)

    def test_score_with_a_model_of_the_net_form(self):
        labels = self.directory / "labels.csv"
        lines = [f"{format_address(number)},{number % 2}\n" for number in [*range(2, 60), 999]]
        labels.write_text("address,label\n" + "".join(lines))
        graphs = [self.ledger, "--labels", str(labels)]
        model = self.run_locally(
            "train", *graphs, "--method=handcrafted", "--form=net", out="model"
        )
        job = ["score", *graphs, "--model", str(model), "--allow", format_address(3)]
        self.assertIn("1 labelled", self.run_on_cluster(*job)["warnings"][-1])
        self.assert_table_equal("verdicts", self.run_locally(*job, out="verdicts.csv"), 58)

    def test_score_of_traces_whose_reverted_calls_are_in_other_files(self):
        rows = [
            {
                "transaction_hash": (index + 1).to_bytes(32),
                "trace_address": path,
                "subtraces": 0,
                "from_address": bytes.fromhex(format_address(index % 7)[2:]),
                "to_address": bytes.fromhex(format_address(index % 11 + len(path))[2:]),
                "value": str(10**17 * index),
                "block_timestamp": 1_600_000_000 + 900 * index,
                "error": "Reverted" if path == [0] and index % 2 else None,
            }
            for path in ([], [0], [0, 1])
            for index in range(100)
        ]
        job = ["score", write_parquet(self.directory / "traces", rows), "--all-accounts"]
        self.assertEqual(self.run_on_cluster(*job)["skipped"], {"failed": 100})
        self.assert_table_equal("verdicts", self.run_locally(*job, out="verdicts.csv"), 13)

    def test_score_of_transactions_with_tables_of_internal_and_token_transfers(self):
        def create_row(index, **cells):
            return {
                "hash": f"0x{index:064x}",
                "from": format_address(index % 23),
                "to": format_address(index * 7 % 31),
                "value": str(10**17 * (1 + index % 9)),
                "timeStamp": 1_600_000_000 + index // 2 * 3600,
                **cells,
            }

        token = {"contractAddress": format_address(900), "tokenSymbol": "T", "tokenDecimal": 18}
        internal = {"isError": 0, "type": "call", "traceId": "", "errCode": ""}
        ledger = self.directory / "three tables"
        ledger.mkdir()
        tables = {
            "transactions": [
                create_row(
                    index, isError=int(index % 11 == 0), nonce=index // 23, methodId=selector
                )
                | ({"to": ""} if index % 40 == 0 else {})
                for index, selector in enumerate(["0x", "0x", "0xa9059cbb"] * 100)
            ],
            "internal": [create_row(index, **internal) for index in range(301, 600, 5)],
            "tokens": [create_row(index, **token) for index in [*range(0, 600, 3), 1000]],
        }
        for name, rows in tables.items():
            write_parquet(ledger / name, rows, 1)
        job = ["score", str(ledger), "--all-accounts"]
        self.assertEqual(self.run_on_cluster(*job)["skipped"], {})
        self.assert_table_equal("verdicts", self.run_locally(*job, out="verdicts.csv"), 31)

    def test_rows_without_a_hash_are_deduplicated_across_files_and_keep_their_chain(self):
        rows = [
            {
                "from": format_address(index % 5),
                "to": format_address(5 + index % 3),
                "value": 0.5 + index % 2,
                "timestamp": 1_600_000_000 + index // 40,
                "chain_id": 137,
            }
            for index in range(120)
        ]
        # Each file has equal rows of its own, and the two files have 40 rows in common.
        ledger = write_parquet(self.directory / "overlap", rows[:80] + rows[40:], 2)
        job = ["score", ledger, "--all-accounts"]
        counts = self.run_on_cluster(*job)
        self.assertEqual([counts["transactions"], counts["skipped"]], [120, {"duplicate": 40}])
        verdicts = self.run_locally(*job, out="verdicts.csv")
        self.assertIn("POL", verdicts.read_text())
        self.assert_table_equal("verdicts", verdicts, 8)

    def test_errors_have_a_code_and_leave_existing_output_intact(self):
        row = {"from": "a", "to": "b", "value": "much", "timestamp": 1}
        invalid_ledger = write_parquet(self.directory / "invalid", [row], 1)
        existing_file = self.out / "features" / "existing.txt"
        existing_file.parent.mkdir(parents=True)
        existing_file.write_text("existing")
        missing_path = str(self.directory / "missing")
        for arguments, code, message in [
            ([missing_path, "--all-accounts"], "INVALID_INPUT", "Path does not exist"),
            ([self.ledger], "INVALID_ARGUMENT", "^A cluster job requires --all-accounts"),
            ([self.ledger, "--unknown"], "INVALID_ARGUMENT", "^unknown option '--unknown'"),
            ([self.ledger, "--all-accounts", "--variant=x"], "INVALID_ARGUMENT", "^--variant must"),
            ([self.ledger, "--all-accounts"], "OUTPUT_EXISTS", "already exists"),
            (
                [invalid_ledger, "--all-accounts", "--overwrite"],
                "INVALID_INPUT",
                '"much".*--skip-bad-rows',
            ),
        ]:
            with self.subTest(message):
                with self.assertRaisesRegex(JobError, message) as caught:
                    self.run_on_cluster("features", *arguments)
                self.assertEqual([caught.exception.code, caught.exception.exit_status], [code, 2])
        self.assertEqual(list(self.out.rglob("*")), [existing_file.parent, existing_file])


if __name__ == "__main__":
    unittest.main(verbosity=2, warnings="ignore")
