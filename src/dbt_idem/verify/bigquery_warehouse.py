"""BigQuery: the models to run are cloned into scratch datasets. All else is read where it is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from uuid import uuid4

from dbt.contracts.graph.nodes import ManifestNode
from google.api_core.exceptions import GoogleAPIError, NotFound
from google.cloud import bigquery

from dbt_idem.analyser.script import Statement
from dbt_idem.console.errors import CannotRun
from dbt_idem.verify.warehouse import Column, Kind, Table, Warehouse, bookkeeping
from dbt_idem.verify.writes import written_name
from dbt_idem.workspace.described import IdemModel, idem_models
from dbt_idem.workspace.models import ancestors
from dbt_idem.workspace.project import Project

_DAY_IN_MILLISECONDS = 24 * 60 * 60 * 1000
_KINDS = {
    **dict.fromkeys(("INTEGER", "INT64", "FLOAT", "FLOAT64", "NUMERIC", "BIGNUMERIC"), Kind.NUMBER),
    **dict.fromkeys(("DATE", "DATETIME", "TIMESTAMP"), Kind.TIME),
    **dict.fromkeys(("BOOLEAN", "BOOL"), Kind.BOOLEAN),
}
_COMPARED_AS_JSON = ("ARRAY", "RECORD", "STRUCT", "JSON", "GEOGRAPHY", "RANGE", "BYTES")


class BigQueryWarehouse(Warehouse):
    dialect = "bigquery"
    text_type = "string"
    # `target.schema` is still the user's dataset.
    runs_project_hooks = False

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._suffix = f"_idem_verify_{uuid4().hex[:8]}"
        self._datasets: set[tuple[str, str]] = set()

    @property
    def _client(self) -> bigquery.Client:
        client: bigquery.Client = self.adapter.connections.get_thread_connection().handle
        return client

    @contextmanager
    def scratch_copy(self, nodes: Sequence[ManifestNode]) -> Iterator[None]:
        config, dbt = self.adapter.config, self.project.dbt
        log_schema = {"idem_log_schema": f"{config.credentials.schema}__log{self._suffix}"}
        self.project = Project(dbt.with_options(vars=dbt.options.vars | log_schema), self.manifest)
        # For the macros that are called before dbt's next invocation.
        config.cli_vars = config.cli_vars | log_schema
        try:
            yield
        finally:
            self._remove_datasets()

    def move_to_scratch(self, nodes: Sequence[ManifestNode]) -> None:
        for node in nodes:
            original = Table.of(node)
            scratch = Table(original.database, original.schema + self._suffix, original.name)
            self._create_dataset(scratch, near=original)
            self._clone(original, scratch)
            # Changing the parsed node works whatever the project's generate_schema_name does.
            node.schema, node.relation_name = scratch.schema, self.relation(scratch)
            node.config["grants"] = {}
            node.config._extra.pop("grant_access_to", None)
        originals, self.models = self.models, idem_models(self.project)
        # The scratch run looks for every log in one place, also those of parents that it follows but does not run.
        for unique_id in self.models.keys() & {*(node.unique_id for node in nodes), *ancestors(self.manifest, nodes)}:
            self._clone_bookkeeping(originals[unique_id], self.models[unique_id])

    def _clone_bookkeeping(self, original: IdemModel, scratch: IdemModel) -> None:
        near = Table(original.table.database or "", original.table.schema or "", "")
        sources, clones = (bookkeeping(model, with_erasures=True) for model in (original, scratch))
        for source, clone in zip(sources, clones, strict=True):
            self._create_dataset(clone, near)
            self._clone(source, clone)

    def escapes_scratch(self, statement: Statement) -> bool:
        name = written_name(statement)
        # A name without a dataset is that of a temporary table or function.
        return name is not None and not any(self._suffix in part for part in name[-2:]) and len(name) != 1

    def columns(self, table: Table) -> list[Column]:
        found = self._describe(table)
        types = {f.name: "ARRAY" if f.mode == "REPEATED" else f.field_type for f in (found.schema if found else [])}
        return [Column(name, data_type, _KINDS.get(data_type, Kind.OTHER)) for name, data_type in types.items()]

    def workspace(self, table: Table) -> Table:
        return table

    def whole(self, table: Table) -> str:
        found = self._describe(table)
        partitioning = found and (found.time_partitioning or found.range_partitioning)
        if not found or not partitioning:
            return self.relation(table)
        # For require_partition_filter.
        column = self.quote(partitioning.field) if partitioning.field else "_PARTITIONTIME"
        return f"(select * from {self.relation(table)} where {column} is null or {column} is not null)"

    def quote(self, name: str) -> str:
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"

    def comparable(self, column: Column) -> str:
        name = self.quote(column.name)
        return f"if({name} is null, null, to_json_string({name}))" if column.type in _COMPARED_AS_JSON else name

    def _describe(self, table: Table) -> bigquery.Table | None:
        try:
            return self._client.get_table(bigquery.DatasetReference(table.database, table.schema).table(table.name))
        except NotFound:
            return None

    def _clone(self, source: Table, clone: Table) -> None:
        found = self._describe(source)
        if found and found.table_type == "TABLE":
            self.query(f"create table {self.relation(clone)} clone {self.relation(source)}")

    def _create_dataset(self, table: Table, near: Table) -> None:
        if (table.database, table.schema) in self._datasets:
            return
        dataset = bigquery.Dataset(bigquery.DatasetReference(table.database, table.schema))
        # If this process is killed outright, the storage still goes.
        dataset.default_table_expiration_ms = _DAY_IN_MILLISECONDS
        with suppress(NotFound):
            dataset.location = self._client.get_dataset(bigquery.DatasetReference(near.database, near.schema)).location
        try:
            self._client.create_dataset(dataset)
        except GoogleAPIError as error:
            raise CannotRun(f"Cannot create the scratch dataset {table.schema}: {error}") from error
        self._datasets.add((table.database, table.schema))

    def _remove_datasets(self) -> None:
        left = []
        with self.connection():
            for project, name in sorted(self._datasets):
                try:
                    dataset = bigquery.DatasetReference(project, name)
                    self._client.delete_dataset(dataset, delete_contents=True, not_found_ok=True)
                except GoogleAPIError as error:
                    left.append(f"{project}.{name} ({error})")
        if left:
            raise CannotRun(f"Could not remove these scratch datasets; please delete them: {', '.join(left)}")
