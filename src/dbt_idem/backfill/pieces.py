"""Cuts a range of days into pieces."""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from dbt_idem.loads.days import DAY, period_end, period_start


@dataclass(frozen=True)
class Piece:
    first: date
    last: date

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}..{self.last}"


@dataclass(frozen=True)
class Request:
    first: date
    last: date
    chunk: str

    def pieces(self, grain: str = "day") -> list[Piece]:
        """A load takes in whole periods of the model's `window_grain`, so no cut is made inside one."""
        cuts, day = {self.first, self.last + DAY}, self.first
        while (day := period_end(day, self.chunk) + DAY) <= self.last:
            cuts.add(max(period_start(day, grain), self.first))
        return [Piece(first, end - DAY) for first, end in pairwise(sorted(cuts))]
