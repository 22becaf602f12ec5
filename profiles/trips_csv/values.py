"""From cells to values, respelled as plain text that any engine can cast. DuckDB does the converting."""

from dataclasses import dataclass

from duckdb import DuckDBPyRelation

from trips_csv.columns import COLUMNS, BadFile

# Besides the empty cell: what R, pandas, spreadsheets and databases write for a missing value.
MISSING = r"(?i:null|none|nan|na|#?n/a|\\N)"
CLOCKS = ["%H:%M:%S", "%I:%M:%S %p", "%H:%M", "%I:%M %p", "%H:%M:%S.%f"]


@dataclass
class Spelling:
    decimal_mark: str | None
    day_first: bool


def read_values(fields: DuckDBPyRelation, date_order: str | None) -> DuckDBPyRelation:
    """Each row's line number and values. `problem` says why a row has to be mended."""
    cleaned = (
        rf"nullif(regexp_replace(trim({name}_field), '^\s*{MISSING}\s*$|^\s+|\s+$', '', 'g'), '') as {name}_cell"
        for name in COLUMNS
    )
    cells = fields.select(f"line_number, line_problem, {', '.join(cleaned)}")
    spelling = _spelling(cells, date_order)
    values = (f"{_value(f'{name}_cell', kind, spelling)} as {name}" for name, kind in COLUMNS.items())
    problem = f"{_problem(spelling)} as problem"
    return cells.select(f"*, {', '.join(values)}").select(", ".join(["line_number", problem, *COLUMNS]))


def _spelling(cells: DuckDBPyRelation, date_order: str | None) -> Spelling:
    """How the file writes numbers and dates.

    1,380 and 05/06/2014 can each be read two ways, so the rest of the file must settle it: 12.45 shows that the point
    is the decimal mark, and 05/16/2014 that the month comes first. The majority decides. The lines that disagree with
    it then fail to convert, and are named.
    """
    numbers = ", ".join(f"{name}_cell" for name, kind in COLUMNS.items() if kind in ("whole", "decimal"))
    clues = cells.select(rf"""
        concat_ws(' ', {numbers}, '') as numbers,
        trip_start_timestamp_cell as start,
        try_cast(regexp_extract(trip_start_timestamp_cell, '^(\d\d?)[-/.]\d\d?[-/.]\d{{4}}', 1) as int) as first_part,
        try_cast(regexp_extract(trip_start_timestamp_cell, '^\d\d?[-/.](\d\d?)[-/.]\d{{4}}', 1) as int) as second_part
    """)
    [(points, commas, month_first, day_first, doubtful_date)] = clues.aggregate(r"""
        count(*) filter (regexp_matches(numbers, '\.(\d\d?|\d{4,}) |(^| )0\.\d|\.\d+[eE]')),
        count(*) filter (regexp_matches(numbers, ',(\d\d?|\d{4,}) |(^| )0,\d|,\d+[eE]')),
        count(*) filter (second_part > 12),
        count(*) filter (first_part > 12),
        min(start) filter (first_part != second_part)
    """).fetchall()
    if doubtful_date and not (date_order or month_first or day_first):
        raise BadFile(
            f'no date in it shows whether "{doubtful_date}" starts with the month or the day. '
            "Set the var trips_csv_date_order to month_first, as the City's portal writes, or to day_first."
        )
    return Spelling(
        decimal_mark="," if commas > points else "." if points else None,
        day_first=date_order == "day_first" if date_order else day_first > month_first,
    )


def _value(cell: str, kind: str, spelling: Spelling) -> str:
    if kind == "text":
        return cell
    return _time(cell, spelling.day_first) if kind == "time" else _number(cell, kind, spelling.decimal_mark)


def _number(cell: str, kind: str, mark: str | None) -> str:
    """NULL unless the cell is exactly a number of this kind: a cast alone would round 12.456 and accept 1_0."""
    thousands = {".": ", ", ",": ". ", None: " "}[mark]
    dollar, decimals, sql_type = ("", "0+", "bigint") if kind == "whole" else ("([$] ?)?", r"\d\d?0*", "decimal(18, 2)")
    number = rf"(\d{{1,12}}|[1-9]\d{{0,2}}([{thousands}]\d{{3}}){{1,3}})"
    if mark:
        number += f"([{mark}]{decimals})?|[{mark}]{decimals}"
    plain = f"replace(translate({cell}, '${thousands}', ''), ',', '.')"
    # A number with an exponent, such as 1.5E+01, was written from a float, so it must be the same float once cast.
    as_float = f"try_cast(replace({cell}, ',', '.') as double)"
    return rf"""
        case
            when regexp_full_match({cell}, '([-+]?{dollar}|{dollar}-)({number})')
                then cast(cast({plain} as {sql_type}) as string)
            when regexp_full_match({cell}, '[-+]?\d+([{mark or "."}]\d+)?[eE][-+]?0?\d\d?')
                and abs({as_float}) < 1e12 and cast(try_cast({as_float} as {sql_type}) as double) = {as_float}
                then cast(cast({as_float} as {sql_type}) as string)
        end"""


def _time(cell: str, day_first: bool) -> str:
    """BigQuery's exports put " UTC" after Chicago's clock time, so that label is dropped. A real offset is not read."""
    days = ["%Y-%m-%d", "%d-%m-%Y" if day_first else "%m-%d-%Y", "%Y %b %d"]
    endings = [*(separator + clock for clock in CLOCKS for separator in " T"), ""]
    plain = rf"regexp_replace(regexp_replace({cell}, ' UTC$', ''), '^(\d+)[/.](\d+)[/.]', '\1-\2-')"
    return rf"""
        case when regexp_matches({cell}, '^(\d\d?[-/.]\d\d?[-/.])?[12]\d{{3}}\b')
            then cast(try_strptime({plain}, {[day + ending for day in days for ending in endings]}) as string)
        end"""


def _problem(spelling: Spelling) -> str:
    unconverted = " ".join(
        f"""when {name} is null and {name}_cell is not null
            then '{name} "' || left({name}_cell, 60) || '" {_expectation(kind, spelling)}'"""
        for name, kind in COLUMNS.items()
        if kind != "text"
    )
    return f"""
        case
            when line_problem is not null then line_problem
            when unique_key is null then 'unique_key is empty'
            when trip_start_timestamp_cell is null then 'trip_start_timestamp is empty'
            {unconverted}
        end"""


def _expectation(kind: str, spelling: Spelling) -> str:
    if kind == "time":
        day = "16/05/2014" if spelling.day_first else "05/16/2014"
        return f"is not a time like 2014-05-16 19:45:00 or {day} 07:45:00 PM, with a full year and no zone offset"
    if not spelling.decimal_mark:
        return "is not plain digits, and nothing in the file shows whether a point or a comma is its decimal mark"
    if kind == "whole":
        return "is not a whole number"
    return f"is not a number like 1234{spelling.decimal_mark}56, with at most two decimals"
