"""A filter does not pass a LIMIT, which would then keep other rows. LIMIT 0 reads nothing.

before:  select * from (select * from trips limit 9) where ts > @start
after:   select * from trips where ts > @start limit 9
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.relations import Evidence, Relation


def limited(relation: Relation, limit: exp.Expr | None) -> Relation:
    if limit is None:
        return relation
    if limit.expression == exp.Literal.number(0):
        for scan in relation.scans:
            scan.prunes.append(Evidence(causes.NO_ROWS, ""))
    return relation.map(lambda value: value.behind(causes.AFTER_LIMIT))
