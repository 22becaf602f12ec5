"""What the example's tables should hold, worked out from the seed files without SQL."""

import csv
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise

import generate_seeds

from support import ROOT
from support.pipeline import MODELS

LAST_DELIVERY = 6


def seed(name, through=LAST_DELIVERY):
    with (ROOT / "seeds" / f"raw_{name}.csv").open(encoding="utf-8", newline="") as file:
        rows = [{column: text or None for column, text in row.items()} for row in csv.DictReader(file)]
    return [row for row in rows if int(row.get("delivery_id", 0)) <= through]


def last_day_of(delivery):
    return generate_seeds.days_of(delivery)[-1]


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups.items()


def total(rows, column):
    return sum(Decimal(row[column]) for row in rows)


def day_of(trip):
    return date.fromisoformat(trip["trip_start_timestamp"][:10])


def typed(trip):
    types = [str, datetime.fromisoformat, int, Decimal, int, int, Decimal, Decimal, str, str]
    delivery, *texts = trip.values()
    key, *values = (text and convert(text) for convert, text in zip(types, texts, strict=True))
    return (key, day_of(trip), *values, int(delivery))


def newest_trips(through):
    return {row["unique_key"]: row for row in seed("trips", through)}.values()


def expected_trips(through):
    delivered, trips = seed("trips", through), newest_trips(through)
    days = grouped(trips, day_of)
    weeks = [(day, [trip for trip in trips if day - timedelta(6) <= day_of(trip) <= day]) for day, _ in days]
    so_far = [(day, [trip for trip in trips if day_of(trip) <= day]) for day, _ in days]
    months = grouped(trips, lambda trip: (day_of(trip).replace(day=1), trip["company"]))
    counts = Counter(trip["company"] for trip in trips)
    return {
        "bronze_trips": [(int(row["delivery_id"]), "seed", *list(row.values())[1:]) for row in delivered],
        "silver_trips": [typed(trip) for trip in trips],
        "gold_daily_trips": [
            (day, len(rows), total(rows, "fare"), total(rows, "tips"), total(rows, "trip_miles")) for day, rows in days
        ],
        "gold_rolling_trips": [(day, len(rows), total(rows, "fare")) for day, rows in weeks],
        "gold_monthly_company_trips": [(*key, len(rows), total(rows, "fare")) for key, rows in months],
        "gold_running_trips": [(day, len(rows), total(rows, "fare")) for day, rows in so_far],
        "gold_company_ranking": [
            (company, count, 1 + sum(other > count for other in counts.values()), 1000 * count // len(trips))
            for company, count in counts.items()
        ],
        "gold_company_totals": [
            (company, len(rows), total(rows, "fare"), min(map(day_of, rows)), max(map(day_of, rows)))
            for company, rows in grouped(trips, lambda trip: trip["company"])
        ],
    }


def expected_garages(loaded):
    through = loaded[-1]
    last_seen = {
        row["company"]: (int(row["garage_community_area"]), int(row["delivery_id"]) == through)
        for row in seed("companies")
        if int(row["delivery_id"]) in loaded
    }
    return {
        "gold_trip_garages": [
            (trip["unique_key"], day_of(trip), trip["company"], int(trip["pickup_community_area"]), *company)
            for trip in newest_trips(through)
            for company in [last_seen.get(trip["company"], (None, None))]
        ]
    }


def rate_filings(through):
    """For each company, its rates by the time from which they hold, earliest first."""
    rates = defaultdict(dict)
    for row in sorted(seed("company_filings", through), key=lambda row: row["effective_at"]):
        rate = row["commission_rate"] and Decimal(row["commission_rate"])
        rates[row["company"]][datetime.fromisoformat(row["effective_at"])] = rate
    return rates


def with_commission(trip, rates):
    started, fare = datetime.fromisoformat(trip["trip_start_timestamp"]), Decimal(trip["fare"])
    *_, rate = None, *(rate for since, rate in rates[trip["company"]].items() if since <= started)
    commission = rate and (fare * rate).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return trip["unique_key"], day_of(trip), trip["company"], fare, rate, commission


def expected_commissions(through):
    rates = rate_filings(through)
    return {
        "silver_company_history": [
            (company, filed[since], since, until)
            for company, filed in rates.items()
            for since, until in pairwise([*filed, None])
            if filed[since]
        ],
        "gold_trip_commissions": [with_commission(trip, rates) for trip in newest_trips(through)],
    }


def expected_fleets(through):
    companies, drivers = (
        [(through, *list(row.values())[1:]) for row in seed(name) if int(row["delivery_id"]) == through]
        for name in ("companies", "drivers")
    )
    events = sorted(seed("taxi_changes", through), key=lambda event: int(event["log_position"]))
    newest = {event["medallion"]: event for event in events}.values()
    taxis = [(int(row["medallion"]), row["company"], row["fuel"]) for row in newest if row["operation"] != "delete"]
    fuels = {company: [fuel for _, owner, fuel in taxis if owner == company] for _, company, _ in companies}
    staff = Counter(company for _, _, company in drivers)
    return {
        "bronze_companies": companies,
        "bronze_drivers": drivers,
        "silver_companies": [(company, int(area)) for _, company, area in companies],
        "silver_drivers": [driver[1:] for driver in drivers],
        "silver_taxis": taxis,
        "gold_company_fleets": [(name, len(each), each.count("electric"), staff[name]) for name, each in fuels.items()],
    }


def expected_payments(through):
    ledger = [
        (int(number), date.fromisoformat(day), company, Decimal(amount), status == "charged_back")
        for number, day, company, amount, status in map(dict.values, seed("card_payments"))
        if date.fromisoformat(day) <= last_day_of(through)
    ]
    return {
        "silver_card_payments": ledger,
        "gold_daily_chargebacks": [
            (day, len(rows), sum(row[3] for row in rows))
            for day, rows in grouped([row for row in ledger if row[4]], lambda row: row[1])
        ],
        "gold_daily_card_revenue": [
            (day, len(rows), *(sum(row[3] for row in rows if row[4] == returned) for returned in (False, True)))
            for day, rows in grouped(ledger, lambda row: row[1])
        ],
    }


def assert_holds_the_seeds(pipeline, loaded=(LAST_DELIVERY,)):
    """`loaded` is the newest delivery at each run. A company is known only from the rosters that a run saw."""
    through = loaded[-1]
    expected = expected_trips(through) | expected_fleets(through) | expected_payments(through)
    expected |= expected_garages(loaded) | expected_commissions(through)
    contents = pipeline.contents(
        silver_companies=("company, garage_community_area", "not is_deleted"),
        silver_company_history=("company, commission_rate, valid_from, valid_to", "true"),
        silver_taxis=("medallion, company, fuel", "true"),
    )
    for model in MODELS:
        assert contents[model] == Counter(expected[model]), model
