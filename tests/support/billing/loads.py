"""Builds the cases' tables on the emulator, changes their sources, and meters the next run of each model."""

import json
import re
from dataclasses import dataclass, field

from support.billing.cases import TABLE_BYTES, Source
from support.billing.rules import charge
from support.emulator import running_emulator
from support.engines import BigQuery
from support.project import Project

NODE = re.compile(r'"node_id": "\w+\.consumer\.(\w+)"')
# A log does not grow with its table. Nor do these cases' parts, which have a row or two for each day.
FIXED_SIZE = re.compile(r"__log$|__part_\d$|__idem_stage_(part|finish)")
# An audit is billed with its load. The tests that dbt would run afterwards are no part of either.
BUILD = ("build", "--exclude-resource-type", "test")
CLOCK = {"idem_now": "2030-01-01"}


@dataclass
class Bill:
    """One load. A job is what dbt sends and waits for, and may be a script of several statements."""

    source: Source
    jobs: int = 0
    charges: list = field(default_factory=list)

    def by_statement(self, table_bytes=TABLE_BYTES):
        factor = self.source.scale() * table_bytes / TABLE_BYTES
        return [each.billed(lambda table: 1 if FIXED_SIZE.search(table) else factor) for each in self.charges]

    def total(self, table_bytes=TABLE_BYTES):
        return sum(self.by_statement(table_bytes))


def estimate(cases, folder):
    """The Bill of each model, by name."""
    models = {model.name: model for case in cases for model in (case.model, case.model.parent, case.rival) if model}
    sources = {model.source for model in models.values()}
    with running_emulator(folder / "emulator") as endpoint:
        engine = BigQuery(endpoint)
        project = Project(folder / "project", engine)
        project.write(dict(model_file(model, engine) for model in models.values()))
        declared = {"name": "raw", "schema": engine.schema, "tables": [{"name": source.name} for source in sources]}
        tested = [properties(model) for model in models.values() if model.tests]
        project.write({"models/properties.yml": json.dumps({"sources": [declared], "models": tested})})
        for source in sources:
            engine.query(f"create table {engine.relation(source.name)} partition by d as {source.rows()}")
        project.dbt(*BUILD, vars=CLOCK)
        for source in sources:
            engine.query(source.change.format(this=engine.relation(source.name)) or "select 1")
        meter = folder / "emulator" / "meter.jsonl"
        meter.touch()
        project.dbt(*BUILD, vars=CLOCK)
    return bills(models, map(json.loads, meter.read_text().splitlines()))


def model_file(model, engine):
    config = {key: value for key, value in model.config.items() if value is not None}
    text = f"{{{{ config({config!r}) }}}}\n{model.sql.replace('SOURCE', engine.relation(model.source.name))}"
    if config["materialized"] == "snapshot":
        return f"snapshots/{model.name}.sql", f"{{% snapshot {model.name} %}}{text}{{% endsnapshot %}}"
    return f"models/{model.name}.sql", text


def properties(model):
    return {"name": model.name, "columns": [{"name": name, "data_tests": its} for name, its in model.tests.items()]}


def bills(models, readings):
    """dbt runs one model at a time, so a job that names none, such as a copy, belongs with the one before."""
    found = {name: Bill(model.source) for name, model in models.items()}
    bill = None
    for reading in readings:
        if node := NODE.search(reading.get("job", "")):
            bill = found[node[1]]
        if "job" in reading:
            bill.jobs += 1
        else:
            bill.charges.append(charge(reading))
    return found
