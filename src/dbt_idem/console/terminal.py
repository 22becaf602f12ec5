"""Reports go to standard output; progress and notes to standard error, and nowhere when only JSON is wanted."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

# A pipe or a CI log has no width, and names that are folded to fit 80 columns cannot be searched for.
_WIDTH_OF_A_PIPE = 160
_HOUR = 3600


class Terminal:
    def __init__(self, only_json: bool) -> None:
        self.only_json = only_json
        self._out, self._err = _console(stderr=False), _console(stderr=True)

    def progress(self, message: str) -> None:
        if not self.only_json:
            self._err.print(message, style="dim", soft_wrap=True)

    @contextmanager
    def progress_bar(self, total: int) -> Iterator[Callable[[int, str], None]]:
        """Yields a function to call with the number of steps done and the next one's name. A log gets a line each."""
        if self.only_json or not self._err.is_terminal:
            yield lambda done, name: self.progress(f"[{done + 1}/{total}] {name}")
            return
        name_column = TextColumn("{task.description}", markup=False)
        columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), name_column
        with Progress(*columns, console=self._err, transient=True, speed_estimate_period=_HOUR) as bar:
            task = bar.add_task("", total=total)
            yield lambda done, name: bar.update(task, completed=done, description=name)

    def warn(self, message: str) -> None:
        self._err.print(f"idem: {message}", style="yellow", soft_wrap=True)

    def line(self, text: str = "", style: str | None = None) -> None:
        self._out.print(text, style=style, soft_wrap=True)

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for header in headers:
            table.add_column(Text(header), overflow="fold")
        for row in rows:
            table.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
        self._out.print(table)

    def json(self, report: object) -> None:
        print(json.dumps(report, indent=2))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _console(stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, _WIDTH_OF_A_PIPE)
    return console
