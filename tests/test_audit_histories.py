"""On generated tests and histories, an audit says what `dbt test` says afterwards. `--histories N` is the long mode."""

import re

import pytest

from support.audited_histories import COLUMNS, MACROS, PATTERNS, History
from support.audits import contents
from support.literals import rows_as_sql
from support.project import Project

STEPS, BATCH = 4, 30
VERDICT = re.compile(r"the test (\w+) got (\d+) results?, and (fail|warn)s if")


def pytest_generate_tests(metafunc):
    option = metafunc.config.getoption
    total = option("histories") or len(PATTERNS)
    cases = [
        pytest.param(on, range(first, min(first + BATCH, total)), id=f"{on}-{first}")
        for on in (option("engine") or ["duckdb"])
        if on == "duckdb" or option("histories")
        for first in range(0, total, BATCH)
    ]
    metafunc.parametrize(("on", "numbers"), cases)


def deliver(engine, histories):
    rows = rows_as_sql(COLUMNS, [row for each in histories for row in each.delivery()], engine.name)
    form = " using delta" if engine.name == "delta" else ""
    engine.query(f"create or replace table {engine.relation('feed')}{form} as select * from {rows}")


def test_the_audit_agrees_with_dbt_test(on, numbers, new_engine, tmp_path, request):
    project = Project(tmp_path, new_engine(on))
    histories = [History(request.config.getoption("seed"), number) for number in numbers]
    project.write({name: text for each in histories for name, text in each.files().items()})
    source = f"sources: [{{name: raw, schema: {project.engine.schema}, tables: [{{name: feed}}]}}]"
    project.write({"models/sources.yml": source, "macros/tests.sql": MACROS})
    outcomes = []

    for step in range(STEPS):
        for each in histories if step else []:
            each.advance(step)
        deliver(project.engine, histories)
        variables = {"tenant": step % 2, "idem_recompute": "part"}
        before = contents(project, [each.name for each in histories])
        run = project.attempt("run", vars=variables)
        assert len(run.results) == len(histories), run.output()
        refused = [name for name, result in run.results.items() if result.status != "success"]
        assert contents(project, refused) == {
            name: rows for name, rows in before.items() if name.split("__")[0] in refused
        }
        if refused:
            project.dbt("run", "--select", *refused, vars=variables | {"idem_skip_audit": True})
        results = project.attempt("test", "--no-write-json", vars=variables).results
        assert {result.status for result in results.values()} <= {"pass", "warn", "fail"}

        for each in histories:
            own = {name: result for name, result in results.items() if name.startswith(f"{each.name}_")}
            status = "fail" if any(result.status == "fail" for result in own.values()) else "warn"
            expected = {(name, str(result.failures), status) for name, result in own.items() if result.status == status}
            message = run.results[each.name].message
            said = message if each.name in refused else "\n".join(run.warnings(each.name))
            context = f"{each.name}, a {each.pattern}, at step {step}: {message}"
            assert (each.name in refused) == (status == "fail"), context
            assert set(VERDICT.findall(said)) == expected, context
            assert each.name in refused or f"tests passed {len(own) - len(expected)}, " in message, context
            outcomes.append(each.name in refused)

    assert set(outcomes) == {True, False}
