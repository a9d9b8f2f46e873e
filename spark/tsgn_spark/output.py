"""Converts the workers' output lines to a directory of part files for each table."""

import json
import uuid
from urllib.parse import quote

from .errors import JobError


class Output:
    """Writes tables in a hidden work directory, and moves them to --out when all are complete."""

    def __init__(self, spark, arguments, schemas):
        self.spark, self.arguments, self.schemas = spark, arguments, schemas
        self.work_directory = f"{arguments.out}/.tsgn-work-{uuid.uuid4().hex}"
        self._to_path = spark._jvm.org.apache.hadoop.fs.Path
        configuration = spark._jsc.hadoopConfiguration()
        self._file_system = self._to_path(arguments.out).getFileSystem(configuration)
        for table in schemas:
            if self._exists(f"{arguments.out}/{table}") and not arguments.overwrite:
                raise JobError(
                    "OUTPUT_EXISTS",
                    f"{arguments.out}/{table} already exists."
                    " Choose another --out, or add --overwrite.",
                )

    def _exists(self, path):
        return self._file_system.exists(self._to_path(path))

    def checkpoint(self, name, rows):
        """Materialises `rows`, so that neither a later step nor a lost executor recomputes them."""
        path = f"{self.work_directory}/{name}"
        rows.write.parquet(path)
        return self.spark.read.schema(rows.schema).parquet(path)

    def store_results(self, results):
        results.write.partitionBy("table").text(f"{self.work_directory}/lines")

    def _get_lines_path(self, table):
        # Spark percent-encodes the partition value in a directory name.
        return f"{self.work_directory}/lines/table={quote(table)}"

    def read_summaries(self, line_marker):
        """Returns the workers' summaries, which have `line_marker` as their table name."""
        path = self._get_lines_path(line_marker)
        lines = self.spark.read.text(path).collect() if self._exists(path) else []
        return [json.loads(line) for (line,) in lines]

    def _write_table(self, table):
        is_csv = self.arguments.format == "csv"
        # CSV columns are read as strings, which preserves the worker's number formatting.
        schema = ", ".join(
            f"`{name}` {'STRING' if is_csv or sql_type == 'VARCHAR' else sql_type}"
            for name, sql_type in self.schemas[table].items()
        )
        lines_path = self._get_lines_path(table)
        self._file_system.mkdirs(self._to_path(lines_path))
        rows = self.spark.read.csv(lines_path, schema, escape='"', mode="FAILFAST")
        writer = rows.write.format(self.arguments.format).options(header=True, escape='"')
        writer.save(f"{self.work_directory}/{table}")

    def publish(self, tables):
        """Moves `tables` to --out. With --overwrite, also removes the job's other tables there."""
        for table in tables:
            self._write_table(table)
        for table in self.schemas:
            source = self._to_path(f"{self.work_directory}/{table}")
            destination = self._to_path(f"{self.arguments.out}/{table}")
            if self.arguments.overwrite:
                self._file_system.delete(destination, True)
            if table in tables and not self._file_system.rename(source, destination):
                raise JobError(
                    "WRITE_FAILED",
                    f"Cannot move the table {table} into {self.arguments.out}.",
                    exit_status=1,
                )

    def remove_work_directory(self):
        self._file_system.delete(self._to_path(self.work_directory), True)
