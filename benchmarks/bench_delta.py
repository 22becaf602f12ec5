"""Time idem beside dbt-spark's own strategies on a local Spark with Delta, count what they write, and print a table."""

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from statistics import median

from pyhive import hive

from benchmarks.bench import verdict
from benchmarks.bench_delta_cases import CASES, COLUMNS, Case, Model, deliveries
from benchmarks.scratch import ScratchProject, markdown_table
from local_spark import SparkError
from local_spark.server import Server, running_spark

SCHEMA = "bench"
TIME_TARGET = 1.5


@dataclass
class Loads:
    """What one model's loads took and wrote."""

    seconds: list[float] = field(default_factory=list)
    sizes: list[list[int]] = field(default_factory=list)  # of each load's new files

    def time(self) -> float:
        return median(self.seconds)

    def megabytes(self) -> float:
        return median(map(sum, self.sizes)) / 2**20


def query(server: Server, sql: str) -> list[tuple[object, ...]]:
    with closing(hive.connect(server.host, server.port)) as connection:
        cursor = connection.cursor()
        cursor.execute(sql)
        return list(cursor.fetchall())


def data_files(server: Server, model: Model) -> set[Path]:
    """The table's Parquet files and deletion vectors."""
    folder = server.warehouse / f"{SCHEMA}.db" / model.name
    return {*folder.glob("**/part-*.parquet"), *folder.glob("**/deletion_vector_*.bin")}


def measure(server: Server, project: ScratchProject, models: list[Model], numbers: Iterable[int]) -> dict[Model, Loads]:
    """Loads these deliveries in turn. The models run one at a time."""
    loads = {model: Loads() for model in models}
    for number in numbers:
        before = {model: data_files(server, model) for model in models}
        os.environ["BENCH_DELIVERY"] = str(number)
        outcome = project.dbt("build", "--select", *(model.name for model in models))
        if any(result["status"] != "success" for result in outcome.results.values()):
            sys.exit(f"A model failed:\n{outcome.output}")
        for model, its in loads.items():
            its.seconds.append(outcome.results[model.name]["execution_time"])
            its.sizes.append([file.stat().st_size for file in data_files(server, model) - before[model]])
            print(f"  delivery {number}, {model.name}: {its.seconds[-1]:.1f} s", file=sys.stderr)
    return loads


def race(server: Server, folder: Path, cases: list[Case], repeats: int) -> str:
    project = ScratchProject(
        folder, type="spark", method="thrift", host=server.host, port=server.port, schema=SCHEMA, poll_interval=0
    )
    models = [model for case in cases for model in case.models()]
    project.write(dict(model.file() for model in models))
    measure(server, project, models, [0])
    loads = measure(server, project, models, range(1, repeats + 1))
    reruns = measure(server, project, [case.idem for case in cases], [repeats])
    for case in cases:
        check_same_rows(server, case)
    return table(cases, loads, reruns)


def check_same_rows(server: Server, case: Case) -> None:
    digest = f"select count(*), sum(cast(xxhash64({COLUMNS}) as decimal(20, 0)))"
    found = {query(server, f"{digest} from {SCHEMA}.{each.name} where {each.is_live}")[0] for each in case.models()}
    if len(found) != 1:
        sys.exit(f"{case.title}: idem and dbt-spark left different rows")


def table(cases: list[Case], loads: dict[Model, Loads], reruns: dict[Model, Loads]) -> str:
    rows = []
    for case in cases:
        ours, rerun = loads[case.idem], reruns[case.idem]
        for model in case.beside:
            theirs, is_judge = loads[model], model is case.beside[0]
            time, size = ours.time() / theirs.time(), ours.megabytes() / theirs.megabytes()
            rows.append(
                [
                    case.title if is_judge else "",
                    model.title,
                    f"{ours.time():.1f} / {theirs.time():.1f}",
                    f"{time:.2f}",
                    verdict(time, TIME_TARGET),
                    f"{ours.megabytes():.1f} / {theirs.megabytes():.1f}",
                    verdict(size, 1) if is_judge else "",
                    f"{rerun.time():.1f} s, {len(rerun.sizes[0])} files" if is_judge else "",
                ]
            )
    header = ["Load", "Beside", "Seconds", "Ratio", "Target", "MB written", "Target", "idem's rerun"]
    return markdown_table(header, rows)


def main() -> None:
    keys = [case.key for case in CASES]
    parser = argparse.ArgumentParser(prog="scripts/bench --delta", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=keys, default=keys, metavar="CASE", help=", ".join(keys))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rows", type=int, default=5_000_000)
    options = parser.parse_args()
    if not 1 <= options.repeats <= 100 or options.rows < 10_000:
        parser.error("--repeats must be from 1 to 100, and --rows at least 10000")
    cases = [case for case in CASES if case.key in options.only]

    print(
        f"{options.rows:,} generated rows; medians of {options.repeats}; {os.cpu_count()} cores, {platform.machine()}; "
        + ", ".join(f"{name} {version(name)}" for name in ("pyspark", "dbt-core", "dbt-spark"))
        + ". Pairs are idem / built-in.",
        flush=True,
    )
    with (
        tempfile.TemporaryDirectory(prefix="idem-bench-") as folder,
        running_spark(Path(folder) / "spark", {"spark.driver.memory": "6g"}) as server,
    ):
        for statement in deliveries(options.rows, options.repeats):
            query(server, statement)
        print(f"\n{race(server, Path(folder) / 'project', cases, options.repeats)}")


if __name__ == "__main__":
    try:
        main()
    except SparkError as error:
        sys.exit(f"idem: {error}")
