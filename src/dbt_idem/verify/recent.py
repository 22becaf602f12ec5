"""`--since`: how a model's recent days can be made afresh without making all the others."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from dbt.contracts.graph.nodes import ModelNode

from dbt_idem.loads.days import DAY
from dbt_idem.verify.comparison import day_of
from dbt_idem.verify.expectations import Expectations
from dbt_idem.verify.warehouse import Kind, Table, Warehouse


@dataclass(frozen=True)
class Recent:
    first_day: str | None
    condition: str  # picks the recent rows
    # An idem model with a time window is run with a wider one. Any other is rebuilt, with the condition around its SQL.
    has_window: bool


def recent(warehouse: Warehouse, model: ModelNode, expected: Expectations, days: int) -> Recent | None:
    """None if the model has no days that can be made on their own."""
    idem, table = warehouse.models.get(model.unique_id), Table.of(model)
    times = {column.name.lower() for column in warehouse.columns(table) if column.kind is Kind.TIME}
    if idem and idem.window_column and idem.window_column.lower() in times:
        return _last_days(warehouse, table, idem.window_column.lower(), expected, days, has_window=True)
    if idem and idem.window_column and not idem.settings["watermark"]:
        # Days as text: the window is widened all the same, and the whole table is compared.
        return Recent(None, "true", has_window=True)
    # Where idem picks among versions or adds columns, a filter on the model's rows is not one on the table's.
    is_plain = model.language == "sql" and not (idem and (idem.settings["version_by"] or idem.added_columns))
    if is_plain and expected.time_column:
        return _last_days(warehouse, table, expected.time_column, expected, days, has_window=False)
    return None


def _last_days(
    warehouse: Warehouse, table: Table, column: str, expected: Expectations, days: int, has_window: bool
) -> Recent:
    """Counted back from the table's newest day that is not in the future, as a lookback is."""
    name = warehouse.quote(column)
    ((newest,),) = warehouse.query(
        f"select {day_of(f'max({name})', warehouse)} from {warehouse.whole(table)} as idem_side "
        f"where cast({name} as date) <= current_date and {warehouse.has_values(table, expected.scope)}"
    )
    last = date.fromisoformat(newest) if newest else date.today()
    first = last - min(days, last.toordinal() - 1) * DAY
    return Recent(str(first), f"({name} >= '{first}' or {name} is null)", has_window)


@contextmanager
def filtering(conditions: Mapping[str, str], warehouse: Warehouse) -> Iterator[None]:
    """Puts each condition around the SQL of the model with that unique id, for the engine to push down."""
    nodes = warehouse.manifest.nodes
    originals = {unique_id: nodes[unique_id].raw_code for unique_id in conditions}
    for unique_id, condition in conditions.items():
        nodes[unique_id].raw_code = f"select * from (\n{originals[unique_id]}\n) as idem_recent where {condition}"
    try:
        yield
    finally:
        for unique_id, code in originals.items():
            nodes[unique_id].raw_code = code
