"""DuckDB and DuckLake: the scratch copy is a copy of the files, under the same names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dbt.contracts.graph.nodes import ManifestNode

from dbt_idem.analyser.script import Statement
from dbt_idem.verify.duckdb_profile import write_scratch_profile
from dbt_idem.verify.warehouse import Column, Kind, Table, Warehouse
from dbt_idem.workspace.project import Project

_WORKSPACE = "idem_verify"
_NUMBERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "DECIMAL", "FLOAT", "DOUBLE")


class DuckDBWarehouse(Warehouse):
    dialect = "duckdb"
    text_type = "varchar"
    runs_project_hooks = True

    def __init__(self, project: Project, memory_limit: str | None) -> None:
        super().__init__(project)
        self._memory_limit = memory_limit

    @contextmanager
    def scratch_copy(self, nodes: Sequence[ManifestNode]) -> Iterator[None]:
        folder, config = self.project.dbt.folder / "copy", self.adapter.config
        folder.mkdir()
        databases = {(node.database or "").lower() for node in nodes} | {config.credentials.database.lower()}
        write_scratch_profile(config, databases, folder, self._memory_limit)
        dbt = self.project.dbt.with_options(profiles_dir=folder)
        # Parsing again points the adapter at the copy before anything connects.
        self.project = Project(dbt, dbt.parse())
        yield

    @contextmanager
    def connection(self) -> Iterator[None]:
        with super().connection():
            # A file of its own, since the profile's main database may be in memory, and a lake lacks some types.
            path = str(self.project.dbt.folder / "workspace.duckdb").replace("'", "''")
            self.query(f"attach if not exists '{path}' as {_WORKSPACE}")
            yield

    def move_to_scratch(self, nodes: Sequence[ManifestNode]) -> None:
        """Every node is there already: the copy is of whole databases."""

    def escapes_scratch(self, statement: Statement) -> bool:
        first, *rest = statement.words
        if first == "ATTACH":
            return "READ_ONLY" not in rest and not any(token.text == ":memory:" for token in statement.tokens)
        return first == "EXPORT" or (first == "COPY" and "TO" in rest and "DATABASE" not in rest)

    def columns(self, table: Table) -> list[Column]:
        _, cursor = self.adapter.connections.add_query(
            "select column_name, data_type from duckdb_columns() where lower(database_name) = lower(?) "
            "and lower(schema_name) = lower(?) and lower(table_name) = lower(?) order by column_index",
            auto_begin=False,
            bindings=[table.database, table.schema, table.name],
        )
        return [Column(name, data_type, _kind(data_type)) for name, data_type in cursor.fetchall()]

    def workspace(self, table: Table) -> Table:
        return Table(_WORKSPACE, "main", f"{table.database}.{table.schema}.{table.name}")

    def whole(self, table: Table) -> str:
        return self.relation(table)

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def comparable(self, column: Column) -> str:
        name = self.quote(column.name)
        # A collation would hide a change of case, and an interval of a month equals one of 30 days.
        return {"VARCHAR": f'{name} collate "binary"', "INTERVAL": f"cast({name} as varchar)"}.get(column.type, name)


def _kind(data_type: str) -> Kind:
    if data_type.endswith("]"):
        return Kind.OTHER
    if data_type == "BOOLEAN":
        return Kind.BOOLEAN
    if data_type.removeprefix("U").startswith(_NUMBERS):
        return Kind.NUMBER
    return Kind.TIME if data_type.startswith(("DATE", "TIMESTAMP")) else Kind.OTHER
