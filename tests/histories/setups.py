"""A model of any pattern over the random source, and the settings that it may have."""

from collections import namedtuple
from dataclasses import dataclass

from histories.occasions import TENANT_VARS, TENANTS
from support.literals import day
from support.scenario import Model

LOOKBACK, WATERMARK, UPSERT = "lookback_delete_insert", "watermark_insert", "merge_upsert"
CDC, HISTORY, SOFT_SYNC = "cdc_apply", "scd2_history", "soft_delete_sync"
RELOADS = ["replace", "truncate_insert", "recompute_changed"]
SYNCS = [SOFT_SYNC, "hard_delete_sync"]
DELETE, TRUNCATE = "d", "t"

# `w` is what the window is on, `d` its day, and `v` and `n` the version. The source gives an event `copies` times.
Event = namedtuple("Event", "tenant id w d v n a b op copies")
COLUMNS = Event._fields[:-1]

# For each form of `w` or `v`: its type, and how a number or a time is written in it.
FORMS = {
    "int": ("int", int),
    "float": ("float", lambda number: number / 2),
    "nan": ("float", lambda number: number / 2),  # with NaN for NULL
    "padded": ("text", "part-{:03}".format),
    "digits": ("text", str),
    "day": ("date", day),
    "date": ("date", lambda time: time.date()),
    "datetime": ("datetime", lambda time: time),
}

FILTERS = {
    "none": "true",
    "window": "{{ idem.window('w') }}",
    "own": """{% if idem.is_incremental() %} w >= coalesce((
        select max(w) from {{ this }} as stored where coalesce(stored.tenant, '') = coalesce(source.tenant, '')
    ), w) {% else %} true {% endif %}""",
}
ONE_TENANT = "{% if var('VAR') %} tenant = '{{ var('VAR') }}' {% else %} true {% endif %}"
TENANT_LIST = """{% if var('VAR') %}
    (tenant in ('{{ var('VAR') | join("', '") }}') {{ 'or tenant is null' if none in var('VAR') }})
{% else %} true {% endif %}"""
MOVING_BOUND = "(d is null or d >= date '{{ var('since') }}')"


@dataclass(frozen=True)
class Setup:
    pattern: str
    # The source holds each row's "state", a "log" of all events, a "queue" of new ones and some repeats, or a log
    # from which the model itself picks each key's "latest".
    source: str
    key: tuple = ()
    version_by: tuple = ()
    w: str = "date"
    v: str = "int"
    has_window: bool = False
    lookback_days: int | None = None
    filter: str = "none"  # or window, or own
    part_var: str | None = None  # narrows the model to some tenants
    has_scope: bool = False
    forgot_scope: bool = False  # at first: `has_scope` is the way out
    shares_ids: bool = False  # among tenants
    operations: str = "u"
    on_tie: str | None = None
    soft_delete: bool = False
    keep_if_null: tuple | bool = ()
    replace_groups: bool = False
    ignored: tuple = ()
    has_idle_vars: bool = False  # one labels the rows, and one moves a date bound that leaves no row out
    layout: str | None = None

    @property
    def is_timed(self):
        return self.w in ("date", "datetime")

    @property
    def mirrors_source(self):
        """Whether a row that has left the source leaves the table."""
        return self.pattern in (*RELOADS, *SYNCS, LOOKBACK) or (self.pattern == HISTORY and self.source == "state")

    @property
    def reads_everything(self):
        return self.filter == "none" and self.pattern not in (LOOKBACK, WATERMARK)

    @property
    def table_columns(self):
        added = {SOFT_SYNC: ["is_deleted", "deleted_at"], HISTORY: ["valid_from", "valid_to"]}.get(self.pattern, [])
        return [*COLUMNS, *added, *["is_deleted"] * self.soft_delete]

    @property
    def tenants(self):
        return TENANTS if self.part_var else TENANTS[:1]

    def part(self, occasion):
        """The tenants that a run stands for."""
        given = occasion.own_vars.get(self.part_var)
        return [given] if isinstance(given, str) else given or self.tenants

    def row(self, event):
        w, v = (None if x is None else FORMS[form][1](x) for x, form in [(event.w, self.w), (event.v, self.v)])
        return tuple(event._replace(w=float("nan") if w is None and self.w == "nan" else w, v=v))[:-1]

    def lines(self, event):
        """The source's rows for an event. Without a key or in a group, each counts and they may differ."""
        third = event if self.key and not self.replace_groups else event._replace(b="another line")
        return [event, event, third][: event.copies]

    def sql(self):
        conditions = [FILTERS[self.filter], *[MOVING_BOUND] * self.has_idle_vars]
        if self.part_var:
            conditions.append(
                (ONE_TENANT if self.part_var in TENANT_VARS else TENANT_LIST).replace("VAR", self.part_var)
            )
        rows = f"SOURCE where {' and '.join(conditions)}"
        if self.source == "latest":
            place = "row_number() over (partition by tenant, id order by w desc, v desc)"
            rows = f"(select *, {place} as place from {rows}) as ranked where place = 1"
        label = ", '{{ var('label') }}' as label" * self.has_idle_vars
        return f"select tenant, id, w, d, v, n, if(a < 0, error('planted failure'), a) as a, b, op{label} from {rows}"

    def model(self, occasion, is_refresh=False):
        scope = occasion.own_vars.get(self.part_var) or (TENANTS if self.forgot_scope else None)
        return Model(
            self.pattern,
            f"tenant text, id int, w {FORMS[self.w][0]}, d date, v {FORMS[self.v][0]}, n int, a int, b text, op text",
            self.sql(),
            unique_key=list(self.key) or None,
            version_by=list(self.version_by) or None,
            event_time="w" if self.pattern == LOOKBACK else "d",
            watermark="w" if self.has_window and self.pattern != LOOKBACK else None,
            lookback_days=self.lookback_days,
            scope={"tenant": scope} if self.has_scope and scope else None,
            delete_when=f"op = '{DELETE}'" if DELETE in self.operations else None,
            truncate_when=f"op = '{TRUNCATE}'" if TRUNCATE in self.operations else None,
            on_tie=self.on_tie,
            soft_delete=self.soft_delete or None,
            keep_if_null=self.keep_if_null is True or list(self.keep_if_null) or None,
            replace_groups=self.replace_groups or None,
            ignore_columns=[*self.ignored, *["label"] * self.has_idle_vars] or None,
            partition_by=self.layout and {"field": "d", "data_type": "date", "granularity": self.layout},
            full_refresh=is_refresh or None,
        )
