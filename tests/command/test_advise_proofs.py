"""Random queries with nothing declared, or with a guessed hint, equal a rebuild after every run of real dbt.

IDEM_ADVISE_QUERIES sets how many queries, and `--seed` the first.
"""

import json
import os
import random
from collections import Counter
from dataclasses import dataclass

import duckdb
import pytest
import yaml

from support.engines import OFFLINE
from support.project import Project
from support.proofs import is_always_partial
from support.random_queries import KEYED, TABLES, change_a_row, random_rows, runnable_query, select_of

QUERIES_PER_PROJECT = 100
# Each table is there as a source, and again as each of these. A query reads one of them.
KINDS = {"synced": "hard_delete_sync", "reloaded": "truncate_insert", "plain": "table", "staged": "view"}


@dataclass
class Model:
    name: str
    sql: str
    parents: dict  # the relation that stands for each table
    follows: list

    def file(self):
        calls = {
            table: f"{{{{ source('raw', '{name}') }}}}" if name.startswith("raw_") else f"{{{{ ref('{name}') }}}}"
            for table, name in self.parents.items()
        }
        config = f"materialized='recompute_changed', meta={ {'follows': self.follows, 'max_delete_ratio': 1} }"
        return {f"models/{self.name}.sql": f"{{{{ config({config}) }}}}\n{self.sql.format(**calls)}"}


def random_model(seed, database):
    rng = random.Random(seed)
    query = runnable_query(rng, database)
    kinds = ["synced", "synced", "reloaded", "plain", "staged", "raw"]
    parents = {table: f"{rng.choice(kinds)}_{table}" for table in TABLES if f"{{{table}}}" in query.sql}
    follows = list(guessed_follows(rng, query, parents)) if rng.random() < 0.25 else []
    return Model(f"query_{seed}", query.sql, parents, follows)


def guessed_follows(rng, query, parents):
    """What an author might declare without thinking: any column of a parent, for any own column of its type."""
    for table, name in parents.items():
        columns = query.columns.items()
        pairs = [(theirs, own) for theirs, kind in TABLES[table].items() for own, mine in columns if kind == mine]
        if pairs and name.startswith(("synced", "reloaded")):
            yield {"model": name, "by": dict([rng.choice(pairs)])}


def parent_files():
    tables = [{"name": f"raw_{table}"} for table in TABLES]
    yield "models/raw.yml", yaml.safe_dump({"sources": [{"name": "raw", "schema": "main", "tables": tables}]})
    for table in TABLES:
        for kind, materialized in KINDS.items():
            config = f"materialized='{materialized}'"
            if kind == "synced":
                keyed = f"{config}, unique_key='id', meta={{'max_delete_ratio': 1}}"
                config = keyed if table in KEYED else "materialized='replace'"
            sql = f"{{{{ config({config}) }}}} select * from {{{{ source('raw', 'raw_{table}') }}}}"
            yield f"models/{kind}_{table}.sql", sql


def play(project, models, rng, tally, deliveries):
    rows = random_rows(rng)

    def run(*selection):
        result = project.dbt("run", *selection, vars={"idem_recompute": "part"})
        with project.engine.session() as query:
            for model in models:
                rebuilt, stored = query(model.sql.format(**model.parents)), query(f"from {model.name}")
                assert Counter(stored) == Counter(rebuilt), f"{result.results[model.name].message}\n{model.file()}"
        return [result.results[model.name] for model in models]

    def deliver(tables):
        for table in tables:
            for _ in range(rng.randint(1, 2)):
                change_a_row(rng, table, rows[table])
            project.engine.query(f"create or replace table raw_{table} as {select_of(table, rows[table])}")

    project.write(dict(parent_files()))
    for model in models:
        project.write(model.file())
    deliver(TABLES)
    run()
    for changed in (TABLES, rng.sample(sorted(TABLES), 2))[:deliveries]:
        deliver(changed)
        for result in run():
            tally[f"runs that recomputed {result.adapter_response['recomputed']}"] += 1
            tally["runs through lookups"] += (
                " through " in result.message.partition("only the rows")[2].split("; the")[0]
            )
            tally["runs of a finish"] += "the finish of its query" in result.message
            assert "its split gave" not in result.message, result.node.raw_code
            assert "the analyser failed" not in result.message, result.node.raw_code
            tally["runs that passed over a wrong hint"] += "is wrong and was not used" in result.message

    for table in rng.sample(sorted(TABLES), 2):
        for kind in ("synced", "plain"):
            project.engine.query(f"update {kind}_{table} set day = day + 1 where id = {rows[table][0][0] or 0}")
    project.engine.query(f"delete from {rng.choice(models).name} where rowid % 2 = 0")
    run("--select", *(model.name for model in models))


@pytest.mark.slow
def test_random_queries_equal_a_rebuild(new_engine, tmp_path, request):
    first, count = request.config.getoption("seed"), int(os.environ.get("IDEM_ADVISE_QUERIES", 20))
    tally, faults = Counter(), []
    for start in range(first, first + count, QUERIES_PER_PROJECT):
        with duckdb.connect(config=OFFLINE) as database:
            models = [random_model(seed, database) for seed in range(start, first + count)[:QUERIES_PER_PROJECT]]
        project = Project(tmp_path / str(start), new_engine("duckdb"))
        # A run costs a quarter of a second for each query, so only one project in five gets a second delivery.
        try:
            play(project, models, random.Random(start), tally, deliveries=1 if start % 500 else 2)
        except AssertionError as error:
            # One fault must not cost the rest of a long run.
            faults.append(f"--seed {start}: {error}")
            print(faults[-1], flush=True)
        for file in project.folder.glob("target/compiled/consumer/models/*.proof.json"):
            (proof,) = json.loads(file.read_bytes()).values()
            unsplit = is_always_partial(proof | {"split": None})
            tally.update(queries=1, confined=is_always_partial(proof), unsplit=unsplit)
            tally["with a finish that reads a parent"] += bool(proof["split"]) and not is_always_partial(proof)
        share, unsplit = (tally[each] / tally["queries"] for each in ("confined", "unsplit"))
        print(f"\nNo change means everything in {share:.0%}, and {unsplit:.0%} unsplit: {dict(tally)}", flush=True)
    assert not faults
    assert tally["queries"] == count
    assert tally["runs that recomputed part"] > count / 2
    assert tally["runs through lookups"]
    assert tally["runs of a finish"]
    assert tally["runs that passed over a wrong hint"]
