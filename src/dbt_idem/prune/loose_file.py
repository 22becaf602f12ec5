"""`prune-check --sql FILE`."""

import json
from dataclasses import replace
from pathlib import Path

from dbt_idem.console.errors import CannotRun
from dbt_idem.console.terminal import Terminal
from dbt_idem.prune.layout import Catalog, Layout, short_name
from dbt_idem.prune.reads import Read
from dbt_idem.prune.statements import analyse


def check_file(path: Path, layouts: list[Layout], terminal: Terminal) -> list[Read]:
    reads = analyse(_read_sql(path), Catalog(list(layouts)))
    if not reads and not layouts:
        raise CannotRun("Nothing to check: name the tables' layouts with --partition or --cluster.")
    for name in (short_name(layout.name) for layout in layouts):
        if all(read.table != name for read in reads):
            terminal.warn(f"found no read of {name} in {path}.")
    return [replace(read, file=str(path)) for read in reads]


def _read_sql(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise CannotRun(f"Cannot read {path}: {error.strerror}.") from error
    # Keywords and the names that matter are ASCII, so a legacy encoding can garble only comments and strings.
    text = content.decode(json.detect_encoding(content), errors="replace")
    if "\0" in text:
        raise CannotRun(f"{path} is not text. Save it as UTF-8.")
    if not text.strip():
        raise CannotRun(f"{path} is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
