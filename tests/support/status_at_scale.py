"""Times `idem status` beside `dbt parse`, on 200 generated models with 1,000 loads each.

PYTHONPATH=tests:src .venv/bin/python -m support.status_at_scale [MODELS]
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from support.arrivals import Arrivals, day, windowed
from support.engines import DuckDB
from support.project import Project

LOADS = 1000


def generate(folder, count):
    """Chains of four models, each following the last. Two loads are real, and the second is copied for the rest."""
    project = Project(folder / "project", DuckDB(folder), threads=2)
    for number in range(count):
        parent = f"model_{number - 1}"
        sql = windowed(f"{{{{ ref('{parent}') }}}}", follows=[parent]) if number % 4 else windowed()
        project.write({f"models/layer_{number % 4}/model_{number}.sql": sql})
    source = Arrivals(project, days=6)
    source.run(4)
    source.run(5)
    moved = f"date '{day(0)}' + cast(n as int) - {LOADS}"
    lateness = f"'mark_day', {moved} + 4, 'from_day', {moved} + 1, 'oldest_change', {moved} + 4 - cast(n % 3 as int)"
    with project.engine.session() as run:
        for log in (f"main__idem.model_{number}__log" for number in range(count)):
            run(f"update {log} set version = {LOADS} where version = 2")
            run(
                f"insert into {log} select copied.* replace (n as version, 'load ' || n as load_id, "
                f"concat({moved} + 4 - cast(n % 3 as int), '..', {moved} + 5) as changed_days, "
                f"loaded_at - to_days(cast({LOADS} - n as int)) as loaded_at, "
                f"json_merge_patch(state, json_object('lateness', json_object({lateness}))) as state) "
                f"from {log} as copied, range(2, {LOADS}) as numbers(n) where version = {LOADS}"
            )
    return project


def timed(*arguments):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout


def main(count=200):
    with TemporaryDirectory() as folder:
        place = generate(Path(folder), count).location()
        cold, _ = timed("dbt.cli.main", "parse", "--no-partial-parse", *place)
        warm, _ = timed("dbt.cli.main", "parse", *place)
        status, report = timed("dbt_idem", "status", "--json", *place)
        page, _ = timed("dbt_idem", "status", "--html", f"{folder}/status.html", *place)
    assert [each["last_load"]["version"] for each in json.loads(report)] == [LOADS] * count
    print(f"dbt parse: {cold:.1f} s, or {warm:.1f} s from its cache. Twice that plus ten: {2 * warm + 10:.1f} s")
    print(f"idem status: {status:.1f} s, or {page:.1f} s with --html")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
