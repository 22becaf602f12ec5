"""sqlglot does not take every column for one, and a change in a column that the analyser misses would go unseen.

    select status.upper(), json_type(doc -> 'a'), date_trunc(grain, ts) from orders

sqlglot takes `status` for a schema, `doc` for a lambda's parameter and `grain` for a unit. The first two are made
columns again. Any other name that stands where a column could, and is none in the tree, is reported as lost.
"""

import re

from sqlglot import Parser, exp
from sqlglot.tokenizer_core import Token

_TAKES_A_LAMBDA = re.compile(r"((list|array)_)?(transform|apply|filter|reduce)")
_BUILT_IN_SCHEMAS = ("main", "system", "pg_catalog")
# The nodes in which an identifier names something, and so is no operand.
_NAMING = (exp.Column, exp.Table, exp.TableAlias, exp.ColumnDef, exp.Join, exp.Window, exp.Unnest, exp.Aliases)
_OPERATORS = (",", ".", "+", "-", "*", "/", "=", "||")
# BigQuery and Spark take these bare, where DuckDB would look for a column.
_UNITS = re.compile(r"(iso)?(year|week)|quarter|month|date|\w*day|dayof\w+|hour|minute|\w*second")


def restore_columns(tree: exp.Expr) -> None:
    """For DuckDB, in which `x.f(y)` is `f(x, y)`, and an arrow is a lambda only where a function takes one."""
    for node in reversed(list(tree.find_all(exp.Dot, exp.Lambda))):
        if isinstance(node, exp.Lambda) and not _is_lambda(node):
            _make_columns(node)
        elif _is_call_on_a_value(node):
            call = node.replace(node.expression)
            call.set("expressions", [node.this, *call.expressions])
            _make_columns(call)


def lost_names(tree: exp.Expr, tokens: list[Token], dialect: str) -> set[str]:
    """In lower case. Most are keywords, so only those that are also a column's name are cause for doubt."""
    identifiers = list(tree.find_all(exp.Identifier))
    kept = {each.meta.get("start") for each in identifiers}
    dropped = (
        token.text
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if before.text in ("(", "[", *_OPERATORS) and after.text in (")", "]", *_OPERATORS)
        if token.start not in kept and token.token_type in Parser.ID_VAR_TOKENS
    )
    names = {name.lower() for name in (*dropped, *(each.name for each in identifiers if _is_operand(each)))}
    return {name for name in names if dialect == "duckdb" or not _UNITS.fullmatch(name)}


def _is_call_on_a_value(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Dot) or not isinstance(node.expression, exp.Anonymous):
        return False
    is_schema = isinstance(node.this, exp.Identifier | exp.Dot) and node.this.name.lower() in _BUILT_IN_SCHEMAS
    return not is_schema and not isinstance(node.parent, exp.Table | exp.Lateral)


def _is_lambda(node: exp.Expr) -> bool:
    call = node.parent
    if isinstance(call, exp.Anonymous):
        is_first = node.index == 0 and not _is_call_on_a_value(call.parent or call)
        return bool(_TAKES_A_LAMBDA.fullmatch(call.name.lower())) and not is_first and node.index != 2
    is_second = isinstance(call, exp.Transform | exp.ArrayFilter | exp.Reduce) and node.arg_key != "this"
    return is_second or isinstance(call, exp.Columns) or bool(node.args.get("colon"))


def _make_columns(node: exp.Expr) -> None:
    for identifier in [each for each in node.find_all(exp.Identifier) if _is_operand(each, is_duckdb=True)]:
        path = identifier.parent
        if isinstance(path, exp.Dot) and isinstance(path.expression, exp.Identifier):
            path.replace(exp.Column(this=path.expression, table=identifier))
        else:
            identifier.replace(exp.Column(this=identifier.copy()))


def _is_operand(identifier: exp.Identifier, is_duckdb: bool = False) -> bool:
    """Whether it stands for a value, and is no parameter of a lambda."""
    parent, role = identifier.parent, identifier.arg_key
    is_field = isinstance(parent, exp.Dot | exp.Comprehension) and role in ("expression", "position")
    is_label = isinstance(parent, exp.PropertyEQ | exp.Kwarg | exp.Anonymous) and role == "this"
    if isinstance(parent, _NAMING) or role == "alias" or is_field or is_label or identifier.find_ancestor(exp.Pivot):
        return False
    around: exp.Expr | None = identifier
    while around := around and around.find_ancestor(exp.Lambda):
        is_bound = identifier.name.lower() in (each.name.lower() for each in around.expressions)
        if is_bound and (not is_duckdb or _is_lambda(around)):
            return False
    return True
