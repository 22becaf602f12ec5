"""Makes each piece of a query stand alone, so that it can be moved, and refuses what moving could alter.

    with paid as (select * from orders where is_paid) select sum(amount) from paid

    select sum(paid.amount) from (select orders.amount from _idem_1._idem_table as orders where orders.is_paid) as paid

A CTE that groups or ranks, and is read twice, stays a CTE: two copies could round a sum or break a tie differently.
"""

from collections.abc import Iterator
from itertools import count

from sqlglot import exp

from dbt_idem.analyser import functions
from dbt_idem.analyser.names import own_nodes, unbracketed
from dbt_idem.analyser.parsing import parse
from dbt_idem.analyser.question import Question
from dbt_idem.analyser.reading import Reading
from dbt_idem.analyser.split.binder import TABLE

_MOST_NODES = 10_000
_IMMOVABLE = (exp.TableColumn, exp.Columns, exp.PositionalColumn, exp.Pivot, exp.Collate, exp.TableSample, exp.Aliases)
_BY_POSITION = (exp.RowNumber, exp.Ntile, exp.Lag, exp.Lead, exp.NthValue, exp.FirstValue, exp.LastValue)
_BY_ARRIVAL = (exp.ArrayAgg, exp.GroupConcat, exp.First, exp.Last, exp.List)


class CannotCut(Exception):
    """This query, or this way of cutting it, is not safe."""


def tidied(reading: Reading, question: Question) -> exp.Query:
    """Changes the reading's tree."""
    _check_aliases(question)
    tree = reading.tree
    schemas = {id(parent): schema for schema, parent in question.parents.items()}
    if not isinstance(tree, exp.Query) or any(map(_is_immovable, tree.walk())):
        raise CannotCut
    for node in tree.walk():
        # These depend on the dialect, and a mark goes with every copy of its node.
        for mark, test in (("is_aggregate", functions.is_aggregate), ("is_volatile", functions.hazard)):
            if test(node, question.dialect):
                node.meta[mark] = True
    for node in list(tree.find_all(exp.Table, exp.Subquery)):
        if table := reading.table(node):
            node.set("this", exp.to_identifier(TABLE))
            node.set("db", exp.to_identifier(schemas[id(table.about)]))
        elif node.arg_key == "expressions" and isinstance(node.parent, exp.Select) and node.alias:
            named = node.replace(exp.Alias(alias=node.args["alias"].pop().this))
            named.set("this", node)
    _write_out_ctes(tree, reading)
    return tree


def is_aggregate(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc) or bool(node.meta_get("is_aggregate"))


def reads_clock(node: exp.Expr) -> bool:
    return any(each.meta_get("is_volatile") for each in node.walk())


def sources_of(select: exp.Expr, visible_only: bool = False) -> Iterator[exp.Expr]:
    """The items of a FROM clause, also those in brackets. What a semi or an anti join matches with is not visible."""
    first = select.args.get("from_")
    joins = [each for each in select.args.get("joins") or [] if not (visible_only and each.is_semi_or_anti_join)]
    for item in (each.this for each in ([first] if first else []) + joins):
        yield from _unnested(item, visible_only)


def _unnested(item: exp.Expr, visible_only: bool) -> Iterator[exp.Expr]:
    if isinstance(item, exp.Subquery) and not item.alias and isinstance(item.this, exp.Table | exp.Subquery):
        yield from _unnested(item.this, visible_only)
    else:
        yield item
    yield from sources_of(item, visible_only)


def alias_of(item: exp.Expr) -> str:
    return item.alias or (item.this.alias if isinstance(item, exp.Lateral) else "")


def keeps_each_row(select: exp.Expr) -> bool:
    """Whether one more column among its results leaves its rows as they are."""
    if not isinstance(select, exp.Select) or any(map(select.args.get, ("group", "having", "distinct", "order"))):
        return False
    return not aggregates_of(select)


def aggregates_of(select: exp.Select) -> list[exp.Expr]:
    """Each call that merges rows, with its FILTER or the like."""
    clauses = (each for each in select.iter_expressions() if each.arg_key not in ("from_", "joins", "where", "with_"))
    calls = (whole_call(node) for clause in clauses for node in own_nodes(clause) if is_aggregate(node))
    return [call for call in calls if not (isinstance(call.parent, exp.Window) and call.arg_key == "this")]


def whole_call(call: exp.Expr) -> exp.Expr:
    wrappers = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)
    while isinstance(call.parent, wrappers) and call.arg_key == "this":
        call = call.parent
    return call


def _is_immovable(node: exp.Expr) -> bool:
    """A stored part has its rows in another order, so nothing may depend on the order in which rows happen to come."""
    if isinstance(node, exp.Query) and (node.args.get("limit") or node.args.get("offset")):
        return not node.args.get("order")
    if isinstance(node, exp.Query):
        is_choosing = isinstance(distinct := node.args.get("distinct"), exp.Distinct) and distinct.args.get("on")
        return not node.args.get("order") if is_choosing else bool(node.args.get("order") and node.parent)
    if isinstance(node, exp.Window) and node.this and node.arg_key != "windows":
        return isinstance(functions.called_function(node), _BY_POSITION) and not (node.args.get("order") or node.alias)
    if isinstance(node, _BY_ARRIVAL):
        return not whole_call(node).find(exp.Order)
    return (
        isinstance(node, _IMMOVABLE)
        or (isinstance(node, exp.Star) and not isinstance(node.parent, exp.Count))
        or (isinstance(node, exp.With) and bool(node.recursive))
        or (isinstance(node, exp.Join) and node.method == "POSITIONAL")
        # The macros gave a relation a neutral name in this text, or would take it for one of their placeholders.
        or (isinstance(node, exp.Literal | exp.RawString) and "_idem_" in node.name)
    )


def _check_aliases(question: Question) -> None:
    """After WHERE, a name that is both a column and the alias of something else is resolved by subtle rules."""
    trees = [parse(sql, question.dialect) for sql in (question.sql, *(view.sql for view in question.views.values()))]
    stored = {name.lower() for parent in question.parents.values() for name in parent.columns}
    stored |= {each.name.lower() for tree in trees for alias in tree.find_all(exp.TableAlias) for each in alias.columns}
    aliases = [each for tree in trees for each in tree.find_all(exp.Alias)]
    for select in (each for tree in trees for each in tree.find_all(exp.Select)):
        own = {each.alias.lower() for each in select.expressions if each.alias and not _renames_nothing(each)}
        doubtful = own & (stored | {each.alias.lower() for each in aliases if each.parent is not select})
        clauses = (
            each for each in select.iter_expressions() if each.arg_key in ("group", "having", "qualify", "order")
        )
        for column in (each for clause in clauses for each in clause.find_all(exp.Column)):
            is_sorted_by = isinstance(column.parent, exp.Ordered) and column.parent.parent is select.args.get("order")
            is_argument = isinstance(column.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc)
            if not column.table and column.name.lower() in doubtful and not (is_sorted_by or is_argument):
                raise CannotCut


def _renames_nothing(item: exp.Expr) -> bool:
    value = unbracketed(item)
    return isinstance(value, exp.Column) and value.name.lower() == item.alias.lower()


def _write_out_ctes(tree: exp.Query, reading: Reading) -> None:
    """Each CTE first gets a name of its own, so that it means the same wherever its readers are moved."""
    uses = [(table, cte) for table in tree.find_all(exp.Table) if (cte := reading.cte(table))]
    ctes = list(_innermost_first(tree))
    names = dict(zip(map(id, ctes), (f"_idem_shared_{number}" for number in count(1)), strict=False))
    for node, cte in [*uses, *((each.args["alias"], each) for each in ctes)]:
        node.set("this", exp.to_identifier(names[id(cte)]))
    for cte in ctes:
        readers = [table for table in tree.find_all(exp.Table) if table.name == cte.alias]
        own = {each.name for each in cte.this.find_all(exp.TableAlias)}
        if any(column.table and column.table not in own for column in cte.this.find_all(exp.Column)):
            raise CannotCut
        if len(readers) > 1 and not all(map(_is_repeatable, cte.this.find_all(exp.Select))):
            continue
        for table in readers:
            alias, kept = table.args["alias"], {key: table.args.get(key) for key in ("joins", "laterals")}
            alias.set("columns", alias.columns or [each.copy() for each in cte.args["alias"].columns])
            table.replace(exp.Subquery(this=cte.this.copy(), alias=alias, **kept))
        clause = cte.parent
        cte.pop()
        if clause and not clause.expressions:
            clause.pop()
        if sum(1 for _ in tree.walk()) > _MOST_NODES:
            raise CannotCut


def _innermost_first(node: exp.Expr) -> Iterator[exp.CTE]:
    for clause in node.find_all(exp.With):
        if clause.find_ancestor(exp.CTE) is (node.parent if isinstance(node.parent, exp.CTE) else None):
            for cte in clause.expressions:
                yield from _innermost_first(cte.this)
                yield cte


def _is_repeatable(select: exp.Select) -> bool:
    return keeps_each_row(select) and not any(isinstance(each, exp.Window) for each in select.walk())
