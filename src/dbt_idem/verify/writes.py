"""Stops a statement that would reach beyond the scratch copy, such as a hook's, before dbt sends it."""

from collections.abc import Callable
from itertools import dropwhile, pairwise

from dbt_common.events.base_types import EventMsg
from dbt_common.exceptions import DbtRuntimeError
from sqlglot.errors import TokenError

from dbt_idem.analyser.script import Statement, split_script, word

_WRITING = ("INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "CREATE", "DROP", "ALTER", "UNDROP", "LOAD")
_BEFORE_THE_NAME = (
    *("INTO", "FROM", "OR", "REPLACE", "TEMP", "TEMPORARY", "MATERIALIZED", "EXTERNAL", "SNAPSHOT", "AGGREGATE"),
    *("TABLE", "VIEW", "FUNCTION", "SCHEMA", "MODEL", "IF", "NOT", "EXISTS", "DATA", "OVERWRITE"),
)
# These act on something that the text does not name, or names in a grammar of their own.
_UNCHECKABLE = ("CALL", "EXECUTE", "EXPORT", "GRANT", "REVOKE")
_UNCHECKABLE_OBJECTS = ("ROW", "ALL", "SEARCH", "VECTOR", "PROJECT", "ORGANIZATION", "RESERVATION", "ASSIGNMENT")


def written_name(statement: Statement) -> tuple[str, ...] | None:
    """The parts of the name that a BigQuery statement writes to: empty if unknown, None if it only reads."""
    words = statement.words
    if statement.is_expression or words[0] not in (*_WRITING, *_UNCHECKABLE, "SET"):
        return None
    if words[0] == "SET":
        return () if "DATASET_ID" in words else None
    tokens = list(dropwhile(lambda token: word(token) in _BEFORE_THE_NAME, statement.tokens[1:]))
    if words[0] in _UNCHECKABLE or not tokens or word(tokens[0]) in (*_UNCHECKABLE_OBJECTS, "PROCEDURE", "CAPACITY"):
        return ()
    name = tokens[0].text
    for previous, token in pairwise(tokens):
        if not ({word(previous), word(token)} & {".", "-"} or (token.start == previous.end + 1 and word(token) != "(")):
            break
        name += token.text
    parts = tuple(name.split("."))
    is_dataset = "SCHEMA" in words[: len(words) - len(tokens)]
    return (*parts, "") if is_dataset else parts


def guard(dialect: str, escapes: Callable[[Statement], bool]) -> Callable[[EventMsg], None]:
    """A listener for dbt, which announces each statement just before it sends it."""

    def check(event: EventMsg) -> None:
        if event.info.name != "SQLQuery":
            return
        sql: str = event.data.sql
        try:
            statements = split_script(sql, dialect)
        except TokenError as error:
            raise DbtRuntimeError(f"verify did not send SQL that it cannot read: {error}") from error
        for statement in filter(escapes, statements):
            text = " ".join(sql[statement.tokens[0].start : statement.tokens[-1].end + 1].split())
            raise DbtRuntimeError(
                f"verify stopped a statement that could write outside its scratch copy: {text[:200]}\n"
                "If it comes from a hook, use --no-hooks."
            )

    return check
