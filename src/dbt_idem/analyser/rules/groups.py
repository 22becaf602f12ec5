"""A changed row alters its own group, and no other.

    select customer, sum(amount) as spent from orders group by customer

    a change in orders:  customer in (select customer from changed)

A group has the keys of each of its rows, so the facts about a row hold of its group as they are. Two things break that:
a total, which exists even without rows, and a rollup, which shows NULL for some keys.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from dbt_idem.analyser import causes
from dbt_idem.analyser.causes import Cause
from dbt_idem.analyser.facts import Relation, Term
from dbt_idem.analyser.functions import merges_rows
from dbt_idem.analyser.names import own_nodes, unbracketed
from dbt_idem.analyser.rules.expressions import Expressions

_SETS = (exp.Rollup, exp.Cube, exp.GroupingSets)


@dataclass(frozen=True)
class Grouping:
    # The keys that every row of a rollup has, or None if there is no rollup.
    rollup_keys: frozenset[Term] | None = None
    total: Cause | None = None

    def shown(self, term: Term) -> Term:
        """What a row of the result has for a term of the rows that were grouped."""
        return term if self.rollup_keys is None or term in self.rollup_keys else term.copy()

    def of(self, rows: Relation) -> Relation:
        if self.total is None:
            return rows
        return replace(rows, facts=(), changes=tuple(change.because(self.total) for change in rows.changes))


def grouping(select: exp.Select, expressions: Expressions) -> Grouping:
    group, dialect = select.args.get("group"), expressions.walker.dialect
    parts = list(group.iter_expressions()) if group else []
    if group and group.find(*_SETS):
        # WITH ROLLUP, which lists no columns of its own, rolls up all the keys.
        is_suffix = any(isinstance(part, _SETS) and not part.expressions for part in parts)
        keys = frozenset().union(*(_in_every_set(part, expressions) for part in parts))
        is_listed = dialect == "duckdb" or not group.find(exp.GroupingSets) or len(parts) == 1
        keys = frozenset() if is_suffix or not is_listed else keys
        return Grouping(keys, None if keys else causes.ROLLUP.at(group))
    expressions.group_keys = set().union(*(_in_every_set(part, expressions) for part in parts))
    if group and group.args.get("all"):
        plain = [each for each in select.expressions if not _aggregates([each], dialect) and each.find(exp.Column)]
        if plain:
            return Grouping()
    clauses = [
        each
        for each in select.iter_expressions()
        if each.arg_key in ("expressions", "having", "qualify", "order", "windows")
    ]
    blamed = next(iter(_aggregates(clauses, dialect)), select.args.get("having") or group)
    return Grouping(total=causes.TOTAL.at(blamed) if blamed and not expressions.group_keys else None)


def _aggregates(clauses: Sequence[exp.Expr], dialect: str) -> list[exp.Expr]:
    return [node for clause in clauses for node in own_nodes(clause) if merges_rows(node, dialect)]


def _in_every_set(node: exp.Expr, expressions: Expressions) -> frozenset[Term]:
    node = unbracketed(node)
    if not isinstance(node, (*_SETS, exp.Tuple)):
        return frozenset([expressions.term(node)])
    each = [_in_every_set(part, expressions) for part in node.expressions]
    if isinstance(node, exp.Tuple):
        return frozenset().union(*each)
    return each[0].intersection(*each[1:]) if each and isinstance(node, exp.GroupingSets) else frozenset()
