"""Walks a query from its tables outwards, and hands each part to its rule. A CTE is walked anew at each use."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlglot import exp

from dbt_idem.analyser import causes
from dbt_idem.analyser.causes import Cause, NotFollowed
from dbt_idem.analyser.facts import Change, Relation, Row, next_serial
from dbt_idem.analyser.functions import hazard
from dbt_idem.analyser.names import Frame, Wanted
from dbt_idem.analyser.parsing import CannotAnalyse
from dbt_idem.analyser.reading import Reading, Table
from dbt_idem.analyser.rules.limits import limited
from dbt_idem.analyser.rules.selects import selected
from dbt_idem.analyser.rules.set_operations import combined

MOST_QUERIES = 1_000
MOST_READS = 300


@dataclass
class Walker:
    reading: Reading
    dialect: str
    # The names that the model's sql_header may have given to variables.
    variables: frozenset[str] = frozenset()
    columns_read: dict[Table, set[str]] = field(default_factory=dict)
    hazards: list[Cause] = field(default_factory=list)
    _frames: dict[int, Frame | None] = field(default_factory=dict)
    _queries: int = 0

    def query(self, node: exp.Expr, outer: Frame | None, wanted: Wanted) -> Relation:
        self._queries += 1
        if self._queries > MOST_QUERIES:
            raise CannotAnalyse(f"its CTEs and views come to more than {MOST_QUERIES:,} queries when written out")
        self._frames |= {id(cte): outer for cte in (node.ctes if isinstance(node, exp.Query) else [])}
        since = next_serial()
        try:
            relation = limited(self._unlimited(node, outer, wanted), node, since)
        except NotFollowed as error:
            relation = self.unfollowed(node, causes.NOT_FOLLOWED.at(error.node))
        if len(relation.changes) > MOST_READS:
            raise CannotAnalyse(f"it reads its parents more than {MOST_READS} times")
        return relation

    def cte(self, cte: exp.CTE, wanted: Wanted) -> Relation:
        if any(self.reading.cte(table) is cte for table in cte.this.find_all(exp.Table)):
            return self.unfollowed(cte.this, causes.NOT_FOLLOWED.at(cte.args["alias"]))
        return self.query(cte.this, self._frames.get(id(cte)), wanted)

    def unfollowed(self, node: exp.Expr, cause: Cause) -> Relation:
        """Every column of every table under the node is read, and may alter any row."""
        tables: dict[Table, None] = {}
        waiting = [node]
        for part in waiting:
            self.check(nodes := list(part.walk()))
            for each in nodes:
                if table := self.reading.table(each):
                    tables[table] = None
                elif (cte := self.reading.cte(each)) and not any(cte is seen for seen in waiting):
                    waiting.append(cte)
                elif isinstance(each, exp.Column) and not each.table and each.name.lower() in self.variables:
                    self.hazards.append(causes.VARIABLE.at(each))
        for table in tables:
            self.columns_read.setdefault(table, set()).update(table.columns or ())
        return Relation(changes=tuple(Change((Row((), table, (), True),), (cause,)) for table in tables), is_open=True)

    def check(self, nodes: Iterable[exp.Expr]) -> None:
        self.hazards += filter(None, (hazard(node, self.dialect) for node in nodes))

    def _unlimited(self, node: exp.Expr, outer: Frame | None, wanted: Wanted) -> Relation:
        if isinstance(node, exp.Select):
            return selected(self, node, outer, wanted)
        clauses = [node.args[key] for key in ("order", "limit", "offset") if node.args.get(key)]
        if any(clause.find(exp.Query) for clause in clauses) or node.args.get("where"):
            raise NotFollowed(node)
        self.check(each for clause in clauses for each in clause.walk())
        wanted = None if clauses else wanted
        if isinstance(node, exp.SetOperation):
            return combined(self, node, outer, wanted)
        if isinstance(node, exp.Subquery | exp.Paren) and not (node.args.get("joins") or node.args.get("pivots")):
            return self.query(node.this, outer, wanted)
        raise NotFollowed(node)
