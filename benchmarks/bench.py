"""Time idem beside dbt's own materializations, with real dbt on DuckDB, and print Markdown tables."""

import argparse
import os
import platform
import sys
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from statistics import median

from benchmarks.bench_cases import GROUPS, LIMITED, RACES, SCALING, Case
from benchmarks.bench_chart import chart
from benchmarks.bench_data import generate
from benchmarks.bench_project import MODELS, shop_runs, whole_run
from benchmarks.bench_runs import Lane, Measurement
from benchmarks.scratch import markdown_table

MEGABYTE = 2**20


def interleaved(lanes: list[Lane], repeats: int) -> list[Measurement]:
    """Each lane's medians. The lanes take turns, so that a slow spell of the machine hits them alike."""
    rounds = [[lane.measure() for lane in lanes] for _ in range(repeats)]
    medians = []
    for lane, runs in zip(lanes, zip(*rounds, strict=True), strict=True):
        lane.close()
        times = ", ".join(f"{run.seconds:.2f}" for run in runs)
        print(f"  {lane.case.title}, {lane.contender.name} on {lane.case.start}: {times} s", file=sys.stderr)
        medians.append(
            Measurement(
                median(run.seconds for run in runs),
                median(run.warm_up_seconds for run in runs),
                int(median(run.peak_memory for run in runs)),
                int(median(run.growth for run in runs)),
                runs[0].fingerprint,
                runs[0].recomputed,
            )
        )
    return medians


def verdict(ratio: float, target: float) -> str:
    return f"{target:g}: {'met' if ratio <= target else '**missed**'}"


def race(data: Path, cases: list[Case], repeats: int, chart_path: Path | None) -> str:
    rows, ratios = [], []
    for case in cases:
        assert case.target
        lanes = [Lane(data, case, case.idem, case.memory_limit), *(Lane(data, case, each) for each in case.beside)]
        ours, *theirs = interleaved(lanes, repeats)
        if case.memory_limit:
            lanes[0].built.unlink()  # so that `limit` has a build of its own to time
        judge = min(theirs, key=lambda other: other.seconds) if case.to_fastest else theirs[0]
        ratios.append((case.title, ours.seconds / judge.seconds))
        for contender, other in zip(case.beside, theirs, strict=True):
            if other.fingerprint != ours.fingerprint:
                sys.exit(f"{case.title}: idem and {contender.name} left different rows")
            ratio = ours.seconds / other.seconds
            rows.append(
                [
                    case.title if other is theirs[0] else "",
                    contender.name,
                    ours.recomputed,
                    f"{ours.seconds:.2f} / {other.seconds:.2f}",
                    f"{ratio:.2f}",
                    verdict(ratio, case.target) if other is judge else "",
                    f"{ours.warm_up_seconds:.2f} / {other.warm_up_seconds:.2f}",
                    f"{ours.peak_memory // MEGABYTE} / {other.peak_memory // MEGABYTE}",
                    f"{ours.growth // MEGABYTE} / {other.growth // MEGABYTE}",
                ]
            )
    if chart_path:
        chart_path.write_text(chart(ratios), encoding="utf-8")
    header = ["Load", "Beside", "Recomputed", "Seconds", "Ratio", "Target"]
    return markdown_table([*header, "First model, s", "Peak memory, MB", "File growth, MB"], rows)


def scale(data: Path, cases: list[Case], repeats: int) -> str:
    rows = []
    for case in cases:
        small, large = interleaved(
            [Lane(data, each, case.idem) for each in (replace(case, start="last_tenth"), case)], repeats
        )
        ratio = large.seconds / small.seconds
        rows.append([case.title, f"{small.seconds:.2f}", f"{large.seconds:.2f}", f"{ratio:.2f}", verdict(ratio, 1.5)])
    return markdown_table(["Load", "On 1 million rows, s", "On 10 million rows, s", "Ratio", "Target"], rows)


def limit(data: Path, cases: list[Case]) -> str:
    rows = []
    for case in cases:
        lane = Lane(data, case, case.idem, memory_limit="2GB")
        (load,) = interleaved([lane], 1)
        assert lane.build
        lane.built.unlink()
        peak = max(lane.build.peak_memory, load.peak_memory) // MEGABYTE
        rows.append(
            [case.title, f"{lane.build.results['measured']['execution_time']:.1f}", f"{load.seconds:.1f}", str(peak)]
        )
    return markdown_table(
        ["Under `memory_limit: 2GB`", "First build, s", "Next load, s", "Peak of the process, MB"], rows
    )


def project(folder: Path, repeats: int) -> str:
    titles = [
        (f"{MODELS} tiny lookback models beside delete+insert, CPU seconds", 1.3),
        ("The same, peak memory in MB", 1.2),
        ("The shop beside table after one new order, CPU seconds", 1.3),
        ("The same with nothing changed", 1.0),
    ]
    rows = [
        [title, f"{ours:.1f} / {theirs:.1f}", f"{ours / theirs:.2f}", verdict(ours / theirs, target)]
        for (title, target), (ours, theirs) in zip(
            titles, whole_run(folder, repeats) + shop_runs(folder, repeats), strict=True
        )
    ]
    return markdown_table(["A whole run", "idem / built-in", "Ratio", "Target"], rows)


def main() -> None:
    keys = [case.key for case in RACES + SCALING + LIMITED] + ["project"]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    cases = f"{', '.join(keys)}; or a group of recompute_changed's cases: {', '.join(GROUPS)}"
    parser.add_argument("--only", nargs="+", choices=[*keys, *GROUPS], default=keys, metavar="CASE", help=cases)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rows", type=int, default=10_000_000, help="deliveries shrink with it; titles do not")
    parser.add_argument("--chart", type=Path, help="also draw the ratios into this SVG file")
    options = parser.parse_args()
    if options.repeats < 1 or options.rows < 10_000:
        parser.error("--repeats must be at least 1, and --rows at least 10000")
    options.only += [case.key for name, group in GROUPS.items() if name in options.only for case in group]
    races, scaling, limited = (
        [case for case in group if case.key in options.only] for group in (RACES, SCALING, LIMITED)
    )

    print(
        f"{options.rows:,} generated rows; medians of {options.repeats}; {os.cpu_count()} cores, {platform.machine()}; "
        + ", ".join(f"{name} {version(name)}" for name in ("duckdb", "dbt-core", "dbt-duckdb"))
        + ". Pairs are idem / built-in.",
        flush=True,
    )
    with tempfile.TemporaryDirectory(prefix="idem-bench-") as folder:
        data = Path(folder) / "data.duckdb"
        wanted = {table for case in races + scaling + limited for table in (case.start, case.delivery)}
        generate(data, options.rows, wanted | ({"last_tenth"} if scaling else set()))
        if races:
            print(f"\n{race(data, races, options.repeats, options.chart)}", flush=True)
        if scaling:
            print(f"\n{scale(data, scaling, options.repeats)}", flush=True)
        if limited:
            print(f"\n{limit(data, limited)}", flush=True)
        if "project" in options.only:
            print(f"\n{project(Path(folder), options.repeats)}")


if __name__ == "__main__":
    main()
