"""Splits a script into plain statements. sqlglot parses those, but not the control flow around them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import ClassVar

from sqlglot import Dialect
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

_BLOCK_WORDS = ("BEGIN", "ELSE", "LOOP", "REPEAT")
_CONDITION_ENDS = {"IF": "THEN", "ELSEIF": "THEN", "WHEN": "THEN", "WHILE": "DO", "CASE": "WHEN"}
_WITHOUT_EFFECT = ("END", "COMMIT", "ROLLBACK", "TRANSACTION", "BREAK", "LEAVE", "CONTINUE", "ITERATE", "RETURN")


@dataclass(frozen=True)
class Statement:
    tokens: list[Token]
    is_expression: bool = False  # the condition of an IF, say
    declares: tuple[str, ...] = ()  # the variable of a loop, or the parameters of a procedure

    @property
    def line(self) -> int:
        return self.tokens[0].line

    @property
    def words(self) -> list[str]:
        return [word(token) for token in self.tokens]


def word(token: Token) -> str:
    """A keyword or a symbol in upper case; nothing for a string or a quoted name, whatever it spells."""
    is_quoted = token.token_type is TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")
    return "" if is_quoted else token.text.upper()


def split_script(sql: str, dialect: str) -> list[Statement]:
    """Raises sqlglot's TokenError if a quote or a comment is left open."""
    tokens = _tokenizer(dialect)(dialect=dialect).tokenize(sql)
    chunks = groupby(tokens, key=lambda token: token.token_type is TokenType.SEMICOLON)
    return [statement for is_separator, chunk in chunks if not is_separator for statement in _unwrap(list(chunk))]


@cache
def _tokenizer(dialect: str) -> type[Tokenizer]:
    base = Dialect.get_or_raise(dialect).tokenizer_class

    class ScriptTokenizer(base):  # type: ignore[misc,valid-type]
        # sqlglot would swallow all that follows BEGIN, WHILE and the like as one string.
        COMMANDS: ClassVar[set[TokenType]] = set()

    return ScriptTokenizer


def _unwrap(tokens: list[Token]) -> Iterator[Statement]:
    """Peel the control flow off the front of what stands between two semicolons."""
    while tokens:
        words = [word(token) for token in tokens]
        first = words[0]
        if first in _WITHOUT_EFFECT or first == "BEGIN TRANSACTION":
            return
        if first in _BLOCK_WORDS or words[1:2] == [":"]:
            tokens = tokens[1 if first in _BLOCK_WORDS else 2 :]
        elif first == "EXCEPTION":
            tokens = tokens[_position(words, "THEN") + 1 :]
        elif first == "CREATE" and "PROCEDURE" in words[:4]:
            body = _position(words, "BEGIN")
            yield Statement(tokens[:body], declares=_parameters(tokens[:body]))
            tokens = tokens[body:]
        elif first in _CONDITION_ENDS:
            end = _position(words, _CONDITION_ENDS[first])
            yield from [Statement(tokens[1:end], is_expression=True)] if end > 1 else []
            tokens = tokens[end if first == "CASE" else end + 1 :]
        elif first == "FOR" and (end := _position(words, "DO")) > 3:
            yield Statement(tokens[3:end], is_expression=True, declares=(tokens[1].text,))
            tokens = tokens[end + 1 :]
        elif first in ("ASSERT", "UNTIL") and (end := _position(words, "AS" if first == "ASSERT" else "END")) > 1:
            yield Statement(tokens[1:end], is_expression=True)
            return
        else:
            yield Statement(tokens)
            return


def _parameters(header: list[Token]) -> tuple[str, ...]:
    pairs = pairwise(token for token in header if word(token) not in ("IN", "OUT", "INOUT"))
    return tuple(token.text for previous, token in pairs if word(previous) in ("(", ","))


def _position(words: list[str], wanted: str) -> int:
    """Where `wanted` first stands outside brackets and CASE expressions; the length if it does not."""
    depth = 0
    for position, each in enumerate(words[1:], start=1):
        if each == wanted and depth == 0:
            return position
        depth += (each in ("(", "[", "CASE")) - (each in (")", "]", "END"))
    return len(words)
