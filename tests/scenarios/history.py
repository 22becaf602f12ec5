"""scd2_history. The random histories cover orders of arrival; these cover edits, refusals and messages."""

from scenarios.dbt_features import contract
from scenarios.guard import NUMBERS
from support.literals import at, day, utc
from support.scenario import ALLOW_DELETES, FULL_REFRESH, NOW, Model, Run, Scenario, Sql

LATER = utc(61)
TOMORROW = {"idem_now": str(LATER)}
SPANS = "id, v, valid_from, valid_to"
BY_START = {"field": "valid_from", "data_type": "date"}
AS_OF = """
select days.d, history.v
from (select date '2026-01-02' as d union all select date '2026-01-06') as days
cross join {{ ref('<>') }} as history
where {{ idem.window('days.d') }} and history.valid_from <= days.d and coalesce(days.d < history.valid_to, true)
"""


def snapshots(columns="id int, v int", **settings):
    return Model("scd2_history", columns, **({"unique_key": "id"} | settings))


def versions(columns="id int, n int, v int", **settings):
    return snapshots(columns, **({"version_by": "n", "delete_when": "v < 0"} | settings))


def adopted(rows, **settings):
    """A table that something else built, and the first run of scd2_history on it."""
    change = {"pattern": "scd2_history", "columns": "id int, n int, v int", "version_by": "n"} | settings
    return Model("table", "id int, n int, v int, valid_from int, valid_to int", unique_key="id"), Run(rows), change


OVERLAPPING, OVERLAPS, TO_HISTORY = adopted([(1, 1, 1, 1, 5), (1, 3, 2, 3, None), (2, 1, 1, 1, None)])
SOUND, SOUND_ROWS, _ = adopted([(1, 1, 1, 1, 5), (1, 7, 2, 7, None)])

SCENARIOS = [
    Scenario(
        "a_snapshot_opens_and_closes_versions",
        snapshots("id int, v int, seen int", ignore_columns="seen"),
        [
            Run([(1, 1, 0), (2, 1, 0), (None, 1, 0)], [(key, 1, NOW, None) for key in (1, 2, None)], read=SPANS),
            Run(
                [(1, None, 1), (None, 1, 1), (3, 1, 1)],
                [
                    (1, 1, NOW, LATER),
                    (1, None, LATER, None),
                    (2, 1, NOW, LATER),
                    (None, 1, NOW, None),
                    (3, 1, LATER, None),
                ],
                read=SPANS,
                vars=TOMORROW,
                says="inserted 2, updated 1, deleted 1",
            ),
            Run([(1, 7, 1), (None, 1, 1), (3, 1, 1)], refused="clock.*2026-03-01.*before.*2026-03-02"),
            Run(
                [(1, 7, 1), (None, 1, 1)],
                [(1, 1, NOW, LATER), (1, 7, LATER, None), (2, 1, NOW, LATER), (None, 1, NOW, None)],
                read=SPANS,
                vars=TOMORROW,
            ),
        ],
    ),
    Scenario(
        "a_snapshot_is_guarded",
        snapshots("id int, d date, v int", sql=NUMBERS),
        [
            Run([(0, day(1), 200)], [(200,)], read="count(*)"),
            Run([], refused="result is empty", vars=TOMORROW),
            Run([(0, day(1), 99)], refused="101 of the 200 live rows.*missing: id=1", vars=TOMORROW),
            Run([(0, day(2), 200)], [(400, 200)], read="count(*), count(valid_to)", vars=TOMORROW),
        ],
    ),
    Scenario(
        "only_allow_deletes_discards_a_history",
        snapshots(valid_from_column="since", valid_to_column="until"),
        [
            Run([(1, 1)], [(1, 1, NOW, None)], read="id, v, since, until"),
            Run([(1, 2)], [(1, 1, NOW, LATER), (1, 2, LATER, None)], vars=TOMORROW, flags=FULL_REFRESH),
            Run([(1, 2)], refused="since.*valid_from_column", change={"valid_from_column": None}),
            Run([(1, 2)], refused="since.*valid_from_column", flags=FULL_REFRESH),
            Run([(1, 2)], refused="1 rows closed by until", change={"pattern": "replace", "valid_to_column": None}),
            Run(
                [(1, 2)],
                [(1, 2, NOW, None)],
                change={"pattern": "scd2_history"},
                vars=ALLOW_DELETES,
                flags=FULL_REFRESH,
            ),
        ],
    ),
    Scenario(
        "a_history_takes_schema_changes",
        snapshots(),
        [
            Run([(1, 1), (2, 1)], [(1, 1, NOW, None), (2, 1, NOW, None)]),
            Run([(1,)], refused="no longer returns v", change={"columns": "id int"}, vars=TOMORROW),
            Run(
                [(1, 1.5, "x"), (2, 1, None)],
                [(1, 1, None, LATER), (1, 1.5, "x", None), (2, 1, None, None)],
                read="id, v, w, valid_to",
                change={"columns": "id int, v decimal, w text"},
                vars=TOMORROW,
            ),
        ],
    ),
    Scenario(
        "a_snapshot_cannot_become_versions_unnoticed",
        snapshots("id int, n instant, v int"),
        [
            Run([(1, utc(1), 1)], [(1, 1, NOW, None)], read=SPANS),
            Run([(1, utc(2), 2)], refused="valid_from is not their n", change={"version_by": "n"}),
        ],
    ),
    Scenario(
        "a_plain_table_becomes_the_start_of_a_history",
        snapshots().changed(pattern="hard_delete_sync"),
        [
            Run([(1, 1), (2, 1)]),
            Run([(1, 1)], refused="no column valid_from.*--full-refresh", change={"pattern": "scd2_history"}),
            Run([(1, 1)], [(1, 1, NOW, None)], flags=FULL_REFRESH),
        ],
    ),
    Scenario(
        "late_versions_and_deletes_find_their_place",
        versions(),
        [
            Run([(1, 5, 1), (1, 9, 1), (2, 4, -1)], [(1, 1, 5, 9), (1, 1, 9, None)], read=SPANS),
            Run(
                [(1, 7, 2), (1, 7, 2), (1, 9, 1), (2, 1, 1), (None, None, None)],
                [(1, 1, 5, 7), (1, 2, 7, 9), (1, 1, 9, None), (2, 1, 1, 4)],
                read=SPANS,
                says="inserted 2, updated 1, deleted 0",
            ),
            Run([(1, 7, 3), (1, 7, 4)], refused="duplicate rows that differ.*id=1, n=7"),
            Run([(1, None, 3)], refused="n is NULL.*id=1"),
            Run(
                [(1, 7, 3), (1, 8, -1), (1, 12, -1)],
                [(1, 1, 5, 7), (1, 3, 7, 8), (1, 1, 9, 12), (2, 1, 1, 4)],
                read=SPANS,
            ),
        ],
    ),
    Scenario(
        "on_tie_settles_a_delete_that_ties_with_a_version",
        versions(),
        [
            Run([(1, 1, 1), (1, 5, 2)], [(1, 1, 1, 5), (1, 2, 5, None)], read=SPANS),
            Run([(1, 5, -1)], refused="on_tie"),
            Run([(1, 5, -1)], [(1, 1, 1, 5)], read=SPANS, change={"on_tie": "delete"}),
            Run([(1, 5, 2)], [(1, 1, 1, 5)], read=SPANS),
            Run([(1, 5, 2)], [(1, 1, 1, 5), (1, 2, 5, None)], read=SPANS, change={"on_tie": "keep"}),
        ],
    ),
    Scenario(
        "spans_widen_with_their_version",
        versions(),
        [
            Run([(1, 1, 1), (2, 3, -1)], [(1, 1, 1, None)], read=SPANS),
            Run(
                [(1, 1.5, 2), (2, 2.5, 1)],
                [(1, 1, 1, 1.5), (1, 2, 1.5, None), (2, 1, 2.5, 3)],
                read=SPANS,
                change={"columns": "id int, n decimal, v int"},
            ),
        ],
    ),
    Scenario(
        "a_version_may_be_named_valid_from",
        versions("id int, valid_from datetime, v int", version_by="valid_from", delete_when=None),
        [
            Run([(1, at(5), 2)], [(1, at(5), 2, None)]),
            Run([(1, at(1), 1)], [(1, at(1), 1, at(5)), (1, at(5), 2, None)]),
            Run([(1, at(1), 1)], refused="valid_to", change={"columns": "id int, valid_from datetime, valid_to int"}),
        ],
    ),
    Scenario(
        "a_narrowed_key_cannot_overlap_spans",
        versions("id int, part int, n int, v int", unique_key=["id", "part"], delete_when=None),
        [
            Run([(1, 1, 1, 1), (1, 2, 2, 1)], [(1, 1, 1, None), (1, 1, 2, None)], read=SPANS),
            Run([(1, 1, 3, 1)], refused="spans.*overlap.*id=1", change={"unique_key": "id"}),
            Run([(1, 1, 3, 1)], refused="spans.*overlap.*id=1", flags=FULL_REFRESH),
        ],
    ),
    Scenario(
        "overlapping_spans_are_not_adopted",
        OVERLAPPING,
        [
            OVERLAPS,
            Run([(2, 4, 2)], refused="spans.*overlap.*id=1", change=TO_HISTORY),
            Sql("update {this} set valid_to = 3 where valid_to = 5"),
            Run([(2, 4, 2)], [(1, 1, 1, 3), (1, 2, 3, None), (2, 1, 1, 4), (2, 2, 4, None)], read=SPANS),
        ],
    ),
    Scenario(
        "an_adopted_gap_stays_a_gap",
        SOUND,
        [
            SOUND_ROWS,
            Run([(1, 2, 3)], [(1, 1, 1, 2), (1, 3, 2, 5), (1, 2, 7, None)], read=SPANS, change=TO_HISTORY),
        ],
    ),
    Scenario(
        "a_history_keeps_its_contract",
        versions(
            "id int, d date, v int",
            version_by="d",
            delete_when="id < 0",
            partition_by=BY_START,
            cluster_by=["id", "valid_to"],
            properties=contract(
                key=["id", "valid_from"], not_null=["v"], added={"valid_from": "date", "valid_to": "date"}
            ),
        ),
        [
            Run([(1, day(1), 1), (1, day(9), 3)], [(1, 1, day(1), day(9)), (1, 3, day(9), None)], read=SPANS),
            Run([(1, day(5), None)], refused="not_null"),
            Run([(1, day(5), 2)], [(1, 1, day(1), day(5)), (1, 2, day(5), day(9)), (1, 3, day(9), None)], read=SPANS),
        ],
    ),
    Scenario(
        "a_follower_takes_in_the_days_from_a_changed_span_on",
        versions("id int, n date, v int"),
        [
            Run([(1, day(1), 1)], [(1,)], read="count(*)", others={"daily": [(day(2), 1), (day(6), 1)]}),
            Run(
                [(1, day(4), 2)],
                [(2,)],
                read="count(*)",
                others={"daily": [(day(2), 1), (day(6), 2)]},
                windows={"daily": "from 2026-01-01"},
            ),
            Run([(1, day(2), -1)], [(2,)], read="count(*)", others={"daily": [(day(6), 2)]}),
        ],
        others={
            "daily": Model(
                "lookback_delete_insert",
                sql=AS_OF,
                event_time="d",
                lookback_days=0,
                follows=[{"model": "<>", "by": {"valid_from": "d"}}],
            )
        },
    ),
    Scenario(
        "a_history_is_told_what_it_cannot_do",
        snapshots(),
        [
            Run([(1, 1)], refused="delete_when.*version_by", change={"delete_when": "v < 0"}),
            Run([(1, 1)], refused="watermark.*version_by", change={"delete_when": None, "watermark": "v"}),
            Run([(1, 1)], refused="version_by.*one column", change={"watermark": None, "version_by": ["v", "id"]}),
            Run([(1, 1)], refused="must differ", change={"version_by": None, "valid_to_column": "valid_from"}),
        ],
        engines=("duckdb",),
    ),
]
