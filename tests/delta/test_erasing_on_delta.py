"""An erasure on Delta, down to the files. tests/command/test_erase.py has every pattern."""

import shlex

from support.erasing import (
    ANN,
    BOB,
    TELLTALE,
    deliver,
    files_with_ann,
    model,
    receipt_of,
    tables_with_ann,
    write_models,
)


def test_no_file_holds_a_person_who_was_erased(project, engine):
    events = model("cdc_apply", meta={"version_by": "d", "delete_when": "v < 0"}, unique_key=["id", "email"])
    write_models(project, {"orders": events})
    deliver(project, [(1, ANN, 1, 10), (2, BOB, 1, 20), (3, ANN, 2, -1)])
    assert not [sql for sql in project.dbt("run").sql() if "erased" in sql and "orders__log|" not in sql]

    receipt = receipt_of(project, column="email", values=[ANN], confirm=True)

    assert [(each["kind"], each["rows"], each["left"]) for each in receipt["tables"]] == [
        ("table", 1, 0),
        ("side table", 1, 0),
    ]
    assert TELLTALE not in str(engine.spark(f"describe history {engine.relation('orders')}"))
    assert files_with_ann(project) == {"orders", "orders__tombstones"}
    project.dbt(*shlex.split(receipt["history"]["command"])[1:])
    engine.spark(f"drop table {engine.relation('orders__log', engine.schema + '__idem')}")
    project.dbt("run")
    assert project.rows("orders", "id") == [(2,)]
    assert not tables_with_ann(project)
    assert not files_with_ann(project)
