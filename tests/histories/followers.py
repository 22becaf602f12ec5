"""Models that may follow the model of a random history."""

from histories.setups import HISTORY, LOOKBACK
from support.literals import day
from support.scenario import Model

PARENT = "{{ ref('<>') }}"
COPY = "{{ ref('<>_copy') }}"  # a parent that keeps no log
# Parents that `dbt run` does not write: how a model names each, and the file that declares it.
OUTSIDE = {
    "source": (
        "{{ source('<>', '<>_outside') }}",
        "models/<>_outside.yml",
        "sources: [{name: <>, schema: '{{ target.schema }}', tables: [{name: <>_outside}]}]",
    ),
    "seed": ("{{ ref('<>_outside') }}", "seeds/<>_outside.csv", "id,a\n"),
    "snapshot": (
        "{{ ref('<>_outside') }}",
        "snapshots/<>_outside.sql",
        "{% snapshot <>_outside %}{{ config(unique_key='id', strategy='check', check_cols='all') }}"
        "select 1 as id, 1 as a{% endsnapshot %}",
    ),
}
OUTSIDE_WRITES = [
    "create or replace table {outside} as select id, a from {parent}",
    "insert into {outside} select id, a from {parent} where mod(id, 2) = 0",
    "insert into {outside} select * from {outside} where mod(id, 3) = 1",
    "update {outside} set a = if(a is null, 1, null) where mod(id, 3) = 2",
    "update {outside} set id = 3 - id where id in (1, 2)",
    "delete from {outside} where mod(id, 4) = 0",
]
EDITS_BY_HAND = {
    "copy": "set a = coalesce(a, 0) + 1 where mod(id, 2) = 0",
    "of_copy": "set n = n + 1 where mod(id, 3) = 0",
    "by_key": "set a = a + 1 where mod(id, 2) = 1",
}
TOTALS = "count(*) as n, sum(coalesce(a, 0)) as a"
DAYS = " union all ".join(f"select date '{day(number)}' as day" for number in (6, 8, 10, 13, 30))


def followers(rng, setup, outside):
    def by_day(sql, column):
        follows = [{"model": "<>", "by": {column: "day"}}]
        return Model(LOOKBACK, sql=sql, event_time="day", follows=follows, max_delete_ratio=1)

    def by_value(column, totals):
        sql = f"select {column}, {totals} from {PARENT} group by {column}"
        return Model("recompute_changed", sql=sql, follows=[{"model": "<>", "by": column}])

    models = {
        "by_key": by_value("id", TOTALS),
        "by_day": by_day(f"select d as day, {TOTALS} from {PARENT} where {{{{ idem.window('d') }}}} group by d", "d"),
    }
    if setup.pattern == HISTORY:
        models["by_start"] = by_value("valid_from", "count(*) as n, count(valid_to) as closed")
    if setup.pattern == HISTORY and setup.v == "day":
        models["as_of"] = by_day(
            f"select day, {TOTALS} from ({DAYS}) as days cross join {PARENT} as history "
            "where {{ idem.window('day') }} and valid_from <= day and coalesce(day < valid_to, true) group by day",
            "valid_from",
        )
    chosen = {name: model for name, model in models.items() if rng.random() < (0.3 if name == "as_of" else 0.1)}
    if outside:
        chosen["of_outside"] = Model(
            "recompute_changed",
            sql=f"select id, {TOTALS} from {OUTSIDE[outside][0]} as outside "
            f"where exists (select 1 from {PARENT} as parent where parent.id = outside.id) group by id",
            max_delete_ratio=1,
        )
    if rng.random() < 0.08:
        emptied = "{% if is_incremental() %} delete from {{ this }} where true {% endif %}"
        chosen["copy"] = Model(
            rng.choice(["table", "incremental"]), sql=f"select id, a from {PARENT}", pre_hook=emptied
        )
        chosen["of_copy"] = Model("recompute_changed", sql=f"select id, {TOTALS} from {COPY} group by id")
    return chosen
