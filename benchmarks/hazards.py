"""Give the same awkward inputs to dbt's built-in materializations and to idem, and print what each leaves."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.hazard_cases import HAZARDS, Hazard
from benchmarks.scratch import ScratchProject, config, markdown_table

SIDES = ("built_in", "idem")


def models(hazard: Hazard, delivery: str) -> dict[str, str]:
    rows = f"(values {delivery or '(0, 0, 0)'}) as given (id, day, v) where {bool(delivery)}"
    source = f"select id, date '2025-12-31' + day::int as d, v from {rows}"
    files = {f"models/source_{hazard.number}.sql": config(materialized="view") + source}
    for number, side in enumerate(SIDES):
        name = f"{side}_{hazard.number}"
        files[f"models/{name}.sql"] = getattr(hazard, side).replace(
            "SOURCE", f"{{{{ ref('source_{hazard.number}') }}}}"
        )
        if hazard.gold:
            files[f"models/{name}_gold.sql"] = hazard.gold[number].replace("UPSTREAM", name)
    return files


def play(project: ScratchProject) -> set[str]:
    """Loads every delivery, and returns the models whose last load failed."""
    failed: set[str] = set()
    for step in range(max(len(hazard.deliveries) for hazard in HAZARDS)):
        by_flag: dict[str | None, list[Hazard]] = {}
        for hazard in HAZARDS:
            if step < len(hazard.deliveries):
                by_flag.setdefault(hazard.last_flag if step == len(hazard.deliveries) - 1 else None, []).append(hazard)
        for flag, hazards in by_flag.items():
            shutil.rmtree(project.folder / "models", ignore_errors=True)
            for hazard in hazards:
                project.write(models(hazard, hazard.deliveries[step]))
            results = project.dbt("run", *filter(None, [flag])).results
            failed = (failed - results.keys()) | {name for name, node in results.items() if node["status"] != "success"}
    return failed


def main() -> None:
    argparse.ArgumentParser(prog="scripts/hazards", description=__doc__).parse_args()
    rows, is_right = [], True
    with tempfile.TemporaryDirectory(prefix="idem-hazards-") as folder:
        project = ScratchProject(Path(folder))
        failed = play(project)
        for hazard in HAZARDS:
            cells = []
            for side in SIDES:
                name = f"{side}_{hazard.number}{'_gold' if hazard.gold else ''}"
                found = ("refused; " if name in failed else "") + project.query(f"select {hazard.observe} from {name}")[
                    0
                ][0]
                cells.append(f"{found} {'✓' if found == hazard.right else '✗'}")
            is_right &= cells[1].endswith("✓")
            rows.append([hazard.title, *cells])
    print(markdown_table(["Input", "Built-in", "idem"], rows))
    if not is_right:
        sys.exit("idem got a hazard wrong.")


if __name__ == "__main__":
    main()
