"""Load the example pipeline on a scratch DuckDB file, then rerun, correct and starve it. Each claim is checked."""

import argparse
import os
import sys
import tempfile
import textwrap
from collections import Counter
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.scratch import OFFLINE, ROOT


class Warehouse:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "demo.duckdb"
        os.environ.update(IDEM_DUCKDB_PATH=str(self.path), DBT_SEND_ANONYMOUS_USAGE_STATS="false")

    def attempt(self, *arguments: str) -> dict[str, Any]:
        """Run dbt in this process, which saves its start-up time, and return each node's result by name."""
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager
        from dbt.cli.main import dbtRunner

        print("   $ dbt", *(f"'{argument}'" if " " in argument else argument for argument in arguments), flush=True)
        # A change of vars makes dbt parse the project again, so the run that has them keeps its own cache.
        target = self.folder / ("target_with_vars" if "--vars" in arguments else "target")
        outcome: Any = dbtRunner().invoke(
            [
                *arguments,
                *("--project-dir", str(ROOT), "--profiles-dir", str(ROOT / "profiles"), "--target", "duckdb"),
                *("--target-path", str(target), "--log-path", str(self.folder / "logs")),
                *("--log-level", "none", "--log-level-file", "none", "--no-write-json"),
            ]
        )
        DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
        if outcome.exception:
            sys.exit(f"dbt could not run: {outcome.exception}")
        return {result.node.name: result for result in outcome.result}

    def dbt(self, *arguments: str) -> dict[str, Any]:
        results = self.attempt(*arguments)
        for name, result in results.items():
            if result.status in ("error", "fail"):
                sys.exit(f"{name} failed: {result.message}")
        return results

    def query(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        with duckdb.connect(self.path, config=OFFLINE) as connection:
            return connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        return self.query(sql, *values)[0][0]

    def contents(self) -> dict[str, Counter[tuple[Any, ...]]]:
        tables = self.query("select table_name from duckdb_tables() where schema_name = 'main'")
        return {name: Counter(self.query(f"from {name}")) for (name,) in tables if not name.startswith("raw_")}


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def claim(holds: bool, text: str) -> None:
    if not holds:
        sys.exit(f"The demo expected this, but it is not so: {text}")
    print(f"   => {text}", flush=True)


def show_loads(results: dict[str, Any], *models: str) -> None:
    for name in models:
        print(f"     {name:<27}{results[name].node.config.materialized:<24}{results[name].message}")


def show_refusal(result: Any) -> None:
    for line in result.message.splitlines()[1:]:
        if line.strip()[:1] not in ("", ">"):
            print(textwrap.fill(line.removeprefix("  "), 110, initial_indent="     ", subsequent_indent="     "))


def load(warehouse: Warehouse) -> None:
    heading("1. Load six generated deliveries of taxi trips, with late rows, corrections and duplicates.")
    results = warehouse.dbt("build")
    models = [name for name, result in results.items() if result.node.resource_type == "model"]
    show_loads(results, *sorted(models, key=lambda name: (name.startswith("gold"), name)))
    [(rows, trips)] = warehouse.query("select count(*), count(distinct unique_key) from raw_trips")
    in_gold = warehouse.value("select sum(trips) from gold_daily_trips")
    claim(in_gold == trips, f"{rows} delivered rows are {trips} trips, and gold counts each once.")


def rerun(warehouse: Warehouse) -> None:
    heading("2. Run it all again.")
    before = warehouse.contents()
    warehouse.dbt("run")
    claim(warehouse.contents() == before, f"All {len(before)} tables hold the same rows as before.")


def miss_and_repair_a_correction(warehouse: Warehouse) -> None:
    [(payment, day, amount)] = warehouse.query(
        "select payment_id, paid_on, amount from silver_card_payments "
        "where not is_charged_back and paid_on = (select max(paid_on) - 7 from silver_card_payments) order by 1 limit 1"
    )
    collected = "select collected_total from gold_daily_card_revenue where paid_on = ?"
    before = warehouse.value(collected, day)

    heading(f"3. The card processor charges back ${amount} paid on {day}, seven days before its newest payment.")
    warehouse.query("update raw_card_payments set status = 'charged_back' where payment_id = ?", payment)
    results = warehouse.dbt("run", "--select", "silver_card_payments+")
    show_loads(results, *results)
    claim(warehouse.value(collected, day) == before, f"Missed: the model looks back 3 days. Gold still has ${before}.")

    heading("4. Look back seven days, once.")
    results = warehouse.dbt("run", "--select", "silver_card_payments+", "--vars", "{lookback_days: 7}")
    show_loads(results, *results)
    claim(warehouse.value(collected, day) == before - amount, f"Repaired: gold has ${before - amount} for {day}.")


def follow_the_ledger(warehouse: Warehouse) -> None:
    day = warehouse.value("select max(paid_on) - 365 from raw_card_payments")
    heading(f"5. The chargeback of a trip on {day} is posted a year late. This model follows the ledger itself.")
    warehouse.query("insert into raw_card_payments values (0, ?, 'Blue Heron Cab', '42.00', 'charged_back')", day)
    results = warehouse.dbt("run", "--select", "gold_daily_chargebacks")
    show_loads(results, *results)
    total = warehouse.value("select sum(charged_back_total) from gold_daily_chargebacks where paid_on = ?", day)
    window = warehouse.value("select max_by(load_window, version) from main__idem.gold_daily_chargebacks__log")
    claim(total == 42 and str(day) in window, f"A year late, and it arrived with no var. The run read {window}.")


def refuse_an_empty_delivery(warehouse: Warehouse) -> None:
    heading("6. The processor's next delivery is empty by accident.")
    before = warehouse.contents()
    warehouse.query("delete from raw_card_payments")
    result = warehouse.attempt("run", "--select", "silver_card_payments+")["silver_card_payments"]
    show_refusal(result)
    refused = result.status == "error" and "idem_allow_deletes" in result.message
    claim(refused and warehouse.contents() == before, "Refused, and every table keeps its rows.")


def follow_an_old_correction(warehouse: Warehouse) -> None:
    [(trip, day)] = warehouse.query("select unique_key, trip_date from silver_trips order by 2, 1 limit 1")
    age = warehouse.value("select max(trip_date) - min(trip_date) from silver_trips")
    fares = "select fare_total from gold_daily_trips where trip_date = ?"
    before = warehouse.value(fares, day)

    heading(f"7. A seventh delivery adds $10 to a fare of {day}, {age} days back. No var this time.")
    warehouse.query(
        "insert into raw_trips by name select * exclude (trip_date) replace (7 as delivery_id, fare + 10 as fare) "
        "from silver_trips where unique_key = ?",
        trip,
    )
    results = warehouse.dbt("run", "--select", "bronze_trips+")
    show_loads(results, *results)
    claim(warehouse.value(fares, day) == before + 10, f"Gold follows silver: ${before} became ${before + 10}.")


def recompute_one_company(warehouse: Warehouse) -> None:
    company = "Blue Heron Cab"
    heading(f"8. The newest roster moves the garage of {company}. gold_trip_garages is a plain join, with no filter.")
    warehouse.query(
        "update raw_companies set garage_community_area = '1' where delivery_id = 6 and company = ?", company
    )
    results = warehouse.dbt("run", "--select", "bronze_companies", "silver_companies", "gold_trip_garages")
    show_loads(results, *results)
    [(trips, its_trips, moved)] = warehouse.query(
        "select count(*), count_if(company = $1), count_if(company = $1 and garage_community_area = 1) "
        "from gold_trip_garages",
        company,
    )
    result = results["gold_trip_garages"]
    only_its_own = "only the rows that follow changes in silver_companies" in result.message
    written = result.adapter_response["rows_affected"]
    claim(
        only_its_own and written == moved == its_trips,
        f"Only that company's {its_trips} trips of {trips} were recomputed.",
    )


def refuse_a_row_that_fails_a_test(warehouse: Warehouse) -> None:
    heading("9. The registry sends a taxi that runs on steam. silver_taxis has an accepted_values test on its fuel.")
    before = warehouse.contents()
    warehouse.query(
        "insert into raw_taxi_changes by name select * replace "
        "(7 as delivery_id, log_position + 1000 as log_position, 'steam' as fuel) "
        "from raw_taxi_changes where operation != 'delete' order by log_position desc limit 1"
    )
    result = warehouse.attempt("run", "--select", "silver_taxis+")["silver_taxis"]
    show_refusal(result)
    kept = warehouse.query("select fuel from main__idem.silver_taxis__refused_rows")
    refused = result.status == "error" and kept == [("steam",)]
    claim(refused and warehouse.contents() == before, "Tested before the commit, so no reader ever saw the row.")


def main() -> None:
    argparse.ArgumentParser(prog="scripts/demo", description=__doc__).parse_args()
    with tempfile.TemporaryDirectory(prefix="idem-demo-") as folder:
        warehouse = Warehouse(Path(folder))
        load(warehouse)
        rerun(warehouse)
        miss_and_repair_a_correction(warehouse)
        follow_the_ledger(warehouse)
        refuse_an_empty_delivery(warehouse)
        follow_an_old_correction(warehouse)
        recompute_one_company(warehouse)
        refuse_a_row_that_fails_a_test(warehouse)


if __name__ == "__main__":
    main()
