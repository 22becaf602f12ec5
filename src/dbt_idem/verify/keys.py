"""A rerun and a rebuild can agree and both be wrong: dbt's own strategies keep a key that arrives twice."""

from dataclasses import dataclass

from dbt_idem.verify.comparison import SAMPLE_SIZE, Row
from dbt_idem.verify.expectations import Expectations
from dbt_idem.verify.warehouse import Table, Warehouse


@dataclass(frozen=True)
class DuplicateKeys:
    count: int
    samples: list[Row]


def duplicate_keys(warehouse: Warehouse, table: Table, expected: Expectations) -> DuplicateKeys | None:
    columns = [column for column in warehouse.columns(table) if column.name.lower() in expected.key]
    if not columns:
        return None
    aliases = [f"k{position}" for position in range(len(columns))]
    values = ", ".join(f"{warehouse.comparable(c)} as {alias}" for c, alias in zip(columns, aliases, strict=True))
    texts = ", ".join(f"cast({alias} as {warehouse.text_type})" for alias in aliases)
    current = f"{warehouse.quote(expected.valid_to)} is null" if expected.valid_to else "true"
    keys = f"select {values} from {warehouse.whole(table)} as idem_side where {current}"
    rows = warehouse.query(
        f"select count(*) over (), {texts} from ({keys}) as keyed "
        f"group by {', '.join(aliases)} having count(*) > 1 order by 2 limit {SAMPLE_SIZE}"
    )
    names = [column.name for column in columns]
    return DuplicateKeys(rows[0][0], [dict(zip(names, row[1:], strict=True)) for row in rows]) if rows else None
