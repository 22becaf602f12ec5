"""Turns text into one query's tree, and gives up early on text that is too large."""

import logging
from itertools import accumulate

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from dbt_idem.analyser.misread import lost_names, restore_columns

MOST_CHARACTERS = 200_000
MOST_BRACKETS = 40
_DEPTH = {TokenType.L_PAREN: 1, TokenType.L_BRACKET: 1, TokenType.R_PAREN: -1, TokenType.R_BRACKET: -1}

# What sqlglot cannot parse is reported as an error here, and its own warning would only repeat that.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


class CannotAnalyse(Exception):
    """The SQL is beyond the analyser. The message says in what way, as a clause."""


def tokens_of(sql: str, dialect: str) -> list[Token]:
    if len(sql) > MOST_CHARACTERS:
        raise CannotAnalyse(f"its SQL is longer than {MOST_CHARACTERS:,} characters")
    try:
        tokens = Dialect.get_or_raise(dialect).tokenize(sql)
    except TokenError as error:
        raise CannotAnalyse("a quote or a comment in its SQL is never closed") from error
    if max(accumulate(_DEPTH.get(token.token_type, 0) for token in tokens), default=0) > MOST_BRACKETS:
        raise CannotAnalyse(f"its SQL is nested more than {MOST_BRACKETS} brackets deep")
    return tokens


def parse(sql: str, dialect: str) -> exp.Query:
    """The tree's `meta["lost"]` has the names in the text that it may have misread."""
    tokens = tokens_of(sql, dialect)
    try:
        # The parser tries some calls twice, which doubles its work at each level if they are nested.
        statements = Dialect.get_or_raise(dialect).parser(max_nodes=10_000 + 5 * len(tokens)).parse(tokens, sql)
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError) or "Maximum number" in str(error):
            raise CannotAnalyse("its SQL is nested too deeply") from error
        near = error.errors[0].get("highlight") if error.errors else ""
        raise CannotAnalyse(f"its SQL cannot be parsed near `{near}`") from error
    match [each for each in statements if each and not isinstance(each, exp.Semicolon)]:
        case [exp.Query() as query]:
            if dialect == "duckdb":
                restore_columns(query)
            query.meta["lost"] = lost_names(query, tokens, dialect)
            return query
    raise CannotAnalyse("its SQL is not one SELECT")
