"""Replays four weeks of generated loads, and takes the manual's screenshot of the status page.

PYTHONPATH=tests:src .venv/bin/python -m support.status_picture docs/status.png
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from dbt_idem.cli import main as idem
from support.arrivals import START, day, windowed
from support.browser import chromium, opened
from support.engines import DuckDB
from support.project import Project
from support.status_checks import RECOMPUTED

FIRST, LAST = 10, 37
EARLIER_DAYS = 365
MODELS = {
    "staging/orders": windowed("raw_orders"),
    "staging/page_views": windowed("raw_page_views"),
    "marts/daily_revenue": RECOMPUTED + "select day, sum(amount) as revenue from {{ ref('orders') }} group by day",
    "reports/best_days": RECOMPUTED + "select *, rank() over (order by revenue) as n from {{ ref('daily_revenue') }}",
}


def deliver(engine, today):
    """Some orders are corrected or cancelled after a day or two. From the third week, some views are six days late."""
    days = f"select n, date '{START}' + cast(n as int) as day from range({-EARLIER_DAYS}, {today + 1}) as days(n)"
    rows = f"select * from ({days}), range(9000) as ids(id)"
    busy = "id < 5000 + hash(n) % 2000 + if(isodow(day) > 5, 0, 2000)"
    age = f"({today} - n)"
    engine.query(
        f"create or replace view raw_orders as select id, day, id % 90 + ({age} > hash(n, 1) % 2 and id % 6 = 0)::int "
        f"as amount from ({rows}) where {busy} and not ({age} > 0 and id % 25 = 0)"
    )
    engine.query(
        f"create or replace view raw_page_views as select id, day from ({rows}) where {busy} "
        f"and {age} >= case when id % 9 = 0 and n > 21 and n % 3 > 0 then 6 when id % 5 = 0 then hash(n) % 4 else 0 end"
    )


def replay(folder):
    engine = DuckDB(folder)
    project = Project(folder, engine, name="shop")
    project.write({f"models/{name}.sql": sql for name, sql in MODELS.items()})
    for today in range(FIRST, LAST + 1):
        deliver(engine, today)
        selection = ["--select", "staging"] if today < LAST - 4 else []
        wider = {"lookback_days": 14} if today == LAST - 3 else {}
        project.dbt("run", *selection, vars={"idem_now": f"{day(today)}T23:00:00", **wider})
    # The log has the real clock, by which the four weeks took a minute.
    with engine.session() as run:
        for log in (f"main__idem.{Path(name).name}__log" for name in MODELS):
            days_ago = f"to_days(cast((select max(version) from {log}) - version as int))"
            run(f"update {log} set loaded_at = timestamptz '{day(LAST)} 23:00:00+00' - {days_ago}")
    return project


def photograph(project, picture):
    file = project.folder / "status.html"
    idem(["status", *project.location(), "--html", str(file)])
    text = file.read_text(encoding="utf-8").replace(f"{project.folder}/", "")
    file.write_text(re.sub(r", as of .*? UTC", "", text, count=1), encoding="utf-8")
    with chromium() as browser, opened(browser, file, height=1200) as page:
        page.wait_for_function("() => [...document.querySelectorAll('.chart')].every(e => e.querySelector('svg'))")
        page.screenshot(path=picture, full_page=True)


def main(picture):
    with TemporaryDirectory() as folder:
        photograph(replay(Path(folder)), picture)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
