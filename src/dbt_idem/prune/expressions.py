"""Questions about one expression, asked of its syntax alone."""

from collections.abc import Iterator

from sqlglot import exp


def own_nodes(expression: exp.Expr) -> Iterator[exp.Expr]:
    """The nodes of an expression, down to its subqueries but not inside them."""
    return expression.walk(prune=lambda node: isinstance(node, exp.Query))


def own_columns(expression: exp.Expr) -> list[exp.Column]:
    return [node for node in own_nodes(expression) if isinstance(node, exp.Column) and not node.is_star]


def contains(expression: exp.Expr, *kinds: type[exp.Expr]) -> bool:
    return any(isinstance(node, kinds) for node in own_nodes(expression))


def without_parentheses(expression: exp.Expr) -> exp.Expr:
    while isinstance(expression, exp.Paren):
        expression = expression.this
    return expression


def operands(expression: exp.Expr, connector: type[exp.Connector]) -> list[exp.Expr]:
    """The terms of a chain of ANDs or of ORs, however it is parenthesised."""
    terms, pending = [], [expression]
    while pending:
        term = without_parentheses(pending.pop())
        if isinstance(term, connector):
            pending += [term.expression, term.this]
        else:
            terms.append(term)
    return terms


def is_false(expression: exp.Expr) -> bool:
    """FALSE, or the likes of `1 = 0`."""
    if isinstance(expression, exp.EQ) and expression.left.is_int and expression.right.is_int:
        return bool(expression.left.to_py() != expression.right.to_py())
    return expression == exp.false()


def null_test(expression: exp.Expr) -> tuple[exp.Expr, bool] | None:
    """For `x IS NULL`, x and True; for `x IS NOT NULL`, x and False."""
    if isinstance(expression, exp.Not):
        inner = null_test(without_parentheses(expression.this))
        return (inner[0], not inner[1]) if inner else None
    if isinstance(expression, exp.Is) and isinstance(expression.expression, exp.Null):
        return expression.this, not expression.args.get("negate")
    return None
