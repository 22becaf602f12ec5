"""Where only the first rows are kept, a changed row can displace any other.

select id from orders order by amount desc limit 10

a change in orders:  everything
"""

from sqlglot import exp

from dbt_idem.analyser import causes
from dbt_idem.analyser.facts import Relation
from dbt_idem.analyser.rules.windows import Spread, spread_over


def limited(rows: Relation, query: exp.Expr, since: int) -> Relation:
    limit = query.args.get("limit") or query.args.get("offset")
    return spread_over(rows, {Spread(): causes.LIMIT.at(limit)}, since) if limit else rows
