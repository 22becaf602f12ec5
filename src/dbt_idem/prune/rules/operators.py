"""No filter is followed through a table function, a PIVOT or a recursive CTE, and none passes through UNNEST.

before:  select * from trips pivot (sum(fare) for taxi in (1, 2)) where ts > @start
after:   select * from (select * from trips where ts > @start) pivot (sum(fare) for taxi in (1, 2))
"""

from dataclasses import replace

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.relations import Evidence, Inputs, Known, Relation, Scan, Value, origins_of


def opaque(scans: tuple[Scan, ...]) -> Relation:
    for scan in scans:
        scan.obstacles.append(Evidence(causes.UNKNOWN_OPERATOR, scan.layout.main_column))
    return Relation(lambda _: Value(known=Known.TRANSFORMED), scans=scans)


def unnested(item: exp.Unnest, inputs: Inputs) -> Relation:
    """An element comes from its own row or from a constant, so comparing a column with it joins no other table."""
    values = [value for array in item.expressions for value in inputs.values_in(array)]
    element = Value(origins_of(values)).behind(causes.TRANSFORMED)
    names = tuple(name.lower() for name in item.alias_column_names)
    return Relation(lambda name: replace(element) if name in names else Value(), names)
