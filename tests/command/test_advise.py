"""`idem advise` from the command line, on dbt projects."""

import pytest

from support import ROOT


def model(materialized, sql, follows=None, meta=None, **config):
    meta = {**({"follows": follows} if follows else {}), **(meta or {})}
    settings = "".join(f", {key}={value!r}" for key, value in {**config, "meta": meta}.items())
    for name in ("orders", "customers", "staged", "inlined", "regions", "copied"):
        sql = sql.replace(f"@{name}", f"{{{{ ref('{name}') }}}}")
    return f"{{{{ config(materialized='{materialized}'{settings}) }}}}\n{sql}"


def lookback(sql, follows, event_time="day", **meta):
    return model("lookback_delete_insert", sql, follows, meta, event_time=event_time)


BY_CUSTOMER = [{"model": "orders", "by": "customer_id"}]
BY_DAY = [{"model": "orders", "by": "day"}]
FACT = "select o.order_id, segment from @inlined as o\nleft join @customers as c on c.id = o.customer_id"
RUNNING = "select day, sum(sum(amount)) over (order by day) as total from @orders {} group by day"
WINDOW = "where {{ idem.window('day') }}"
MODELS = {
    "orders": model(
        "merge_upsert",
        "select 1 as order_id, 2 as customer_id, date '2020-01-01' as day, date '2020-01-03' as shipped, 5 as amount",
        unique_key="order_id",
        event_time="day",
    ),
    "customers": model("hard_delete_sync", "select 2 as id, 'a' as segment, 3 as region_id", unique_key="id"),
    "regions": model("table", "select 3 as region_id, 'north' as region"),
    "copied": model("table", "select * from @orders"),
    "staged": model("view", "select *,\namount / sum(amount) over () as share from @orders"),
    "inlined": model("ephemeral", "select * from @staged"),
    "fact": model("table", FACT),
    "regional": model("replace", "select customers.id, (select count(*) from @regions) as n from @customers"),
    "lifetime": model(
        "recompute_changed", "select customer_id, sum(amount) as n from @inlined group by 1", BY_CUSTOMER
    ),
    "shares": model("recompute_changed", "select customer_id, share from @staged", BY_CUSTOMER),
    "recent": model("recompute_changed", "select customer_id from @orders where day > current_date", BY_CUSTOMER),
    "misspelt": model("recompute_changed", "select customer_id from @orders", [{"model": "ordres", "by": "day"}]),
    "daily": lookback(f"select day, count(*) as n from @orders {WINDOW} group by day", ["orders"]),
    "through_table": lookback(f"select day, count(*) as n from @copied {WINDOW} group by day", BY_DAY),
    "running": lookback(f"select * from ({RUNNING.format('')}) {WINDOW}", [BY_DAY[0] | {"onward": True}]),
    "cut_short": lookback(RUNNING.format(WINDOW), [BY_DAY[0] | {"onward": True}]),
    "bare_running": lookback(f"select * from ({RUNNING.format('')}) {WINDOW}", ["orders"]),
}
VERDICTS = {
    **dict.fromkeys(["regions", "copied", "fact", "regional", "misspelt"]),
    **dict.fromkeys(["lifetime", "daily", "running"], "proven"),
    **dict.fromkeys(["shares", "cut_short", "bare_running"], "refuted"),
    **dict.fromkeys(["recent", "through_table"], "unknown"),
}


@pytest.fixture
def shop(project):
    project.write({f"models/{name}.sql": sql for name, sql in MODELS.items()})
    return project


def check_the_advice(outcome):
    assert (outcome.code, outcome.err) == (1, "")
    advice = outcome.by_model
    assert {name: each["verdict"] for name, each in advice.items()} == VERDICTS
    assert {name for name, each in advice.items() if each["would_gain"]} == {"copied", "fact", "regional"}
    assert {name: [route["text"] for route in each["routes"]] for name, each in advice["fact"]["parents"].items()} == {
        "customers": ["customers through orders by order_id"],
        "orders": ["orders by order_id"],
    }
    assert advice["fact"]["parents"]["orders"]["columns"] == ["order_id", "customer_id"]
    assert advice["copied"]["parents"]["orders"]["routes"][0]["by"] == ["order_id"]
    assert "in staged has no partition" in advice["shares"]["parents"]["orders"]["everything"]
    assert "ordres, which is not an ancestor" in advice["misspelt"]["problems"][0]
    assert "idem.window on day leaves out" in advice["cut_short"]["hints"][0]["why"]


@pytest.mark.engines("duckdb")
def test_a_project_that_was_never_built(idem, shop):
    check_the_advice(idem("advise", *shop.location(), "--json"))

    readable = idem("advise", *shop.location(), "--select", "recent", "fact", "regional").out
    assert "A change in customers recomputes a part: customers through orders by order_id." in readable
    assert "A change in regions recomputes everything, because `COUNT(*)` is worked out over all rows." in readable
    assert "Every run recomputes everything, because it uses `CURRENT_DATE`" in readable
    assert "for a change in any parent: fact.\n" in readable
    assert "for a change in some parents: regional.\n" in readable

    refused = idem("advise", *shop.location(), "--select", "lifetime", "--write")
    assert (refused.code, "Run `dbt run` first" in refused.err) == (2, True)
    assert not shop.engine.path.exists()


@pytest.mark.slow
@pytest.mark.engines("duckdb", "bigquery", on_request=["bigquery"])
def test_a_project_whose_parents_are_built(idem, shop):
    shop.dbt("run", "--select", "orders", "customers", "regions")
    check_the_advice(idem("advise", *shop.location(), "--json"))


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_every_follower_in_the_pipeline_is_proven(idem, pipeline, monkeypatch):
    for name, value in (pipeline.engine.environment() | {"IDEM_HOME": str(ROOT)}).items():
        monkeypatch.setenv(name, value)
    places = ["--project-dir", ROOT, "--profiles-dir", ROOT / "profiles", "--target", pipeline.engine.name]
    pipeline.dbt("build")
    outcome = idem("advise", *places, "--json")
    recomputed = [each for each in outcome.json if each["materialized"] == "recompute_changed"]
    assert recomputed
    for each in recomputed:
        assert each["split"] or all(parent["routes"] for parent in each["parents"].values()), each
    assert {each["verdict"] for each in outcome.json} == {None, "proven"}, outcome.out
