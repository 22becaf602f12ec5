"""A second dbt process loads the same models while the first waits, at a different statement of each."""

import threading

COLUMNS = "id int, lsn int, v int"
CDC = {"materialized": "cdc_apply", "unique_key": "id", "meta": {"version_by": "lsn", "delete_when": "v < 0"}}


def overlap(project, pauses, rival_rows):
    def rival():
        project.deliver(COLUMNS, rival_rows)
        rivals.append(project.rival_run())

    def wait(event):
        model = event.data.node_info.node_name if event.info.name == "SQLQuery" else None
        if model in pauses and pauses[model] in event.data.sql:
            del pauses[model]
            everyone.wait()

    rivals, everyone = [], threading.Barrier(len(pauses), rival, timeout=600)
    first = project.attempt("run", on_event=wait)
    assert rivals, first.output()
    assert rivals[0].returncode == 0, rivals[0].stdout
    return first.results


def test_of_two_overlapping_loads_one_fails_and_leaves_no_trace(project, engine):
    pauses = {
        "before_claim": "'pending' as status",
        "before_tombstones": f"merge into {engine.schema}__idem.before_tombstones__tombstones",
        "before_rows": f"merge into {engine.schema}.before_rows ",
        "before_done": "set status = 'done'",
    }
    losers = list(pauses)[:3]
    for name in pauses:
        project.model(name, **CDC)
    project.deliver(COLUMNS, [(1, 1, 1), (9, 1, -1)])
    project.dbt("run")

    project.deliver(COLUMNS, [(1, 9, -1), (2, 1, 2), (4, 9, -1)])
    first = overlap(project, pauses, rival_rows=[(2, 1, 2), (3, 1, 3), (4, 5, 4)])

    for name in losers:
        assert "another run" in first[name].message
        assert project.rows(name) == [(1, 1, 1), (2, 1, 2), (3, 1, 3), (4, 5, 4)]
        assert engine.query(f"select id from `{engine.schema}__idem`.`{name}__tombstones`") == [(9,)]
    assert project.log("before_claim") == [(1, "done"), (2, "done")]
    assert project.log("before_rows") == [(1, "done"), (2, "failed"), (3, "done")]
    # The change of properties is what fails a statement that is already under way.
    assert project.commits("before_rows")[1:] == ["SET TBLPROPERTIES", "MERGE"]

    # Its rows had landed, so the two loads were in fact one after the other.
    assert first["before_done"].status == "success"
    assert project.rows("before_done") == [(2, 1, 2), (3, 1, 3)]
    assert project.log("before_done") == [(1, "done"), (2, "done"), (3, "done")]


def test_of_two_first_builds_one_fails(project, engine):
    pauses = {"before_claim": "'pending' as status", "before_rows": f"table {engine.schema}.before_rows "}
    names = list(pauses)
    for name in names:
        project.model(name, materialized="watermark_insert", meta={"watermark": "id"})
    project.deliver(COLUMNS, [(1, 1, 1)])
    first = overlap(project, pauses, rival_rows=[(1, 1, 1), (2, 1, 2)])
    for name in names:
        assert "another run" in first[name].message
        assert project.rows(name) == [(1, 1, 1), (2, 1, 2)]
