"""Loading real trips into the example pipeline from CSV files, however they were saved."""

import csv
import gzip
import io
import re
from collections import Counter
from datetime import datetime
from decimal import Decimal

import pytest
from dbt_common.exceptions import DbtRuntimeError

from support import ROOT, SHARED_DATA
from trips_csv.deliveries import read_deliveries

REAL_TRIPS = SHARED_DATA / "taxi" / "trips.csv"
HEADER = (ROOT / "seeds" / "raw_trips.csv").read_text(encoding="utf-8").splitlines()[0].split(",")[1:]
TRIPS = [
    ["a1", "2014-05-16 19:45:00", "1380", "12.60", "60", "", "1027.05", "0.00", "Cash", 'Café "Cab", Inc.; West'],
    ["b2", "2014-03-07 00:15:00", "0", "0.00", "", "8", "0.50", "2.25", "Credit Card", ""],
    ["c3", "2014-03-07 12:00:00", "300", "1.10", "32", "8", "-5.00", "0.00", "No Charge", "Night Owl's Cab"],
]


def written(trips=TRIPS, header=HEADER, time=None, number=str, **dialect):
    """The trips as CSV text, with their times and numbers respelled."""
    text = io.StringIO()
    writer = csv.writer(text, **{"lineterminator": "\n"} | dialect)
    writer.writerow(header)
    for key, start, *values in trips:
        start = datetime.fromisoformat(start).strftime(time) if time else start
        writer.writerow([key, start, *(value and number(value) for value in values[:6]), *values[6:]])
    return text.getvalue()


def with_commas(number):
    return f"{Decimal(number):,}"


def in_german(number):
    return with_commas(number).translate(str.maketrans(",.", ".,"))


PLAIN = written()
PORTAL_TIME = "%m/%d/%Y %I:%M:%S %p"
SAME_TRIPS = {
    "plain.csv": PLAIN,
    "bom-crlf.csv": "\ufeff" + written(lineterminator="\r\n"),
    "cr.csv": written(lineterminator="\r"),
    "mixed-endings.csv": PLAIN.replace("\n", "\r\n", 2).rstrip(),
    "utf-16-tabs.txt": written(delimiter="\t").encode("utf-16"),
    "all-quoted.csv": written(header=[name.upper() for name in HEADER], quoting=csv.QUOTE_ALL, delimiter="|"),
    "title-and-blank-rows.csv": "Taxi trips\n\n" + PLAIN + "\n,,,,,,,,,\n",
    "padded.csv": PLAIN.replace(",Cash,", ",\u00a0Cash ,  ").replace(",,", ", NA ,"),
    "padded-quotes.csv": PLAIN.replace(",Cash,", ', "Cash" ,').replace('West"', 'West"  '),
    "padded-with-nuls.csv": PLAIN.replace("\n", "\0\0\n"),
    "wrapped-header.csv": written(header=[name.replace("_", "\n") for name in HEADER]),
    "reordered.csv": "\n".join(
        ",".join('"{}"'.format(cell.replace('"', '""')) for cell in ["extra", *reversed(row)])
        for row in [HEADER, *TRIPS]
    ),
    "portal.csv": written(
        header=["Trip ID", *(name.replace("_", " ").title() for name in HEADER[1:])],
        time=PORTAL_TIME,
        number=lambda number: "$" * ("." in number) + with_commas(number),
    ),
    "german.csv": written(time="%d.%m.%Y %H:%M", number=in_german, delimiter=";"),
    "day-first.csv": written(time="%d/%m/%Y %I:%M:%S %p"),
    "pandas.csv": written(time="%Y-%m-%dT%H:%M:%S.%f", number=lambda number: str(float(number))),
    "exponents.csv": written(number=lambda number: f"{float(number):.5E}"),
    "numpy.csv": written(number=lambda number: f"{float(number):.18e}"),
    "german-exponents.csv": written(number=lambda number: f"{float(number):.5E}".replace(".", ","), delimiter=";"),
    "utf-16-big-endian.csv": ("\ufeff" + PLAIN).encode("utf-16-be"),
    "commas-in-title-and-header.csv": "Fares, tips, and more, 2014\n"
    + written([[*trip, "x"] for trip in TRIPS], header=[*HEADER, "Note, if any"], delimiter=";"),
    "bigquery-export.csv.gz": gzip.compress(written(time="%Y-%m-%d %H:%M:%S UTC").encode()),
    'it\'s "plain" {too}.csv': PLAIN,
    "fare=9/[p]l*n.csv": PLAIN,
}
BROKEN = {
    "not text": (b"PK\x03\x04\x00\xd8\x00\xd8", "It must be UTF-8 or UTF-16 text"),
    "empty": ("", "none of its first 20 lines is a header"),
    "header only": (written([]), "a header but no trips"),
    "missing column": (PLAIN.replace("fare", "price"), "its header lacks fare"),
    "repeated column": (PLAIN.replace("company", "company,Fare"), "its header repeats fare"),
    "windows-1252": (PLAIN.encode("cp1252"), "line 2: Invalid unicode"),
    "cut short": (PLAIN[:-30], "line 4: 8 fields, where the header has 10"),
    "unquoted decimal comma": (PLAIN.replace("0.50", "0,50"), "line 3: 11 fields, where the header has 10"),
    "open quote": (PLAIN.replace("Night", '"Night'), "line 4: a quoted value does not end"),
    "open quote above a quoted value": (
        PLAIN.replace("Credit Card,", 'Credit Card,"West').replace("Night Owl's Cab", '"Owl"'),
        "line 3: a quoted value does not end",
    ),
    "bad line below a line break": (PLAIN.replace("; ", "\n").replace("b2", ""), "line 4: unique_key is empty"),
    "no key": (PLAIN.replace("b2", ""), "line 3: unique_key is empty"),
    "total row": (PLAIN + "Total,,,,,,1022.55,,,\n", "line 5: trip_start_timestamp is empty"),
    "third decimal": (PLAIN.replace("0.50", "0.505"), 'line 3: fare "0.505" is not a number'),
    "third decimal by exponent": (PLAIN.replace("0.50", "5.05E-01"), 'line 3: fare "5.05E-01" is not a number'),
    "huge exponent": (PLAIN.replace("0.50", "5E+30"), 'line 3: fare "5E+30" is not a number'),
    "fraction of a second": (PLAIN.replace(",300,", ",300.5,"), 'trip_seconds "300.5" is not a whole number'),
    "two decimal marks": (PLAIN.replace("0.50", '"0,50"'), 'fare "0,50" is not a number like 1234.56'),
    "no decimal mark": (
        written([["a1", "2014-05-16", "1", "1", "1", "1", "1.250", "0", "Cash", ""]]),
        "whether a point or a comma",
    ),
    "zone offset": (written(time="%Y-%m-%d %H:%M:%S+02:00"), "no zone offset"),
    "short year": (written(time="%m/%d/%y %H:%M"), '"05/16/14 19:45" is not a time'),
    "doubtful dates": (written(TRIPS[1:], time=PORTAL_TIME), "Set the var trips_csv_date_order"),
    "two date orders": (written(time=PORTAL_TIME).replace("03/07", "13/07", 1), '"13/07/2014 12:15:00 AM" is not'),
    "conflicting rows": (PLAIN + "b2,2014-03-07 00:15:00,0,0,,8,9.50,0,Cash,\n", "share a unique_key but differ"),
}


def save(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


@pytest.mark.engines("duckdb")
def test_a_file_saved_another_way_gives_the_same_trips(pipeline, tmp_path):
    save(tmp_path / "fare=9/plan.csv", written(TRIPS[:1]))  # What the last name would match as a pattern.
    paths = [save(tmp_path / name, content) for name, content in SAME_TRIPS.items()]
    two_lines = save(tmp_path / "line-break.csv", PLAIN.replace("; ", "\n\n").replace("\n", "\r\n"))
    pipeline.dbt("run", "--select", "bronze_trips", vars={"trips_csv": [*paths, two_lines]})

    expected = Counter(tuple(text or None for text in trip) for trip in TRIPS)
    for delivery, name in enumerate(SAME_TRIPS, start=1):
        assert pipeline.counted("bronze_trips", ", ".join(HEADER), f"delivery_id = {delivery}") == expected, name
    companies = pipeline.counted("bronze_trips", "company", f"delivery_id = {len(paths) + 1}")
    assert companies == Counter([('Café "Cab", Inc.\n\nWest',), (None,), ("Night Owl's Cab",)])
    # Databases that release 0.1.0 loaded hold these origins for these files, and must go on knowing them.
    assert set(pipeline.counted("bronze_trips", "origin", "delivery_id <= 2")) == {
        ("csv 33dc4754cccaeb8b1bc78011d5fdb9df",),
        ("csv f57c871a4fe99af46eb67df5fc9a4597",),
    }


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_or_doubtful_file_is_refused_with_its_cause(tmp_path, name):
    content, cause = BROKEN[name]
    with pytest.raises(DbtRuntimeError, match=re.escape(cause)):
        read_deliveries([save(tmp_path / "trips.csv", content)], date_order=None)


@pytest.mark.engines("duckdb")
def test_a_refused_file_fails_the_run_and_loads_nothing(pipeline, tmp_path):
    path = tmp_path / "trips.csv"
    run, vars = ("run", "--select", "bronze_trips"), {"trips_csv": str(path)}
    assert "there is no such file" in pipeline.refusal(*run, vars=vars)
    content, cause = BROKEN["total row"]
    save(path, content)
    assert cause in pipeline.refusal(*run, vars=vars)
    assert pipeline.engine.tables() == []


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize(("order", "day"), [("month_first", "2014-03-07"), ("day_first", "2014-07-03")])
def test_a_var_settles_doubtful_dates(pipeline, tmp_path, order, day):
    path = save(tmp_path / "trips.csv", written(TRIPS[2:], time=PORTAL_TIME))
    pipeline.dbt("run", "--select", "bronze_trips", vars={"trips_csv": path, "trips_csv_date_order": order})
    assert list(pipeline.counted("bronze_trips", "trip_start_timestamp")) == [(f"{day} 12:00:00",)]


@pytest.mark.engines("duckdb")
def test_other_trips_are_never_skipped_or_mixed_in(pipeline, tmp_path):
    run = ("run", "--select", "bronze_trips+")
    first = save(tmp_path / "first.csv", PLAIN)
    second = save(tmp_path / "second.csv", written([["d4", *TRIPS[0][1:]], TRIPS[1]]).replace("0.50", "7.50"))

    pipeline.dbt("run", "--select", "@bronze_trips")  # With the company tables that gold joins to trips.
    before = pipeline.contents()
    refusal = pipeline.refusal(*run, vars={"trips_csv": first})
    assert "holds trips from the generated seed" in refusal
    assert "--full-refresh" in refusal
    assert pipeline.contents() == before

    pipeline.dbt(*run, "--full-refresh", vars={"trips_csv": first})
    save(tmp_path / "first.csv", SAME_TRIPS["portal.csv"])
    pipeline.dbt("run", "--select", "+gold_daily_trips", vars={"trips_csv": first})
    assert pipeline.totals() == (2, 3, Decimal("1022.55"))

    pipeline.dbt(*run, vars={"trips_csv": [first, second]})
    assert pipeline.totals() == (2, 4, Decimal("2056.60"))

    before = pipeline.contents()
    save(tmp_path / "first.csv", written(TRIPS[:2]))
    for vars in ({"trips_csv": [first, second]}, {"trips_csv": second}, {}):
        assert "holds trips from other CSV content" in pipeline.refusal(*run, vars=vars)
    pipeline.dbt("compile", "--select", "bronze_trips")
    assert pipeline.contents() == before

    pipeline.dbt("run", "--select", "bronze_trips", "--full-refresh")
    left_behind = pipeline.attempt("test", "--select", "gold_adds_up_to_bronze")
    assert left_behind.results["gold_adds_up_to_bronze"].status == "fail"


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake", on_request=["lake"])
@pytest.mark.shared_data("taxi/trips.csv")
def test_real_trips(pipeline):
    pipeline.dbt("build", "--select", "@bronze_trips", vars={"trips_csv": str(REAL_TRIPS)})
    assert pipeline.totals() == (1423, 15002, Decimal("176546.78"))

    before = pipeline.contents()
    pipeline.dbt("run", "--select", "bronze_trips+", vars={"trips_csv": str(REAL_TRIPS)})
    assert pipeline.contents() == before
