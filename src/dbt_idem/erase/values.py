"""The values to erase. No message shows one, so each has a label."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dbt_idem.console.errors import CannotRun

_SEPARATOR = r"[,;\t|]"


@dataclass(frozen=True)
class Values:
    column: str
    by_label: dict[str, str]

    def looks_tabular(self, label: str) -> bool:
        """Whether the value has quotes or separators, which a spreadsheet may have added."""
        return bool(re.search(f'^".*"$|{_SEPARATOR}', self.by_label[label]))


def requested_values(terms: Sequence[str], file: Path | None) -> Values:
    pairs = [term.partition("=") for term in terms]
    column = pairs[0][0].strip()
    if not column or any(name.strip().lower() != column.lower() for name, _, _ in pairs):
        raise CannotRun("Erase by one column at a time, and name it for each value, as in: id=42 id=43")
    by_label = {f"value {number}": value for number, (_, equals, value) in enumerate(pairs, 1) if equals}
    if not (by_label or file):
        raise CannotRun("Give a value, as in id=42, or a file of them with --file.")
    return Values(column, by_label | (_lines(file, column) if file else {}))


def _lines(file: Path, column: str) -> dict[str, str]:
    """Blank lines, spaces around a value and a heading that is the column's name are passed over."""
    try:
        content = file.read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise CannotRun(f"Cannot read {file}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise CannotRun(f"{file} is not UTF-8. Save it as UTF-8.") from None
    if "\0" in text:
        raise CannotRun(f"{file} is not text. Save it as UTF-8.")
    numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
    lines = [(f"line {number}", line.strip()) for number, line in numbered if line.strip()]
    if lines and lines[0][1].lower() == column.lower():
        del lines[0]
    for label, line in lines:
        if column.lower() in (field.strip(' "') for field in re.split(_SEPARATOR, line.lower())):
            raise CannotRun(
                f"{file} has a table's heading on {label}. Keep only the values, one to a line, with no title, "
                "quotes or other columns."
            )
    if not lines:
        raise CannotRun(f"{file} has no values.")
    return dict(lines)
