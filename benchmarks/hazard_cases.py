"""Awkward inputs, each with the built-in model that people commonly write for it and the idem model."""

from dataclasses import dataclass

from benchmarks.scratch import config

ALL_ROWS = "select * from SOURCE"
IN_WINDOW = ALL_ROWS + " where {{ idem.window('d') }}"


@dataclass(frozen=True)
class Hazard:
    number: int
    title: str
    built_in: str
    idem: str
    deliveries: list[str]  # rows of (id, day of January, v), as VALUES
    observe: str  # SQL that sums the table up
    right: str
    last_flag: str | None = None
    gold: tuple[str, str] | None = None  # built-in and idem models downstream, which are observed instead


def incremental(strategy: str, key: object = None, condition: str = "true", **settings: object) -> str:
    window = f" {{% if is_incremental() %}} where {condition} {{% endif %}}"
    return (
        config(materialized="incremental", incremental_strategy=strategy, unique_key=key, **settings)
        + ALL_ROWS
        + window
    )


def upsert(key: object = "id", **meta: object) -> str:
    return config(materialized="merge_upsert", unique_key=key, event_time="d", meta=meta) + ALL_ROWS


def days(*numbers: int) -> str:
    return ", ".join(f"({number}, {number}, 1)" for number in numbers)


LAST_DAYS = "d >= (select max(d) - 3 from {{ this }})"
PAST_THE_MARK = incremental("append", condition="d > (select max(d) from {{ this }})")
BY_DAY = incremental("delete+insert", "d", LAST_DAYS)
MERGE = incremental("merge", "id")
LOOKBACK = config(materialized="lookback_delete_insert", event_time="d") + IN_WINDOW
WATERMARK = config(materialized="watermark_insert", meta={"watermark": "d"}) + IN_WINDOW
TABLE, REPLACE = config(materialized="table") + ALL_ROWS, config(materialized="replace") + ALL_ROWS
COUNT = "count(*) || if(count(*) = 1, ' row', ' rows')"
VALUES = "coalesce(string_agg(coalesce(v::double::text, 'NULL').replace('.0', ''), ', ' order by id, v), 'no row')"
DAILY = "select d, sum(v) as v from {{ ref('UPSTREAM') }} %s group by d"

HAZARDS = [
    Hazard(
        1,
        "A key comes twice in the first batch, as versions 1 and 2",
        MERGE,
        upsert(version_by="v"),
        ["(1, 1, 1), (1, 1, 2)"],
        VALUES,
        "2",
    ),
    Hazard(
        2,
        "The key (7, NULL) is loaded three times",
        incremental("delete+insert", ["id", "v"]),
        upsert(["id", "v"]),
        ["(7, 1, null)"] * 3,
        COUNT,
        "1 row",
    ),
    Hazard(
        3,
        "Version 5 is stored, and version 4 arrives",
        MERGE,
        upsert(version_by="v"),
        ["(1, 1, 5)", "(1, 1, 4)"],
        VALUES,
        "5",
    ),
    Hazard(
        4, "One of three days is removed at the source", BY_DAY, LOOKBACK, [days(1, 2, 3), days(1, 3)], COUNT, "2 rows"
    ),
    Hazard(
        5,
        "One of two rows moves into the window",
        BY_DAY,
        config(materialized="lookback_delete_insert", event_time="d", unique_key="id") + IN_WINDOW,
        [days(1, 9), "(1, 8, 1), (9, 9, 1)"],
        COUNT,
        "2 rows",
    ),
    Hazard(
        6,
        "No run for ten days, with a window of three before today",
        incremental("delete+insert", "d", "d >= date '2026-01-11' - 3"),
        LOOKBACK,
        [days(1), days(*range(1, 12))],
        COUNT,
        "11 rows",
    ),
    Hazard(
        7,
        "A second row with the newest time arrives a run later",
        PAST_THE_MARK,
        WATERMARK,
        ["(1, 1, 1)", "(1, 1, 1), (2, 1, 1)"],
        COUNT,
        "2 rows",
    ),
    Hazard(
        8,
        "One row is dated 2099, and another row arrives",
        PAST_THE_MARK,
        WATERMARK,
        [days(1, 27000), days(1, 2, 27000)],
        COUNT,
        "3 rows",
    ),
    Hazard(9, "The table is empty, and two rows arrive", PAST_THE_MARK, WATERMARK, ["", days(1, 2)], COUNT, "2 rows"),
    Hazard(
        10, "The source of two rows is empty by accident", TABLE, REPLACE, [days(1, 2), ""], COUNT, "refused; 2 rows"
    ),
    Hazard(11, "An integer column brings 40.75", MERGE, upsert(), ["(1, 1, 40)", "(1, 1, 40.75)"], VALUES, "40.75"),
    Hazard(
        12,
        "A column holding 10.75 brings an integer, with `sync_all_columns`",
        incremental("merge", "id", on_schema_change="sync_all_columns"),
        config(materialized="merge_upsert", unique_key="id", on_schema_change="sync_all_columns") + ALL_ROWS,
        ["(1, 1, 10.75)", "(2, 1, 3)"],
        VALUES,
        "10.75, 3",
    ),
    Hazard(
        16,
        "A delete at version 9, then an update at version 8",
        incremental("merge", "id", post_hook="delete from {{ this }} where v = 9"),
        config(materialized="cdc_apply", unique_key="id", meta={"version_by": "v", "delete_when": "v = 9"}) + ALL_ROWS,
        ["(1, 1, 1)", "(1, 1, 9)", "(1, 1, 8)"],
        VALUES,
        "no row",
    ),
    Hazard(
        18,
        "A value 30 days old is corrected from 1 to 5; the daily total is",
        MERGE,
        upsert(),
        [days(1, 31), "(1, 1, 5)"],
        "first(v order by d)::text",
        "5",
        gold=(
            BY_DAY.split("\n")[0] + DAILY % f"{{% if is_incremental() %}} where {LAST_DAYS} {{% endif %}}",
            config(materialized="lookback_delete_insert", event_time="d", meta={"follows": "UPSTREAM"})
            + DAILY % "where {{ idem.window('d') }}",
        ),
    ),
    Hazard(
        20,
        "A second row arrives, with no time",
        BY_DAY,
        LOOKBACK,
        [days(1), "(1, 1, 1), (2, null, 1)"],
        COUNT,
        "2 rows",
    ),
    Hazard(
        21, "`dbt run --empty` on a table of two rows", TABLE, REPLACE, [days(1, 2)] * 2, COUNT, "2 rows", "--empty"
    ),
]
