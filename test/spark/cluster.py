"""A standalone Spark master with two workers of one core each, all on loopback."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

import pyspark

SPARK_HOME = Path(pyspark.__file__).parent


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for_port(port):
    for _ in range(600):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise TimeoutError(f"The Spark master did not listen on port {port} within 60 s.")


@contextlib.contextmanager
def start_cluster(directory):
    """Yields the master's URL, and stops the cluster on exit."""
    os.environ.update(
        SPARK_HOME=str(SPARK_HOME), SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1"
    )
    options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dspark.master.rest.enabled=false"
    environment = {
        **os.environ,
        "SPARK_DAEMON_JAVA_OPTS": options,
        "SPARK_LOCAL_DIRS": str(directory),
    }
    port = find_free_port()
    url = f"spark://127.0.0.1:{port}"
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(open(Path(directory, "cluster.log"), "w"))

        def start_daemon(role, *arguments):
            command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{role}"]
            command += ["--host", "127.0.0.1", "--webui-port", "0", *map(str, arguments)]
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.terminate)

        start_daemon("master.Master", "--port", port)
        wait_for_port(port)
        for name in ("a", "b"):
            start_daemon(
                "worker.Worker", "--cores", 1, "--memory", "4g", "-d", Path(directory, name), url
            )
        yield url
