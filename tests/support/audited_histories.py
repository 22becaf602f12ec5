"""Seeded random models, each with data tests and a source that is now and then spoilt and mended."""

from itertools import count
from random import Random

from support.literals import day

COLUMNS = "model int, tenant int, id int, d date, seq int, code text, kind text, v int, is_gone bool"
NAMES = [column.split()[0] for column in COLUMNS.split(", ")]
KINDS = ["a", "b", "c"]
KEY, BY_DAY = {"unique_key": "id"}, {"event_time": "d"}
BY_SEQ = {"watermark": "seq"}
# For each pattern, the ways in which it is set up: (dbt's settings, meta).
PATTERNS = {
    "replace": [({}, {})],
    "truncate_insert": [({}, {}), (KEY, {})],
    "watermark_insert": [({}, BY_SEQ), (KEY, BY_SEQ)],
    "lookback_delete_insert": [(BY_DAY, {"lookback_days": 1}), (BY_DAY | KEY, {"lookback_days": 1})],
    "merge_upsert": [(KEY, {}), (KEY, BY_SEQ), (KEY | {"merge_exclude_columns": ["kind"]}, {})],
    "soft_delete_sync": [(KEY, {})],
    "hard_delete_sync": [(KEY, {})],
    "cdc_apply": [(KEY, BY_SEQ | {"version_by": "seq", "delete_when": "is_gone"})],
    "scd2_history": [(KEY, {})],
    "recompute_changed": [({}, {}), (KEY, {})],
}
GENERIC = [
    ("not_null", {"column_name": "v"}),
    ("accepted_values", {"column_name": "kind", "values": KINDS}),
    ("unique", {"column_name": "id"}),
    ("unique", {"column_name": "code"}),
    ("unique_combination_of_columns", {"combination_of_columns": ["code", "tenant"]}),
    ("relationships", {"column_name": "id", "to": "source('raw', 'feed')", "field": "id"}),
    ("not_negative", {"column_name": "v"}),
    ("row_count_at_most", {"most": 8}),
]
SINGULAR = [
    "select * from THIS where v < 0 or kind = 'spoilt'",
    "select * from THIS as one where exists (select 1 from THIS as other where other.code = one.code "
    "and other.id != one.id)",
    "select * from (select id, count(*) over (partition by code) as copies from THIS) as counted where copies > 1",
    "select * from (select sum(v) as total from THIS) as summed where total < 0",
]
MACROS = """
{% test not_negative(model, column_name) %}
  with all_rows as (select * from {{ model }}), low as (select * from all_rows where {{ column_name }} < 0)
  select * from low
{% endtest %}

{% test row_count_at_most(model, most) %}
  select * from (select count(*) as n from {{ model }}) as counted where n > {{ most }}
{% endtest %}

{% test unique_combination_of_columns(model, combination_of_columns) %}
  {% set listed = combination_of_columns | join(', ') %}
  select {{ listed }} from {{ model }} group by {{ listed }} having count(*) > 1
{% endtest %}
"""
OPTIONS = [{}] * 5 + [
    {"severity": "warn"},
    {"severity": "WARN", "warn_if": "> 1"},
    {"error_if": "> 1"},
    {"error_if": ">= 3", "warn_if": "> 1"},
    {"limit": 1, "error_if": "> 1"},
]


class History:
    def __init__(self, seed, number):
        self.random, self.number, self.name = Random(f"{seed} {number}"), number, f"m{number}"
        self.pattern = list(PATTERNS)[number % len(PATTERNS)]
        self.clock, self.rows = count(1), {}
        for tenant in (0, 1) * 3:
            self.add(tenant, 0)

    def files(self):
        random = self.random
        settings, meta = random.choice(PATTERNS[self.pattern])
        if random.random() < 0.5:
            settings = settings | {"partition_by": {"field": "d", "data_type": "date"}}
        window = meta.get("watermark") or settings.get("event_time")
        filters = [f"model = {self.number}"] + [f"{{{{ idem.window('{window}') }}}}"] * bool(window)
        if self.pattern != "recompute_changed" and random.random() < 0.25:
            meta = meta | {"scope": {"tenant": "TENANT"}}
            filters.append("tenant = {{ var('tenant') }}")
        config = repr({"materialized": self.pattern, **settings, "meta": meta | {"audit": True}})
        config = config.replace("'TENANT'", "var('tenant')")
        query = f"select * from {{{{ source('raw', 'feed') }}}} where {' and '.join(filters)}"
        tests = [self.generic_test(number) for number in random.sample(range(len(GENERIC)), 3)]
        singular = random.choice(SINGULAR).replace("THIS", f"{{{{ ref('{self.name}') }}}}")
        return {
            f"models/{self.name}.sql": f"{{{{ config({config}) }}}} {query}",
            f"models/{self.name}.yml": repr({"models": [{"name": self.name, "data_tests": tests}]}),
            f"tests/{self.name}_singular.sql": f"{{{{ config({random.choice(OPTIONS[4:])!r}) }}}} {singular}",
        }

    def generic_test(self, number):
        kind, arguments = GENERIC[number]
        config = self.random.choice(OPTIONS)
        if self.pattern == "scd2_history" and self.random.random() < 0.7:
            config = config | {"where": "valid_to is null"}
        elif self.random.random() < 0.2:
            config = config | {"where": "tenant = 0"}
        return {kind: {"name": f"{self.name}_test{number}", "arguments": arguments, "config": config}}

    def add(self, tenant, step):
        id = self.number * 1000 + next(self.clock)
        self.rows[id] = {"model": self.number, "tenant": tenant, "id": id, "d": day(1 + step), "is_gone": False}
        self.edit(id, code=f"c{id}", kind="a", v=1)

    def edit(self, id, **values):
        self.rows[id] |= values | {"seq": next(self.clock)}

    def advance(self, step):
        """Mends the last delivery and makes a few changes. A row that goes is replaced, so no result is empty."""
        random = self.random
        if random.random() < 0.15:
            return
        for id, row in self.rows.items():
            if (row["v"] or -1) < 0 or row["kind"] not in KINDS or row["code"] != f"c{id}":
                self.edit(id, code=f"c{id}", kind="b", v=2)
        for _ in range(random.randint(1, 3)):
            id, other = random.sample(list(self.rows), 2)
            change = random.choice(["add", "edit", "swap", "remove", "null", "kind", "low", "repeat"])
            if change == "add":
                self.add(self.rows[id]["tenant"], step)
            elif change == "swap":
                codes = self.rows[id]["code"], self.rows[other]["code"]
                self.edit(id, code=codes[1])
                self.edit(other, code=codes[0])
            elif change == "remove" and self.pattern == "cdc_apply":
                self.edit(id, is_gone=True)
            elif change == "remove":
                self.add(self.rows.pop(id)["tenant"], step)
            else:
                spoilt = {"null": {"v": None}, "kind": {"kind": "spoilt"}, "low": {"v": -50}}
                spoilt["repeat"] = {"code": self.rows[other]["code"]}
                self.edit(id, **spoilt.get(change, {"v": random.randint(3, 9)}))

    def delivery(self):
        return [tuple(row[name] for name in NAMES) for row in self.rows.values()]
