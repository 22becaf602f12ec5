from scenarios.patterns import BY_DAY, model
from support.engines import DEFAULT_ENGINES, ENGINES
from support.literals import day
from support.scenario import Model, Run, Scenario

ROWS = [(1, day(10), 1)]
LOOKBACK = "lookback_delete_insert"


def was_never_built(seen):
    assert seen.name not in seen.engine.tables()


def mistake(name, message, pattern=LOOKBACK, engines=ENGINES, **settings):
    runs = [Run(ROWS, refused=message, check=was_never_built)]
    return Scenario(name, model(pattern, **settings), runs, engines=engines)


def bad_vars(name, message, **vars):
    return Scenario(name, model(LOOKBACK), [Run(ROWS), Run([(1, day(10), 2)], refused=message, vars=vars)])


SCENARIOS = [
    bad_vars(
        "h17_bad_vars",
        'lookback_days is "-1".*idem_start is "2026-02-30".*idem_allow_deletes is "maybe".*both idem_start and idem_end'
        ".*idem_pln is not used. Did you mean idem_plan.*lookback_day is not used. Did you mean lookback_days",
        lookback_days=-1,
        idem_start="2026-02-30",
        idem_allow_deletes="maybe",
        idem_pln=True,
        lookback_day=7,
    ),
    mistake(
        "h17_mistakes_come_together",
        'lookback_days is "1.5".*microbatch.*meta.lookback_day is not a setting. Did you mean lookback_days'
        '.*watermark is not read at the top level.*window_grain is "quarter".*unique_key names "idd".*Did you mean id',
        lookback_days=1.5,
        lookback_day=3,
        lookback=3,
        window_grain="quarter",
        unique_key="idd",
        top={"watermark": "d"},
    ),
    Scenario(
        "a_pattern_says_what_it_needs",
        Model("cdc_apply", "id int, d date, v int"),
        [Run(ROWS, refused="needs unique_key.*needs meta.version_by.*needs meta.delete_when")],
    ),
    mistake(
        "an_unknown_column",
        'names "id, v".*as a list.*names "nope".*columns are id, d, v',
        unique_key="id, v",
        ignore_columns="nope",
    ),
    mistake("an_event_time_that_is_no_time", "event_time v is.*Cast it", event_time="v"),
    mistake("an_ignored_key", "ignore_columns names id", "merge_upsert", ignore_columns=["id"]),
    mistake("following_a_stranger", "follows names elsewhere, which is not an ancestor", follows="elsewhere"),
    mistake("a_ratio_out_of_range", 'max_delete_ratio is "50"', max_delete_ratio=50),
    # It is dbt-spark's form too, which Delta takes.
    mistake("partition_by_in_duckdbs_form", "BigQuery's form", engines=DEFAULT_ENGINES, partition_by="d"),
    mistake("a_date_by_the_hour", "granularity is hour", partition_by=BY_DAY | {"granularity": "hour"}),
    mistake("ingestion_time", "Ingestion-time", partition_by=BY_DAY | {"time_ingestion_partitioning": True}),
    mistake(
        "a_partition_of_another_type",
        "data_type is timestamp, but d is DATE",
        partition_by=BY_DAY | {"data_type": "timestamp"},
    ),
    mistake(
        "too_many_partitions_and_clusters",
        "10,000 partitions.*allows four",
        partition_by={"field": "id", "data_type": "int64", "range": {"start": 0, "end": 10001, "interval": 1}},
        cluster_by=list("abcde"),
    ),
    mistake("clustering_by_a_float", "cannot cluster by", columns="id int, d date, v float", cluster_by="v"),
    Scenario(
        "other_peoples_meta_is_left_alone",
        model(LOOKBACK, owner="data", version=2, followers=3, lookback_days="2", delete_when="v = 1"),
        [Run(ROWS, says="meta.delete_when has no effect")],
    ),
]
