"""A filter passes through a SELECT only to a column that it hands on as it is.

before:  select * from (select date(ts) as day from trips) where day > @start
after:   select * from (select ts from trips) where date(ts) > @start
"""

from dataclasses import replace

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.expressions import contains, operands, without_parentheses
from dbt_idem.prune.layout import INGESTION_TIME, TABLE_SUFFIX
from dbt_idem.prune.relations import Inputs, Known, Relation, Subject, Value, origins_of, unknown_table
from dbt_idem.prune.rules.constants import known_constant
from dbt_idem.prune.rules.predicates import outcome_of
from dbt_idem.prune.rules.windows import behind_windows


def projected(select: exp.Select, inputs: Inputs) -> Relation:
    items: dict[str, exp.Expr] = {}
    open_stars = []
    for item in select.expressions:
        if not _is_star(item):
            items[item.output_name.lower()] = item.unalias()
            continue
        sources = _starred(item, inputs)
        items |= {name: item for source in sources for name in source.names if _lets_through(item, name)}
        items |= {new.alias.lower(): new.this for new in item.find(exp.Star).args.get("replace") or []}
        open_stars += [item] if any(source.has_more for source in sources) else []

    def work_out(name: str) -> Value:
        if name in items and not _is_star(items[name]):
            return _computed(without_parentheses(items[name]), select, inputs)
        stars = [items[name]] if name in items else [star for star in open_stars if _lets_through(star, name)]
        values = [inputs.column(name, star.text("table").lower()) for star in stars]
        return _passed_on(values[0] if len(values) == 1 else Value(origins_of(values)), select, inputs)

    return Relation(work_out, tuple(items), bool(open_stars), inputs.scans)


def _is_star(item: exp.Expr) -> bool:
    return item.is_star and not isinstance(item, exp.Query)


def _starred(star: exp.Expr, inputs: Inputs) -> list[Relation]:
    if isinstance(star, exp.Star):
        return list(inputs.sources.values())
    # Anything but a source's name before `.*` is a struct, whose fields are unknown.
    return [inputs.sources.get(star.text("table").lower()) or unknown_table()]


def _lets_through(item: exp.Expr, name: str) -> bool:
    excepted = [column.name.lower() for star in item.find_all(exp.Star) for column in star.args.get("except_") or []]
    return name not in (*INGESTION_TIME, TABLE_SUFFIX, *excepted)


def _computed(expression: exp.Expr, select: exp.Select, inputs: Inputs) -> Value:
    values = inputs.values_in(expression)
    if isinstance(expression, exp.Column) and values:
        return _passed_on(values[0], select, inputs)
    if known := known_constant(expression, inputs):
        return Value(known=known)
    obstacle = causes.AFTER_AGGREGATE if contains(expression, exp.AggFunc, exp.Window) else causes.TRANSFORMED
    return Value(origins_of(values), Known.TRANSFORMED).behind(obstacle)


def _passed_on(value: Value, select: exp.Select, inputs: Inputs) -> Value:
    """The column also takes along the range that this SELECT's WHERE gives it, for a join further out to use."""
    where, subject = select.args.get("where"), Subject(inputs, lambda other: other is value)
    outcomes = [outcome_of(term, subject) for term in operands(where.this, exp.And)] if where else []
    is_bounded = value.known is Known.NOTHING and any(outcome and outcome.limits for outcome in outcomes)
    return replace(behind_windows(value, select, inputs), known=Known.BOUNDED if is_bounded else value.known)
