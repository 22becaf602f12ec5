"""The estimates as text."""

import re

from benchmarks.scratch import markdown_table

TINY_TABLE = 10**6
HEADER = ["Load", "idem, GB", "Beside", "GB", "Ratio", "Target", "Jobs", "On a 1 MB table, MB"]


def gigabytes(size):
    return f"{size / 1e9:,.{0 if size >= 1e11 else 1 if size >= 1e9 else 2}f}"


def table(cases, bills):
    return markdown_table(HEADER, [row(case, bills[case.model.name], bills[case.rival.name]) for case in cases])


def row(case, ours, theirs):
    return [
        case.title,
        gigabytes(ours.total()),
        case.rival_title,
        gigabytes(theirs.total()),
        f"{ours.total() / theirs.total():.2f}",
        str(case.target or ""),
        f"{ours.jobs} to {theirs.jobs}",
        " to ".join(f"{bill.total(TINY_TABLE) / 1e6:.0f}" for bill in (ours, theirs)),
    ]


def breakdown(bills):
    for name, bill in bills.items():
        yield f"\n{name}"
        for charge, size in zip(bill.charges, bill.by_statement(), strict=True):
            if size:
                yield f"{gigabytes(size):>9} GB  {gist(charge.sql)}"


def gist(sql):
    """Its opening words, without comments, options, or the project and dataset of each table."""
    noise = r"(?s)/\*.*?\*/|--[^\n]*|`[^`]*`\.`[^`]*`\.|(?i:options) ?\(.*?hour\)\s*\)|_[0-9a-f]{16}|`"
    return " ".join(re.sub(noise, "", sql).split())[:100]
