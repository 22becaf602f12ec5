"""Runs for one part of a table: with a scope it holds everywhere, and without one they are refused."""

from scenarios.patterns import INCREMENTAL, WINDOWED, model
from support.literals import day
from support.scenario import ALLOW_DELETES, FULL_REFRESH, Model, Run, Scenario, Sql

TENANTS, READ = "id int, d date, v int, tenant text", "id, d, v, tenant"
A, B = [(1, day(1), 1, "a"), (2, day(20), 1, "a")], [(3, day(2), 1, "b"), (4, day(3), 1, "b")]
AS_A, AS_B = {"tenant": "a"}, {"tenant": "b"}
FOR_A, FOR_B, FOR_BOTH = ({"scope": {"tenant": values}} for values in ("a", "b", ["a", "b"]))
BY_VAR = 'tenant = \'{{ var("tenant", "a") }}\''
MODELS = {pattern: model(pattern, TENANTS) for pattern in INCREMENTAL} | {
    "watermarked_upsert": model("merge_upsert", TENANTS, watermark="d"),
    "history": Model("scd2_history", TENANTS, unique_key="id"),
    "truncated_feed": model("cdc_apply", TENANTS, truncate_when="v < 0"),
    "self_filtered_upsert": model("merge_upsert", TENANTS).changed(
        sql="select * from SOURCE {% if idem.is_incremental() %} where d >= (select max(d) from {{ this }}) {% endif %}"
    ),
}
READ_ALL_AND_REMOVE_NONE = ["merge_upsert", "cdc_apply"]
LOOKBACK = MODELS["lookback_delete_insert"]


def narrowed(each, condition=BY_VAR):
    return each.changed(sql=f"select * from ({each.text()}) as tenants where {condition}")


SCENARIOS = [
    Scenario(
        f"h73_a_var_picks_another_tenant_{name}",
        narrowed(each),
        [
            Run(A + B, A, read=READ, vars=AS_A),
            Run(A + B, vars=AS_B, refused="the var tenant narrows.*meta.scope"),
            Run(A + B, A + B, read=READ, vars=AS_B, change=FOR_B),
        ],
    )
    for name, each in MODELS.items()
    if name not in READ_ALL_AND_REMOVE_NONE
]

SCENARIOS += [
    Scenario(
        f"h73_a_var_picks_another_batch_{name}",
        narrowed(MODELS[name]),
        [Run(A + B, A, read=READ, vars=AS_A), Run(A + B, read=READ, vars=AS_B)],
    )
    for name in READ_ALL_AND_REMOVE_NONE
]

SCENARIOS += [
    Scenario(
        f"h73_a_var_picks_another_tenant_by_{name}",
        narrowed(LOOKBACK, condition),
        [Run(A + B, A, vars=AS_A), Run(A + B, vars=AS_B, refused="meta.scope")],
    )
    for name, condition in {
        "a_variable": "{% set wanted = var('tenant', 'a') %} lower(tenant) in (lower('{{ wanted }}'))",
        "a_pattern": '\'{{ var("tenant", "a") }}\' = tenant',
    }.items()
]

SCENARIOS += [
    Scenario(
        f"h73_a_var_picks_another_range_{name}",
        narrowed(MODELS["hard_delete_sync"], condition.replace("FIRST", "{{ var('first_id', 1) }}")),
        [Run(A + B, A), Run(A + B, vars={"first_id": 3}, refused="the var first_id narrows")],
    )
    for name, condition in {
        "between": "id between FIRST and FIRST + 1",
        "bounds": "id >= FIRST and id < FIRST + 2",
    }.items()
]

SCENARIOS += [
    Scenario(
        "h73_a_var_picks_another_tenant_in_a_view",
        LOOKBACK.changed(sql="select * from {{ ref('<>_staged') }} where {{ idem.window('d') }}"),
        [Run(A + B, A, vars=AS_A), Run(A + B, vars=AS_B, refused="meta.scope")],
        others={"staged": Model("view", sql=f"select * from SOURCE where {BY_VAR}")},
    ),
    Scenario(
        "h73_a_var_that_labels_rows_or_moves_a_bound_draws_nothing",
        LOOKBACK.changed(
            sql='select id, d, case when tenant = \'{{ var("tenant", "a") }}\' then 1 else 0 end as v, '
            '\'{{ var("tenant", "a") }}\' as tenant from SOURCE '
            "where {{ idem.window('d') }} and tenant >= '{{ var(\"tenant\", \"a\") }}' or id > 0"
        ),
        [Run(A, vars=AS_A), Run(A, [A[0], (2, day(20), 0, "b")], vars=AS_B)],
    ),
    Scenario(
        "h73_a_run_for_all_tenants_reads_everything",
        narrowed(LOOKBACK, "{% if var('tenant', none) %}" + BY_VAR + "{% else %} true {% endif %}"),
        [Run(A + B, A, vars=AS_A), Run(A + B), Run(A + B, vars=AS_B, refused="meta.scope")],
    ),
    Scenario(
        "h73_a_var_picks_the_rows_of_no_tenant",
        narrowed(
            MODELS["soft_delete_sync"],
            "{% if var('tenant', []) == [none] %} tenant is null {% else %} true {% endif %}",
        ),
        [Run(A, read=READ), Run(A, vars={"tenant": [None]}, refused="meta.scope")],
    ),
    Scenario(
        "h73_a_table_changes_tenant_for_good",
        narrowed(MODELS["hard_delete_sync"]),
        [
            Run(A + B, A, vars=AS_A),
            Run(A + B, vars=AS_B | ALLOW_DELETES, refused="meta.scope"),
            Run(A + B, B, vars=AS_B, flags=FULL_REFRESH),
            Run(A + B, B, vars=AS_B),
        ],
    ),
    Scenario(
        "h73_a_var_is_said_to_pick_no_part",
        narrowed(MODELS["merge_upsert"]).changed(idem_own_names=["tenant"]),
        [Run(A + B, A, vars=AS_A), Run(A + B, vars=AS_B)],
    ),
]

MORE_A, MORE_B = [*A, (5, day(40), 1, "a")], [*B, (6, day(25), 1, "b")]

SCENARIOS += [
    Scenario(
        f"h74_a_scopes_list_gains_a_value_{name}",
        each.changed(columns=TENANTS, **FOR_A),
        [
            Run(A),
            Run(A + B, change=FOR_BOTH),
            # One of the list's values runs ahead alone, which must not move the list's mark.
            Run(MORE_A, MORE_A + B, change=FOR_A),
            Run(MORE_A + MORE_B, change=FOR_BOTH),
        ],
    )
    for name, each in WINDOWED.items()
]

SCENARIOS.append(
    Scenario(
        "h74_a_scoped_parents_rows_are_counted",
        MODELS["hard_delete_sync"].changed(**FOR_A),
        [
            Run(A, others={"totals": [("a", 2)]}),
            Run(B, A + B, change=FOR_B, others={"totals": [("a", 2), ("b", 2)]}),
            Sql("delete from {this} where id = 1"),
            Run(B, A[1:] + B, others={"totals": [("a", 1), ("b", 2)]}),
        ],
        others={
            "totals": Model(
                "recompute_changed", sql="select tenant, count(*) as n from {{ ref('<>') }} group by tenant"
            )
        },
    )
)


def feed(pattern="cdc_apply", **settings):
    usual = {"unique_key": "id", "version_by": "n", "delete_when": "op = 'd'"} | FOR_A
    return Model(pattern, "id int, n int, op text, v int, tenant text", **(usual | settings))


FEEDS = {"plain": feed(), "kept": feed(keep_if_null=["v"]), "truncating": feed(truncate_when="op = 't'")}
SNAPSHOT = [(1, 0, "r", 1, "a"), (2, 0, "r", 1, "a")]
GONE_IN_A, GONE_IN_B = (1, 9, "d", None, "a"), (7, 9, "d", None, "b")
OWN_IN_B = (1, 1, "c", 5, "b")

for name, each in FEEDS.items():
    SCENARIOS += [
        Scenario(
            f"h75_a_scoped_refresh_forgets_its_own_deletes_{name}",
            each,
            [
                Run([GONE_IN_B], [], change=FOR_B),
                Run([*SNAPSHOT, GONE_IN_A], SNAPSHOT[1:], change=FOR_A),
                Run(SNAPSHOT, flags=FULL_REFRESH),
                Run(SNAPSHOT),
                Run([(7, 1, "c", 1, "b")], SNAPSHOT, change=FOR_B),
            ],
        ),
        Scenario(
            f"h76_one_tenants_delete_spares_anothers_key_{name}",
            each,
            [
                Run([*SNAPSHOT, GONE_IN_A], SNAPSHOT[1:]),
                Run([OWN_IN_B], [SNAPSHOT[1], OWN_IN_B], change=FOR_B),
                Run([(1, 2, "d", None, "b")], SNAPSHOT[1:]),
                Run(SNAPSHOT, SNAPSHOT[1:], change=FOR_A),
                Run([*SNAPSHOT, (3, 1, "c", 1, "b")], [SNAPSHOT[1], (3, 1, "c", 1, "b")], change={"scope": None}),
            ],
        ),
    ]

TRUNCATE = (None, 9, "t", None, "a")
SCENARIOS += [
    Scenario(
        "h75_a_scoped_refresh_forgets_its_own_truncate",
        FEEDS["truncating"],
        [Run([*SNAPSHOT, TRUNCATE], []), Run(SNAPSHOT, flags=FULL_REFRESH), Run(SNAPSHOT)],
    ),
    Scenario(
        "h75_a_scoped_refresh_forgets_deletes_from_before_the_scope",
        feed(scope=None),
        [
            Run([*SNAPSHOT, GONE_IN_A, GONE_IN_B], SNAPSHOT[1:]),
            Run(SNAPSHOT, SNAPSHOT[1:], change=FOR_A),
            Run(SNAPSHOT, flags=FULL_REFRESH),
            Run([(7, 1, "c", 1, "b")], SNAPSHOT, change=FOR_B),
        ],
    ),
    Scenario(
        "h76_one_tenants_truncate_spares_the_others",
        FEEDS["truncating"].changed(**FOR_BOTH),
        [
            Run([SNAPSHOT[1], OWN_IN_B]),
            Run([TRUNCATE, (None, 0, "t", None, "b")], [OWN_IN_B]),
            Run([SNAPSHOT[1]], [OWN_IN_B], change=FOR_A),
            Run([SNAPSHOT[1], (3, 1, "c", 1, "b")], [OWN_IN_B, (3, 1, "c", 1, "b")], change={"scope": None}),
        ],
    ),
    Scenario(
        "h75_a_truncate_from_before_the_scope_holds_for_all",
        FEEDS["truncating"].changed(scope=None),
        [
            Run([*SNAPSHOT, TRUNCATE], []),
            Run([OWN_IN_B], [], change=FOR_B),
            Run([*SNAPSHOT, TRUNCATE], [], change=FOR_A, flags=FULL_REFRESH),
            Run(SNAPSHOT, refused="truncate from before.*no meta.scope", flags=FULL_REFRESH),
        ],
    ),
    Scenario(
        "h76_one_tenants_delete_ends_no_span_of_another",
        feed("scd2_history"),
        [Run([GONE_IN_A], []), Run([OWN_IN_B], [(*OWN_IN_B, 1, None)], change=FOR_B)],
    ),
    Scenario(
        "a_lost_side_table_is_refused",
        feed(scope=None),
        [
            Run([*SNAPSHOT, GONE_IN_A], SNAPSHOT[1:]),
            Sql("drop table {tombstones}"),
            Run(SNAPSHOT, refused="side table.*tombstones.*is gone"),
            Run(SNAPSHOT, vars=ALLOW_DELETES),
        ],
    ),
]

SCENARIOS.append(
    Scenario(
        "a_scoped_refresh_that_other_scopes_block_names_the_way_out",
        model("merge_upsert", "id int, d date, v text, tenant text"),
        [
            Run([(1, day(1), "x", "a")], change=FOR_A),
            Run(B, refused="--full-refresh.*no meta.scope", flags=FULL_REFRESH, change=FOR_B | {"columns": TENANTS}),
            Run(A + B, flags=FULL_REFRESH, change={"scope": None}),
        ],
    )
)

SCENARIOS.append(
    Scenario(
        "h73_a_var_that_the_model_does_not_read_draws_nothing",
        narrowed(LOOKBACK, "tenant in ('a', 'b')"),
        [Run(A + B, vars=AS_A), Run(A + B, vars=AS_B), Run(A + B, vars={"tenant": [None]})],
    )
)

SCENARIOS.append(
    Scenario(
        "a_truncate_is_no_key_that_another_scope_holds",
        MODELS["truncated_feed"],
        [
            Run([(None, day(1), 1, "a")], change=FOR_A),
            Run([(None, day(2), -1, "b"), B[1]], [(None, day(1), 1, "a"), B[1]], change=FOR_B),
        ],
    )
)

SCENARIOS.append(
    Scenario(
        "h76_a_truncate_of_no_tenant_does_not_stand_in_for_a_tenants_own",
        FEEDS["truncating"],
        [
            Run(SNAPSHOT),
            Run([(None, 5, "t", None, None)], SNAPSHOT, change={"scope": {"tenant": [None]}}),
            Run([(None, 5, "t", None, "a")], [], change=FOR_A),
        ],
    )
)
