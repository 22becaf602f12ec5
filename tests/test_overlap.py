"""Two runs of one model at once: the loser fails cleanly, and no row is doubled."""

import shutil

import pytest
from dbt.adapters.duckdb.connections import DuckDBConnectionManager

from support.literals import rows_as_sql

APPEND = "{{ config(materialized='watermark_insert', meta={'watermark': 'id'}) }} select * from %s"


def deliver(project, *ids):
    project.write({"models/events.sql": APPEND % rows_as_sql("id int", [(id,) for id in ids], project.engine.name)})


def once_before(marker, action):
    pending = [action]

    def on_event(event):
        if event.info.name == "SQLQuery" and event.data.node_info.node_name and marker in event.data.sql and pending:
            pending.pop()()

    return on_event


@pytest.mark.engines("bigquery", slow=["bigquery"])
def test_the_run_that_is_overtaken_fails(project, engine):
    def rival():
        project.rival_run().check_returncode()

    deliver(project, 1)
    first_build = project.attempt("run", on_event=once_before("'pending'", rival))
    assert not first_build.success
    assert project.rows("events") == [(1,)]

    deliver(project, 1, 2)
    append = project.attempt("run", on_event=once_before("begin transaction", rival))
    assert "another run loaded it" in append.results["events"].message
    assert project.rows("events") == [(1,), (2,)]

    log = engine.relation("events__log", f"{engine.schema}__idem")
    assert engine.query(f"select version, status from {log} order by 1") == [(1, "done"), (2, "done")]
    assert engine.tables(f"{engine.schema}__idem") == ["events__log"]


@pytest.mark.engines("lake")
@pytest.mark.parametrize(("moment", "message"), [("BEGIN", "another run loaded it"), ("COMMIT", "conflict")])
def test_a_lake_load_loses_to_one_that_commits_first(project, engine, moment, message):
    # One process at a time can open a catalog in a file, so the rival is a second connection acting as a load.
    log = engine.relation("events__log", "main__idem")

    def rival():
        DuckDBConnectionManager.env().conn.cursor().execute(f"""
            begin;
            update {log} set format = format where version = 1;
            insert into {engine.relation("events")} values (2);
            insert into {log} select * replace (2 as version) from {log};
            commit
        """)

    deliver(project, 1)
    project.dbt("run")
    deliver(project, 1, 2)
    loser = project.attempt("run", on_event=once_before(moment, rival))

    assert message in loser.results["events"].message
    # After a failed commit the catalog's file stays open until the process ends, so a copy of it is read.
    for path in list(engine.path.parent.glob("*.ducklake")) + list(engine.path.parent.glob("*.wal")):
        shutil.copy(path, project.folder)
    engine.path = project.folder / engine.path.name
    assert project.rows("events") == [(1,), (2,)]
