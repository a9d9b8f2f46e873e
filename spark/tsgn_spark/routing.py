"""The extraction shuffle: assigns each target to a partition, and sends it the rows that it needs."""

from pyspark.sql import Window
from pyspark.sql import functions as F


def explode_endpoints(rows):
    """Returns each row once per distinct endpoint `key`, with the opposite endpoint as `other`."""
    key = F.explode(F.array_distinct(F.array("sender", "receiver")))
    other = F.when(F.col("key") == F.col("sender"), F.col("receiver")).otherwise(F.col("sender"))
    return rows.withColumn("key", key).withColumn("other", other)


class Partitioner:
    """Assigns each target to a partition.

    One worker builds a graph, so a hub cannot be split. Each hub gets a dedicated partition, unless
    it exceeds a limit. Hubs are few, so they are broadcast and do not skew any join.
    """

    def __init__(self, degrees, plan, hash_partition_count, rows_per_partition):
        spark, target_list = degrees.sparkSession, plan["targets"]
        degree, self._has_target_list = F.col("degree"), target_list is not None
        if self._has_target_list:
            keys = spark.range(1).select(
                F.explode(F.split(F.lit(" ".join(target_list)), " ")).alias("key")
            )
            target_degrees = degrees.join(F.broadcast(keys), "key", "semi")
            degrees = keys.join(target_degrees, "key", "left").fillna(0)
        is_target = degree >= plan["minTransactions"]
        if plan["maxTransactions"] is not None:
            is_target &= degree <= plan["maxTransactions"]
        max_degree = plan["worker"]["transactionsInGraph"]
        is_routed = is_target & (degree <= max_degree)
        is_hub = degree > min(rows_per_partition / 2, max_degree)

        # Spark starts partitions in index order, and the largest hub takes longest.
        hubs = degrees.where(is_hub & is_routed).orderBy(degree.desc(), "key")
        hub_keys = [key for (key,) in hubs.select("key").collect()]
        self.hub_count = len(hub_keys)
        self.partition_count = hash_partition_count + self.hub_count
        self._hash_partition_count = hash_partition_count

        hub_index = F.array_position(F.lit(hub_keys).cast("array<string>"), F.col("key")) - 1
        part = F.when(is_hub & is_routed, hub_index).otherwise(self._hash_key(F.col("key")))
        assignments = degrees.withColumns({"part": part.cast("int"), "is_routed": is_routed})
        self.targets = assignments.where(is_target)
        # The assignments that are looked up instead of computed from the key's hash.
        self._overrides = assignments if self._has_target_list else assignments.where(is_hub)

    def _hash_key(self, key):
        offset = F.pmod(F.xxhash64(key), F.lit(self._hash_partition_count))
        return (self.hub_count + offset).cast("int")

    def add_partition_column(self, rows, endpoint):
        """Adds `{endpoint}_part`: the partition of the target in column `endpoint`, or null."""
        part = F.when(F.col("is_routed"), F.col("part")).alias("override_part")
        overrides = self._overrides.select(F.col("key").alias("override_key"), part)
        rows = rows.join(F.broadcast(overrides), F.col(endpoint) == F.col("override_key"), "left")
        is_hashed = F.col("override_key").isNull() & F.lit(not self._has_target_list)
        part = F.when(is_hashed, self._hash_key(F.col(endpoint))).otherwise(F.col("override_part"))
        return rows.withColumn(f"{endpoint}_part", part).drop("override_key", "override_part")


def route_star_rows(rows, partitioner):
    """Returns each row once per partition of a target that is its sender or receiver."""
    assigned_rows = partitioner.add_partition_column(rows, "sender")
    assigned_rows = partitioner.add_partition_column(assigned_rows, "receiver")
    parts = F.array_compact(F.array_distinct(F.array("sender_part", "receiver_part")))
    return assigned_rows.select(*rows.columns, F.explode(parts).alias("part"))


def route_rows(rows, degrees, partitioner, extent):
    """Returns each row once per partition that may need it. The worker selects the exact rows."""
    star_rows = route_star_rows(rows, partitioner)
    if extent.get("hops") != 2 and extent.get("form") != "net":
        return star_rows

    neighbors = explode_endpoints(star_rows).select("key", "part").distinct()
    endpoints = explode_endpoints(rows)
    if extent.get("hops") == 2:
        # Keeps one row more than hubCap, so that the worker can detect the truncation.
        newest_first = Window.partitionBy("key").orderBy(F.col("time").cast("double").desc())
        ranked_rows = endpoints.withColumn("recency_rank", F.rank().over(newest_first))
        latest_rows = ranked_rows.where(F.col("recency_rank") <= extent["hubCap"] + 1)
        extra_rows = latest_rows.join(neighbors, "key")
    else:
        # Joins each row on its lower-degree endpoint, or a hub's rows would join every partition.
        other_degrees = degrees.toDF("other", "other_degree")
        is_lower = F.expr("degree < other_degree OR degree = other_degree AND key <= other")
        oriented_rows = endpoints.join(degrees, "key").join(other_degrees, "other").where(is_lower)
        extra_rows = oriented_rows.join(neighbors, "key").join(
            neighbors.toDF("other", "part"), ["other", "part"], "semi"
        )
    all_rows = star_rows.unionByName(extra_rows.select(star_rows.columns))
    return all_rows.dropDuplicates(["part", "id"])
