"""Times one contender's load, always from the same stored table."""

import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from benchmarks.bench_cases import DELIVERY, SOURCE, Case, Contender
from benchmarks.scratch import Outcome, ScratchLake, ScratchProject


@dataclass(frozen=True)
class Measurement:
    seconds: float
    warm_up_seconds: float
    peak_memory: int
    growth: int
    fingerprint: object
    recomputed: str  # what recompute_changed says it did: nothing, part or everything


def shrunk(sql: str) -> str:
    """The same for the small model that runs first."""
    return sql.replace(SOURCE, f"{SOURCE}_sample").replace("silver", "small_silver").replace("measured", "warm_up")


class Lane:
    """A contender's project, with its table already built.

    Jinja compiles each macro when an invocation first calls it. A small model of the same kind runs first to take
    that cost, which a project pays once however many models it has. It is reported on its own.
    """

    def __init__(self, data: Path, case: Case, contender: Contender, memory_limit: str | None = None) -> None:
        self.data, self.case, self.contender = data, case, contender
        # Cases that start from the same table share one build of it.
        recipe = sha256(repr((contender, case.start, memory_limit)).encode()).hexdigest()
        self.built = data.with_name(f"built-{recipe}.duckdb")
        settings = {"TimeZone": "UTC"} | ({"memory_limit": memory_limit} if memory_limit else {})
        attach: list[dict[str, object]] = [{"path": str(data), "alias": "data", "read_only": True}]
        folder = Path(tempfile.mkdtemp(dir=data.parent))
        self.project = (
            ScratchLake(folder, self.built.with_suffix(".files"), attach, settings=settings)
            if contender.on_lake
            else ScratchProject(folder, attach=attach, settings=settings)
        )
        self.timed = ["measured", *(f"measured_{number}" for number in range(1, case.copies))]
        self.fingerprint: object = None  # of the live rows after the load
        self.write_models()
        self.build: Outcome | None = None
        if not self.built.exists():
            self.load_sources([f"create table {name} as {rows}" for name, rows, _ in contender.sources], case.start)
            self.build = self.run(case.start)
            self.project.database.rename(self.built)

    def write_models(self) -> None:
        def after(first: str, sql: str) -> str:
            """A model with parents waits through them, so that it has no parent that a real one would lack."""
            return sql if "ref(" in sql else f"-- after {{{{ ref('{first}') }}}}\n{sql}"

        models = dict.fromkeys(self.timed, after("warm_up", self.contender.sql))
        models["warm_up"] = after("connect", shrunk(self.contender.sql))
        for name, sql in models.items():
            if self.contender.is_snapshot:
                self.project.write({f"snapshots/{name}.sql": f"{{% snapshot {name} %}}{sql}\n{{% endsnapshot %}}"})
            else:
                self.project.write({f"models/{name}.sql": sql})
            if columns := self.contender.tested_columns:
                self.project.write({f"models/{name}.yml": f"models: [{{name: {name}, columns: {columns}}}]"})
        # Whatever dbt itself sets up on its first node is charged to neither side.
        self.project.write({"models/connect.sql": "select 1 as id"})
        for name, sql in self.contender.others:
            self.project.write({f"models/{name}.sql": after("warm_up", sql)})
            self.project.write({f"models/small_{name}.sql": after("connect", shrunk(sql))})
        if names := [each for name, _, _ in self.contender.sources for each in (name, shrunk(name))]:
            raw = {"name": "raw", "schema": "main", "tables": [{"name": name} for name in names]}
            self.project.write({"models/raw.yml": json.dumps({"sources": [raw]})})

    def load_sources(self, statements: list[str], delivery: str) -> None:
        if script := "; ".join(each for sql in statements if sql for each in (sql, shrunk(sql))):
            self.project.query(f"attach '{self.data}' as data (read_only); {script.replace(DELIVERY, delivery)}")

    def run(self, delivery: str) -> Outcome:
        os.environ["BENCH_DELIVERY"] = delivery
        outcome = self.project.dbt("build", "--exclude-resource-type", "test")
        if any(result["status"] != "success" for result in outcome.results.values()):
            sys.exit(f"{self.case.title} failed with {self.contender.name}:\n{outcome.output}")
        return outcome

    def measure(self) -> Measurement:
        shutil.copyfile(self.built, self.project.database)
        self.load_sources([change for _, _, change in self.contender.sources], self.case.delivery)
        size = self.project.size()
        # Otherwise the load's own fsync would wait for the copy to reach the disk.
        os.sync()
        outcome = self.run(self.case.delivery)
        growth = self.project.size() - size
        self.fingerprint = self.fingerprint or self.project.query(
            f"select count(*), sum(hash(live)) from ({self.contender.live_rows}) as live"
        )
        self.project.database.unlink()
        seconds = sum(outcome.results[name]["execution_time"] for name in self.timed)
        warm_up = outcome.results["warm_up"]["execution_time"]
        recomputed = re.search(r"recomputed (\w+)", outcome.results["measured"]["message"] or "")
        extent = recomputed[1].replace("only", "part") if recomputed else ""
        return Measurement(seconds, warm_up, outcome.peak_memory, growth, self.fingerprint, extent)

    def close(self) -> None:
        shutil.rmtree(self.project.folder)
