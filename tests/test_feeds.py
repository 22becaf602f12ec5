"""The recipes of docs/feeds.md, on generated events in each feed's documented format."""

import base64
import hashlib
import json
import uuid

import pytest
import yaml

from support.literals import at, rows_as_sql
from support.recipes import recipes_in

RECIPES = recipes_in("feeds.md")
UNCHANGED = "__debezium_unavailable_value"
IN_BASE64 = base64.b64encode(UNCHANGED.encode()).decode()
# What Debezium's UnchangedToastedPlaceholder gives for bytea, text[], bytea[], int[], uuid[] and hstore.
OTHER_PLACEHOLDERS = [
    IN_BASE64,
    [UNCHANGED],
    [IN_BASE64],
    list(UNCHANGED.encode()),
    [str(uuid.UUID(bytes=hashlib.md5(UNCHANGED.encode()).digest(), version=3))],
    {UNCHANGED: UNCHANGED},
    json.dumps({UNCHANGED: UNCHANGED}),
]
MILLISECONDS, DAY = 1_767_225_600_000, 86_400_000


def debezium(day, op, lsn, key=None, name=None, notes=None, scores=None):
    after = {"id": key, "name": name, "notes": notes, "scores": scores} if op in "rcu" else None
    before = {"id": key} if op == "d" else None
    return json.dumps({"before": before, "after": after, "source": {"lsn": lsn}, "op": op, "ts_ms": day}), at(day)


def dms(day, op, counter, key, name, old_key=None):
    change_seq = f"2026010112000000{counter:019}" if counter else ""
    return op, key, old_key, name, change_seq, at(day), at(day, 1)


# For each feed: what is read of its model, its columns, then for each load the events that land and the rows that
# must result, or a part of the message with which the load must fail.
FEEDS = {
    "debezium": (
        "id, name, notes ->> '$', scores ->> '$'",
        "value text, landed_at datetime",
        (
            [
                debezium(1, "r", 50, 1, "Ada", "long", [1, 2]),
                debezium(1, "r", 50, 2, "Bo", "longer"),
                debezium(1, "r", 50, 3, "Cy", "longest"),
                debezium(2, "u", 45, 1, "Ada L", UNCHANGED, [95]),
                *(debezium(2, "u", 51 + n, 1, "Ada L", UNCHANGED, each) for n, each in enumerate(OTHER_PLACEHOLDERS)),
                debezium(2, "u", 60, 3, "Cy", None),
                debezium(2, "d", 70, 2),
                (None, at(2)),
            ],
            [(1, "Ada L", "long", "[95]"), (3, "Cy", None, None)],
        ),
        (
            [
                debezium(3, "u", 60, 3, "Cy", None),
                debezium(3, "t", 90),
                debezium(3, "c", 95, 3, "Cy", ""),
                debezium(3, "u", 99, 3, "Cy D", UNCHANGED),
            ],
            [(3, "Cy D", "", None)],
        ),
        ([debezium(4, "c", 80, 4, "Di", "late")], [(3, "Cy D", "", None)]),
        ([debezium(30, "r", 200, 5, "Ed")], "another snapshot"),
    ),
    "dms": (
        "id, name",
        "Op text, id int, BI_id int, name text, change_seq text, transferred_at datetime, landed_at datetime",
        ([dms(2, "U", 10, 1, "Ada M", 1), dms(2, "D", 11, 2, "Bo")], [(1, "Ada M")]),
        (
            [(*dms(1, "I", None, key, name)[:-1], at(3)) for key, name in enumerate(["Ada", "Bo", "Cy"], 1)],
            [(1, "Ada M"), (3, "Cy")],
        ),
        ([dms(4, "U", 9, 1, "Ada L", 1), dms(4, "U", 12, 4, "Cy", old_key=3)], [(1, "Ada M"), (4, "Cy")]),
        ([dms(30, "I", None, 5, "Ed")], "DMS reloaded"),
    ),
    "airbyte": (
        "id, name, notes ->> '$'",
        "id int, name text, notes text, _ab_cdc_lsn int, _ab_cdc_deleted_at text, _airbyte_generation_id int, "
        "_airbyte_extracted_at datetime",
        (
            [(key, name, "long", 50, None, None, at(1)) for key, name in enumerate(["Ada", "Bo", "Cy"], 1)],
            [(1, "Ada", "long"), (2, "Bo", "long"), (3, "Cy", "long")],
        ),
        (
            [
                (1, "Ada L", UNCHANGED, 45, None, 0, at(2)),
                (2, None, None, 60, "2026-01-02", 0, at(2)),
                (3, "Cy", None, 61, None, 0, at(2)),
            ],
            [(1, "Ada L", "long"), (3, "Cy", None)],
        ),
        ([(3, "Cy D", "new", 90, None, 1, at(3))], [(3, "Cy D", "new")]),
        ([(4, "Di", None, 95, None, 1, at(30))], [(3, "Cy D", "new"), (4, "Di", None)]),
    ),
    "fivetran": (
        "id, name",
        "id int, name text, _fivetran_deleted bool, _fivetran_synced datetime",
        ([(key, "a", None, at(1)) for key in range(4)], [(key, "a") for key in range(4)]),
        ([(0, "a", True, at(1)), (1, "b", False, at(9))], [(1, "b"), (2, "a"), (3, "a")]),
        ([(key, "a", True, at(1)) for key in range(4)], "idem refused"),
        ([(1, "c", False, at(30)), (2, "c", False, at(30)), (3, "a", True, at(1))], [(1, "c"), (2, "c")]),
    ),
    "order_lines": (
        "*",
        "order_id int, sku text, quantity int",
        ([(1, "A", 1), (1, "A", 1)], [(1, "A", 1), (1, "A", 1)]),
        ([(1, "B", 2)], [(1, "A", 1), (1, "A", 1), (1, "B", 2)]),
        ([], [(1, "A", 1), (1, "A", 1), (1, "B", 2)]),
        ([], [(1, "A", 1), (1, "A", 1), (1, "B", 2)]),
    ),
}
# Keys 1 to 3 come from MySQL, and keys 7 and 8 from Postgres.
DATASTREAM = (
    "id, name",
    "id int, name text, change_type text, source_timestamp int, sort_keys text",
    (
        [
            (1, "Ada", "INSERT", MILLISECONDS + 99, "0,,0"),
            (2, "Bo", "INSERT", MILLISECONDS + 99, "0,,0"),
            (7, "Gus", "INSERT", MILLISECONDS, "0,9/FF"),
            (8, "Hal", "INSERT", MILLISECONDS, "0,"),
            (1, "Ada M", "UPDATE-INSERT", MILLISECONDS + 1, "0,mysql-bin.1000000,4"),
            (2, "Bo", "UPDATE-DELETE", MILLISECONDS + 9, "0,mysql-bin.999999,900"),
            (3, "Bo", "UPDATE-INSERT", MILLISECONDS + 9, "0,mysql-bin.999999,900"),
        ],
        [(1, "Ada M"), (3, "Bo"), (7, "Gus"), (8, "Hal")],
    ),
    (
        [
            (1, "Ada L", "UPDATE-INSERT", MILLISECONDS + 9, "0,mysql-bin.999999,800"),
            (3, None, "DELETE", MILLISECONDS + 9, "0,mysql-bin.999999,1000"),
            (7, "Gus H", "UPDATE-INSERT", MILLISECONDS, "0,9/1A0"),
            (8, "Hal I", "UPDATE-INSERT", MILLISECONDS, "0,10/0"),
            (8, "Hal J", "UPDATE-INSERT", MILLISECONDS, "0,F/FFFF"),
        ],
        [(1, "Ada M"), (7, "Gus H"), (8, "Hal I")],
    ),
    ([(1, "Ada N", "UPDATE-INSERT", MILLISECONDS + 2 * DAY, "0,mysql-bin.000001,4")], "begun a new log"),
    ([(8, "Hal K", "INSERT", MILLISECONDS + 2 * DAY, "0,")], "backfilled again"),
)
EXPIRE_SNAPSHOTS = "call ducklake_expire_snapshots('lake', versions => {})"


def model_of(feed):
    return feed if feed in RECIPES else f"{feed}_accounts"


def add_recipes(project, tables, models):
    source = {"name": "raw", "schema": project.engine.schema, "tables": [{"name": name} for name in tables]}
    project.write({"models/sources.yml": yaml.safe_dump({"sources": [source]})})
    project.write({f"models/{name}.sql": RECIPES[name] for name in models})


def land(engine, feed, columns, events):
    fields = "change_type as change_type, source_timestamp as source_timestamp, split(sort_keys, ',') as sort_keys"
    selected = f"id, name, struct({fields}) as datastream_metadata" if feed == "datastream" else "*"
    rows = {event[0]: event for event in events}.values() if feed == "fivetran" else events
    engine.query(
        f"create or replace table {engine.relation(feed)} as "
        f"select {selected} from {rows_as_sql(columns, list(rows), engine.name)}"
    )


def play(project, feeds):
    add_recipes(project, feeds, map(model_of, feeds))
    for number in range(max(map(len, feeds.values())) - 2):
        with project.engine.session():
            for feed, (_, columns, *loads) in feeds.items():
                accepted = [event for events, rows in loads[:number] if isinstance(rows, list) for event in events]
                land(project.engine, feed, columns, accepted + loads[number][0])
        run = project.attempt("run")
        assert not run.warnings()
        with project.engine.session():
            for feed, (read, _, *loads) in feeds.items():
                result, expected = run.results[model_of(feed)], loads[number][1]
                assert (result.status == "error") == isinstance(expected, str), result.message
                if isinstance(expected, str):
                    assert expected in result.message
                    expected = [rows for _, rows in loads[:number] if isinstance(rows, list)][-1]
                assert project.rows(model_of(feed), read) == expected, f"{feed}, load {number + 1}"


def test_no_recipe_goes_untested():
    """tests/delta/test_change_feed.py has Delta's."""
    assert set(RECIPES) == set(map(model_of, [*FEEDS, "datastream", "ducklake", "delta"]))


@pytest.mark.engines("duckdb")
def test_the_recipes_for_loaders(project):
    play(project, FEEDS)


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_a_change_of_key_that_loses_a_large_value_fails(project):
    events = [debezium(1, "r", 1, 1, "Ada", "long")], [debezium(2, "d", 5, 1), debezium(2, "c", 5, 2, "Ada", UNCHANGED)]
    loads = zip(events, [[(1, "Ada", "long", None)], "did not send its notes"], strict=True)
    play(project, {"debezium": (*FEEDS["debezium"][:2], *loads)})


@pytest.mark.slow
@pytest.mark.engines("bigquery")
def test_the_datastream_recipe(project):
    play(project, {"datastream": DATASTREAM})


@pytest.mark.slow
@pytest.mark.engines("lake")
def test_the_ducklake_recipe_outlives_its_snapshots_and_fails_if_it_missed_one(project, engine):
    def snapshots():
        return [id for (id,) in engine.query("select snapshot_id from lake.snapshots() order by 1")]

    def load_and_check(*arguments):
        assert not project.dbt("run", *arguments).warnings()
        assert project.rows("ducklake_accounts", "id, name") == project.rows("accounts")

    def write(sql):
        engine.query(sql.format(engine.relation("accounts")))

    add_recipes(project, ["accounts"], ["ducklake_accounts"])
    write("create table {0} (id int, name text); insert into {0} values (1, 'Ada'), (2, 'Bo'), (9, 'Ivy')")
    engine.query(EXPIRE_SNAPSHOTS.format(snapshots()[:-1]))
    load_and_check()
    write("begin; delete from {0} where id < 9; insert into {0} values (1, 'Ada L'), (3, 'Cy'); commit")
    write("update {0} set id = 5 where id = 1; delete from {0} where id = 9")
    load_and_check()
    assert project.rows("accounts") == [(3, "Cy"), (5, "Ada L")]

    # A run that finds no event has still read those snapshots, so they may expire.
    read = snapshots()
    load_and_check()
    write("insert into {} values (6, 'Flo')")
    engine.query(EXPIRE_SNAPSHOTS.format(read))
    load_and_check()

    write("delete from {0} where id = 3; insert into {0} values (7, 'Gus')")
    engine.query(EXPIRE_SNAPSHOTS.format(snapshots()[-2:-1]))
    assert "Unread snapshots have expired" in project.attempt("run").output()
    load_and_check("--full-refresh")
