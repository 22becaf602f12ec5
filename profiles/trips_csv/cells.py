"""From a file to a table of cells under the City's names. Python's csv module does the parsing."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]

from trips_csv.columns import COLUMNS, BadFile

HEADER_WITHIN = 20
SCHEMA = pa.schema(
    {"line_number": pa.int64(), "line_problem": pa.string()} | {f"{name}_field": pa.string() for name in COLUMNS}
)

# A column that the pipeline ignores may hold a long value, such as a route.
csv.field_size_limit(max(csv.field_size_limit(), 2**21))


@dataclass
class Header:
    last_line: int
    delimiter: str
    names: list[str]


def read_cells(path: Path) -> Any:
    """An Arrow table with a row for each record. `line_problem` says why a record's fields cannot be trusted."""
    lines = _lines(path)
    top = list(islice(lines, HEADER_WITHIN))
    header = _find_header(top)
    rows = _rows(chain(top[header.last_line :], lines), header)
    batches = []
    while batch := list(islice(rows, 10_000)):
        batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=SCHEMA))
    return pa.Table.from_batches(batches, SCHEMA)


def _lines(path: Path) -> Iterator[str]:
    if not path.is_file():
        raise BadFile("there is no such file. A relative path starts where dbt was run.")
    lines_read = 0
    try:
        with io.BufferedReader(pa.input_stream(path)) as content:  # Unpacks a .gz.
            for line in io.TextIOWrapper(content, json.detect_encoding(content.peek(4))):
                lines_read += 1
                # Fixed-width exports pad a line with NULs. Spreadsheets put no-break spaces in values.
                yield line.rstrip("\0\n").replace("\u00a0", " ").replace("\u202f", " ") + "\n"
    except UnicodeDecodeError as error:
        line_number = lines_read + len(error.object[: error.start + 1].splitlines())
        raise BadFile(
            f"line {line_number}: Invalid unicode. It must be UTF-8 or UTF-16 text. Save it as CSV in UTF-8."
        ) from error
    except OSError as error:
        raise BadFile(f"it cannot be read: {error}") from error


def _find_header(top: list[str]) -> Header:
    """The record that holds the most of the City's names. A title may stand above it."""
    wanted = _plain_names(COLUMNS)
    # A wrapped header spans several lines, and the one that names the most columns shows its delimiter.
    names_line = max(top, key=lambda line: sum(name in _plain_names([line])[0] for name in wanted), default="")
    delimiter = max(",;\t|", key=names_line.count)
    readers = [csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True) for start in range(len(top))]
    candidates = [
        Header(names=_plain_names(next(reader)), last_line=start + reader.line_num, delimiter=delimiter)
        for start, reader in enumerate(readers)
    ]
    best = max(candidates, key=lambda header: sum(name in wanted for name in header.names), default=None)
    if not best or sum(name in wanted for name in best.names) < 2:
        raise BadFile(
            f"none of its first {HEADER_WITHIN} lines is a header with the columns {', '.join(COLUMNS)}. "
            "It must be UTF-8 or UTF-16 text, separated by commas, semicolons, tabs or bars."
        )
    return best


def _plain_names(fields: Iterable[str]) -> list[str]:
    """Only letters and digits count, so the portal's "Trip Start Timestamp" matches. It calls the key "Trip ID"."""
    names = [re.sub(r"[\W_]", "", field.lower()) for field in fields]
    if "tripid" in names and "uniquekey" not in names:
        names[names.index("tripid")] = "uniquekey"
    return names


def _positions(header: Header) -> list[int]:
    wanted = dict(zip(COLUMNS, _plain_names(COLUMNS), strict=True))
    faults = [
        f"{'repeats' if name in header.names else 'lacks'} {column}"
        for column, name in wanted.items()
        if header.names.count(name) != 1
    ]
    if faults:
        raise BadFile(f"its header {', '.join(faults)}.")
    return [header.names.index(name) for name in wanted.values()]


def _rows(lines: Iterable[str], header: Header) -> Iterator[list[Any]]:
    positions, width = _positions(header), len(header.names)
    for line_number, fields in _records(lines, header):
        if not "".join(fields).strip(f' \t\n\f"{header.delimiter}'):
            continue
        if len(fields) == width:
            yield [line_number, None, *[fields[position] for position in positions]]
        else:
            yield [line_number, f"{len(fields)} fields, where the header has {width}", *[None] * len(positions)]


def _records(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and its fields.

    A lenient reader lets an open quote swallow the rows after it, and a strict one refuses a space after a closing
    quote. So the lenient one gives the values, while the strict one checks a copy that has no such spaces.
    """
    lines, copy = tee(lines)
    padding = re.compile(f'" +(?=[{header.delimiter}]|$)')
    unpadded = (padding.sub('"', line) for line in copy)
    lenient = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    strict = csv.reader(unpadded, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line_number = header.last_line + 1
    try:
        for _, fields in zip(strict, lenient, strict=True):
            yield line_number, fields
            line_number = header.last_line + lenient.line_num + 1
    except csv.Error as error:
        raise BadFile(f"line {line_number}: a quoted value does not end where its field does.") from error
