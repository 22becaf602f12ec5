import os
import re
from unittest.mock import patch

import pytest

from support.literals import rows_as_sql
from support.project import Project


class Lakehouse(Project):
    """A project on Delta whose models read SOURCE, which `deliver` fills without editing them."""

    def model(self, name, sql="select * from SOURCE", **config):
        sql = sql.replace("SOURCE", "{{ env_var('ROWS') }}")
        self.write({f"models/{name}.sql": f"{{{{ config({config!r}) }}}}\n{sql}"})

    def deliver(self, columns, rows):
        os.environ["ROWS"] = rows_as_sql(columns, rows, "delta")

    def log(self, table, columns="version, status"):
        log = self.engine.relation(f"{table}__log", f"{self.engine.schema}__idem")
        return self.engine.query(f"select {columns} from {log} order by version")

    def commits(self, table):
        """The operations in Delta's own log, oldest first."""
        files = sorted((self.engine.folder(table) / "_delta_log").glob("*.json"))
        return [re.search(r'"operation":"([^"]+)', file.read_text())[1] for file in files]

    def data_files(self, table):
        return set(self.engine.folder(table).glob("**/part-*.parquet"))

    def detail(self, table):
        (row,) = self.engine.spark(f"describe detail {self.engine.relation(table)}")
        return {"partitioned": row[7], "clustered": row[8], "properties": row[11]}

    def staging(self):
        tables = self.engine.tables() + self.engine.tables(f"{self.engine.schema}__idem")
        return [name for name in tables if "__idem_" in name]


@pytest.fixture
def engine(new_engine):
    return new_engine("delta")


@pytest.fixture
def project(engine, tmp_path):
    with patch.dict(os.environ):
        yield Lakehouse(tmp_path / "project", engine, threads=6)
