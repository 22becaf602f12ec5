"""What idem must say aloud, and where it must keep quiet."""

from scenarios.patterns import ALL, READ, WINDOWED, model, span
from support.scenario import Model, Run, Scenario

ROWS = span(1, 5)
IN_WINDOW = "select * from SOURCE where {{ idem.window('d') }}"
FROM_PARENT = "select * from {{ ref('<>_parent') }}"


def idle(name, setting, each, **others):
    """An id watermark shows what it is only once it is stored, so the first build need not warn."""
    steps = [Run(ROWS, read=READ, may_warn=setting), Run(span(1, 6), read=READ, warns=setting)]
    return Scenario(f"h54_{name}", each, steps, others=others)


SCENARIOS = [
    idle("lookback_days_on_an_id", "lookback_days", model("watermark_insert", watermark="id", lookback_days=3)),
    idle("a_grain_on_an_id", "window_grain", model("watermark_insert", watermark="id", window_grain="month")),
    idle("lookback_days_with_no_watermark", "lookback_days", model("merge_upsert", lookback_days=3)),
    idle("lookback_days_on_a_snapshot", "lookback_days", model("hard_delete_sync", lookback_days=3)),
    idle("a_grain_with_no_window", "window_grain", model("replace", window_grain="month")),
    idle("a_window_with_no_watermark", "idem.window", model("merge_upsert", sql=IN_WINDOW)),
    idle("a_window_on_a_reload", "idem.window", model("truncate_insert", sql=IN_WINDOW)),
    idle("a_guard_where_nothing_is_deleted", "max_delete_ratio", model("watermark_insert", max_delete_ratio=0.1)),
    idle("on_tie_with_no_events", "on_tie", model("merge_upsert", on_tie="keep")),
    idle("a_flags_name_with_no_flag", "is_deleted_column", model("hard_delete_sync", is_deleted_column="gone")),
    idle(
        "follows_with_no_window",
        "follows",
        model("hard_delete_sync", sql=FROM_PARENT, follows="<>_parent"),
        parent=model("merge_upsert"),
    ),
    *(
        Scenario(
            f"a_correct_model_draws_no_warning_{name}",
            each,
            [Run(rows, read=READ) for rows in (ROWS, span(1, 6), span(1, 30))],
        )
        for name, each in ({pattern: model(pattern) for pattern in ALL} | WINDOWED).items()
        if name not in ("lookback", "watermark")
    ),
    Scenario(
        "h58_a_users_own_meta_keys",
        model(
            "lookback_delete_insert",
            event_type="click",
            cluster_id=7,
            version_id=2,
            partition_id=1,
            unique_keys_checked=True,
            watermarked=False,
            follower="sales",
        ),
        [Run(ROWS)],
    ),
    Scenario(
        "h58_a_name_like_idems_is_claimed",
        model("lookback_delete_insert", lookback_day="Monday"),
        [Run(ROWS, refused="lookback_day.*idem_own_names"), Run(ROWS, change={"idem_own_names": ["lookback_day"]})],
    ),
    *(
        Scenario(
            f"h64_the_last_day_of_time_{name}",
            each,
            [
                Run(rows, read=READ, vars={"idem_now": "9999-12-31"}, or_refused="idem_now")
                for rows in (ROWS, span(1, 6))
            ],
        )
        for name, each in (WINDOWED | {"soft_delete": model("soft_delete_sync")}).items()
    ),
]


def events(**settings):
    return Model(
        "cdc_apply", "id int, lsn int, op text", unique_key="id", version_by="lsn", delete_when="op = 'd'", **settings
    )


CREATED = [(1, 1, "c"), (2, 1, "c")]
OVERWRITTEN = [(1, 5, "d"), (1, 5, "c")]
NOTHING = (None, None, None)

SCENARIOS += [
    Scenario("h55_on_tie_delete", events(on_tie="delete"), [Run(CREATED), Run(OVERWRITTEN, CREATED[1:])]),
    Scenario(
        "h55_on_tie_keep",
        events(on_tie="keep"),
        [
            Run([*CREATED, (3, 1, "d"), (3, 1, "c")], [*CREATED, (3, 1, "c")]),
            Run([*OVERWRITTEN, (2, 5, "d"), (3, 1, "d")], [(1, 5, "c"), (3, 1, "c")]),
            Run([(2, 5, "c"), (1, 5, "d")], [(1, 5, "c"), (2, 5, "c"), (3, 1, "c")]),
        ],
    ),
    Scenario(
        "h55_on_tie_keep_with_a_flag",
        events(on_tie="keep", soft_delete=True),
        [
            Run([*OVERWRITTEN, (2, 5, "d")], [(1, 5, "c", False), (2, 5, "d", True)]),
            Run([(2, 5, "c"), (1, 5, "d")], [(1, 5, "c", False), (2, 5, "c", False)]),
        ],
    ),
    Scenario("h55_an_unknown_tie_rule", events(on_tie="newest"), [Run(CREATED, refused="on_tie.*keep")]),
    *(
        Scenario(
            f"h56_an_event_of_nulls_is_skipped_{name}",
            events(**settings),
            [
                Run([*CREATED, NOTHING], CREATED, read="id, lsn, op", says="(ignored|skipped) 1"),
                Run([NOTHING, (3, 2, "c")], [*CREATED, (3, 2, "c")], read="id, lsn, op", says="(ignored|skipped) 1"),
            ],
        )
        for name, settings in {"hard": {}, "soft": {"soft_delete": True}, "watermark": {"watermark": "lsn"}}.items()
    ),
    Scenario(
        "h56_a_delete_with_no_key",
        events(),
        [
            Run([*CREATED, (None, 2, "d")], refused="NULL for its whole unique_key.*coalesce"),
            Run([*CREATED, (None, 1, "c")]),
            Run([(None, 3, "d")], CREATED),
        ],
    ),
    Scenario(
        "h56_a_key_that_is_partly_null_is_correct",
        events().changed(columns="id int, part int, lsn int, op text", unique_key=["id", "part"]),
        [Run([(1, None, 1, "c"), (2, None, 1, "c")]), Run([(1, None, 2, "d")], [(2, None, 1, "c")])],
    ),
]
