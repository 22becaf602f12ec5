"""Starts and stops the server."""

import fcntl
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from local_spark import SparkError
from local_spark.jars import SPARK_HOME, delta_jars
from local_spark.java import find_java

HOST = "127.0.0.1"
SECONDS_TO_START = 300
SECONDS_TO_STOP = 30
SETTINGS = {
    "spark.master": "local[*]",
    "spark.driver.memory": "2g",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    # The defaults, 200, 50 and 10,000, are meant for a cluster.
    "spark.sql.shuffle.partitions": str(os.cpu_count()),
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(os.cpu_count()),
    # With it, each of dbt's connections compiles every query plan anew.
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.ui.enabled": "false",
    "spark.driver.host": HOST,
    "spark.driver.bindAddress": HOST,
    "spark.hadoop.hive.server2.thrift.bind.host": HOST,
    "spark.hadoop.hive.server2.enable.doAs": "false",
}


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    warehouse: Path
    host: str = HOST

    def environment(self) -> dict[str, str]:
        """The variables that point profiles/profiles.yml at this server."""
        return {"IDEM_DELTA_HOST": self.host, "IDEM_DELTA_PORT": str(self.port)}


@contextmanager
def running_spark(
    folder: Path, settings: Mapping[str, str] | None = None, class_path: Sequence[Path] = ()
) -> Iterator[Server]:
    """Runs Spark with its tables, catalog and log in `folder`."""
    find_java()
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    port, warehouse, log_path = free_port(), folder / "tables", folder / "spark.log"
    places = {"spark.sql.warehouse.dir": str(warehouse), "spark.hadoop.hive.server2.thrift.port": str(port)}
    command = submit_command(SETTINGS | places | dict(settings or {}), class_path)
    with log_path.open("a") as log:
        # Spark inherits the open log, and with it the lock, which therefore lasts exactly as long as Spark does.
        try:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SparkError(in_use(folder)) from None
        log.truncate(0)
        # In a process group of its own, Spark outlives a Ctrl-C long enough for dbt to cancel its queries.
        process = subprocess.Popen(
            command, cwd=folder, env=environment(), stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
        )
        try:
            (folder / "spark.pid").write_text(str(process.pid))
            wait_until_listening(process, port, log_path)
            yield Server(port, process.pid, warehouse)
        finally:
            stop(process)


def in_use(folder: Path) -> str:
    pid = (folder / "spark.pid").read_text()
    return f"another Spark, process {pid}, is using {folder}. Wait for it, stop it, or set IDEM_DELTA_PATH."


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def submit_command(settings: Mapping[str, str], class_path: Sequence[Path]) -> list[str]:
    return [
        str(SPARK_HOME / "bin" / "spark-submit"),
        *("--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"),
        *("--driver-class-path", os.pathsep.join(map(str, [*class_path, *delta_jars()]))),
        *(f"--conf={name}={value}" for name, value in settings.items()),
        "spark-internal",
    ]


def environment() -> dict[str, str]:
    """Without the settings of any other Spark, Hadoop or Hive on this machine, which may name a real cluster."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("SPARK_", "HADOOP_", "HIVE_"))}
    return own | {"SPARK_HOME": str(SPARK_HOME), "SPARK_CONF_DIR": str(Path(__file__).parent), "SPARK_LOCAL_IP": HOST}


def wait_until_listening(process: subprocess.Popen[bytes], port: int, log_path: Path) -> None:
    deadline = time.monotonic() + SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.2)
    raise SparkError(f"Spark did not start. The end of {log_path}:\n{log_path.read_text()[-2000:]}")


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
