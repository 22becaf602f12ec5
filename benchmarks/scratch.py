"""A throwaway dbt project with idem installed, on a DuckDB file unless its profile names another type."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from dbt_idem.ducklake import load_ducklake

ROOT = Path(__file__).resolve().parents[1]
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}
# A child's peak memory starts at its parent's, so dbt is started and measured from a small process in between.
REPORT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.STDOUT)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss, used.ru_utime + used.ru_stime, file=sys.stderr)
"""

# The table that this variable names is the next delivery of one source, which idem would take for another tenant.
OWN_NAMES = {"idem_own_names": ["BENCH_DELIVERY"]}


@dataclass
class Outcome:
    results: dict[str, dict[str, Any]]  # from run_results.json, by node name
    peak_memory: int
    output: str
    cpu_seconds: float


def config(**settings: object) -> str:
    return f"{{{{ config({settings!r}) }}}}\n"


class ScratchProject:
    def __init__(self, folder: Path, **profile: object) -> None:
        self.folder, self.database = folder, folder / "scratch.duckdb"
        on_duckdb = {"type": "duckdb", "path": str(self.database), "config_options": OFFLINE}
        output = profile if "type" in profile else on_duckdb | profile
        self.write(
            {
                "dbt_project.yml": json.dumps({"name": "scratch", "profile": "scratch", "vars": OWN_NAMES}),
                "profiles.yml": json.dumps({"scratch": {"target": "only", "outputs": {"only": output}}}),
                "packages.yml": "packages: [{local: dbt_packages/idem}]",
                "dbt_packages/idem/dbt_project.yml": "name: idem",
            }
        )
        (folder / "dbt_packages/idem/macros").symlink_to(ROOT / "macros")

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def dbt(self, *arguments: str) -> Outcome:
        """Run dbt as a process of its own, as a user would. Models that fail are reported, not raised."""
        results = self.folder / "target/run_results.json"
        results.unlink(missing_ok=True)
        place = ["--project-dir", str(self.folder), "--profiles-dir", str(self.folder)]
        command = [str(Path(sys.executable).with_name("dbt")), *arguments, *place, "--no-send-anonymous-usage-stats"]
        # dbt finds idem's plugin by importing dbt_idem, as it does where the wheel is installed.
        environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
        measured = subprocess.run(
            [sys.executable, "-c", REPORT_PEAK, *command], env=environment, capture_output=True, text=True
        )
        output, (memory, cpu) = measured.stdout, measured.stderr.split()
        peak = int(memory) * (1 if sys.platform == "darwin" else 1024)
        if not results.exists():
            sys.exit(f"dbt could not run:\n{output}")
        nodes = json.loads(results.read_text(encoding="utf-8"))["results"]
        return Outcome({node["unique_id"].split(".")[-1]: node for node in nodes}, peak, output, float(cpu))

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with duckdb.connect(self.database, config=OFFLINE) as connection:
            return connection.execute(sql).fetchall()

    def size(self) -> int:
        return self.database.stat().st_size


class ScratchLake(ScratchProject):
    """The same on DuckLake. `database` is its catalog, and copies of a catalog can share the folder of files."""

    def __init__(self, folder: Path, files: Path, attach: list[dict[str, object]], **profile: object) -> None:
        catalog = folder / "scratch.ducklake"
        options = {"data_path": f"{files}/", "data_inlining_row_limit": 0}
        lake = {"path": f"ducklake:{catalog}", "alias": "lake", "options": options}
        plugins = [{"module": "dbt_idem.ducklake"}]
        super().__init__(folder, path=":memory:", database="lake", plugins=plugins, attach=[lake, *attach], **profile)
        self.database, self.files = catalog, files

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with duckdb.connect(config=OFFLINE) as connection:
            load_ducklake(connection)
            options = f"data_path '{self.files}/', data_inlining_row_limit 0"
            return connection.execute(
                f"attach 'ducklake:{self.database}' as lake ({options}); use lake; {sql}"
            ).fetchall()

    def size(self) -> int:
        return super().size() + sum(file.stat().st_size for file in self.files.rglob("*.parquet"))


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
