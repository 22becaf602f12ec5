"""A load that stops at any statement. Jinja cannot catch an error, so a failure leaves exactly what a kill does."""

from itertools import count

import pytest

from support.literals import day

COLUMNS = "id int, lsn int, v int"
CDC = {"materialized": "cdc_apply", "unique_key": "id", "meta": {"version_by": "lsn", "delete_when": "v < 0"}}


class Fuse:
    """Fails each model's statement of this number, or its first that holds this text, before it is sent."""

    def __init__(self, **triggers):
        self.triggers, self.sent, self.blown = triggers, dict.fromkeys(triggers, 0), {}

    def __call__(self, event):
        model = event.data.node_info.node_name if event.info.name == "SQLQuery" else None
        if model in self.triggers:
            self.sent[model] += 1
            trigger = self.triggers[model]
            if trigger in event.data.sql if isinstance(trigger, str) else trigger == self.sent[model]:
                self.blown[model] = event.data.sql
                raise ConnectionError("the fuse blew")


def replayed(events):
    newest = {id: (id, lsn, v) for id, lsn, v in sorted(events, key=lambda event: event[1])}
    return sorted((row for row in newest.values() if row[2] >= 0), key=repr)


def add_feed_and_follower(project):
    project.model("events", **CDC)
    follows = {"follows": [{"model": "events", "by": "id"}]}
    sql = "select id, 2 * v as v from {{ ref('events') }}"
    project.model("doubled", sql, materialized="recompute_changed", meta=follows)


def load_and_check(project, applied, events):
    project.deliver(COLUMNS, events)
    project.dbt("run")
    applied += events
    assert project.rows("events") == replayed(applied)
    assert project.rows("doubled") == [(id, 2 * v) for id, _, v in replayed(applied)]
    assert "pending" not in dict(project.log("events")).values()


def test_a_failure_at_every_statement_leaves_old_or_new_rows_and_is_mended(project):
    add_feed_and_follower(project)
    applied, endings = [], set()
    load_and_check(project, applied, [(0, 1, 0), (1, 1, -1), *((100 + n, 1, 0) for n in range(60))])
    for n in count(1):
        # An update, an insert, a delete, and the delete of a key that has not arrived yet.
        events = [(0, n + 1, n), (300 + n, 9, 1), (100 + n, 9, -1), (200 + n, 9, -1)]
        project.deliver(COLUMNS, events)
        log_before, fuse = project.log("events"), Fuse(events=n)
        failed = project.attempt("run", "--select", "events", on_event=fuse)
        if not fuse.blown:
            assert failed.success, failed.output()
            break
        assert not failed.success
        has_landed = project.rows("events") == replayed(applied + events)
        assert has_landed or project.rows("events") == replayed(applied), fuse.blown
        applied += events * has_landed
        if project.log("events") != log_before:
            version, status = project.log("events")[-1]
            # These late events must be turned away exactly if the deletes landed.
            load_and_check(project, applied, [(100 + n, 5, 7), (200 + n, 5, 7)])
            assert dict(project.log("events"))[version] == ("done" if has_landed else "failed")
            endings.add((status, has_landed))
    assert endings == {("pending", False), ("pending", True), ("done", True)}


@pytest.mark.slow
def test_a_failure_at_every_statement_of_the_mending_is_mended_in_turn(project, engine):
    stops = {"landed": "set status = 'done'", "lost": f"merge into {engine.schema}.lost "}
    for name in stops:
        project.model(name, **CDC)
    first, second, late = [(1, 1, 1), (9, 9, -1)], [(1, 9, -1), (2, 1, 2), (4, 9, -1)], [(4, 5, 4), (9, 5, 9)]
    project.deliver(COLUMNS, first)
    project.dbt("run")
    project.deliver(f"{COLUMNS}, added int", [(*event, 0) for event in second])
    project.attempt("run", on_event=Fuse(**stops))
    applied = {"landed": first + second, "lost": first}

    project.deliver(f"{COLUMNS}, added int", [(*event, 0) for event in late])
    unsettled, seen = list(stops), set()
    for n in count(1):
        fuse = Fuse(**dict.fromkeys(unsettled, n))
        project.attempt("run", "--select", *unsettled, on_event=fuse)
        assert set(fuse.blown) == set(unsettled)
        for name in fuse.blown:
            assert project.rows(name, "id, lsn, v") == replayed(applied[name]), fuse.blown
            status = project.log(name)[1][1]
            seen.add((name, status))
            if status in ("done", "failed"):
                unsettled.remove(name)
        if not unsettled:
            break
    assert seen >= {("landed", "mending"), ("landed", "done"), ("lost", "mending"), ("lost", "failed")}
    assert project.rows("lost") == replayed(first), "the new column was not taken back"

    project.dbt("run")
    for name in stops:
        assert project.rows(name, "id, lsn, v") == replayed(applied[name] + late)


def test_builds_and_reloads_are_mended_on_either_side_of_their_commit(project):
    schema = project.engine.schema
    project.model("unbuilt", **CDC)
    project.model("built", **CDC)
    project.model("unswapped", materialized="truncate_insert")
    project.model("swapped", materialized="truncate_insert")
    project.deliver(COLUMNS, [(7, 1, 1)])
    project.dbt("run", "--select", "unswapped", "swapped")

    project.deliver(COLUMNS, [(1, 9, -1), (2, 1, 1)])
    done = "set status = 'done'"
    fuse = Fuse(unbuilt=f"table {schema}.unbuilt ", built=done, unswapped="replace where", swapped=done)
    project.attempt("run", on_event=fuse)
    assert len(fuse.blown) == 4
    assert project.rows("unswapped") == [(7, 1, 1)]

    project.deliver(COLUMNS, [(1, 5, 5), (3, 1, 1)])
    project.dbt("run")
    assert project.rows("unbuilt") == project.rows("unswapped") == project.rows("swapped") == [(1, 5, 5), (3, 1, 1)]
    assert project.rows("built") == [(2, 1, 1), (3, 1, 1)]
    statuses = {name: project.log(name)[-2][1] for name in fuse.blown}
    assert statuses == {"unbuilt": "failed", "built": "done", "unswapped": "failed", "swapped": "done"}


def test_a_mended_entry_has_its_mark_and_a_write_by_hand_is_not_taken_for_the_load(project, engine):
    sql = "select * from SOURCE where {{ idem.window('d') }}"
    for name in ("landed", "lost"):
        project.model(name, sql, materialized="watermark_insert", meta={"watermark": "d"})
    project.deliver("d date", [(day(1),)])
    project.dbt("run")
    project.deliver("d date", [(day(1),), (day(5),)])
    fuse = Fuse(landed="set status = 'done'", lost=f"merge into {engine.schema}.lost ")
    project.attempt("run", on_event=fuse)
    engine.spark(
        f"merge into {engine.schema}.lost using (select date '{day(0)}' as d) on false when not matched then insert *"
    )
    project.dbt("run")
    assert project.log("landed", "status, table_mark")[1] == ("done", "2026-01-05")
    assert project.log("lost", "status")[1] == ("failed",)
    assert project.rows("lost") == [(day(0),), (day(1),), (day(5),)]
