"""A parsed dbt project and its warehouse."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dbt.adapters.factory import get_adapter_by_type
from dbt.contracts.graph.manifest import Manifest

from dbt_idem.console.errors import CannotRun
from dbt_idem.console.options import ProjectOptions
from dbt_idem.workspace.duckdb_paths import main_file, make_read_only
from dbt_idem.workspace.invocation import Dbt, releasing_database


@dataclass(frozen=True)
class Project:
    dbt: Dbt
    manifest: Manifest

    @property
    def engine(self) -> str:
        return str(self.manifest.metadata.adapter_type)

    @property
    def adapter(self) -> Any:
        """That of the last dbt invocation."""
        return get_adapter_by_type(self.engine)  # type: ignore[no-untyped-call]

    @property
    def database_file(self) -> Path | None:
        return main_file(self.adapter.config.credentials)

    def describe_target(self) -> str:
        config, file = self.adapter.config, self.database_file
        schema = ".".join(filter(None, [config.credentials.database, config.credentials.schema]))
        place = f"{file.absolute()}{'' if file.exists() else ', which does not exist'}" if file else schema
        return f"project {config.project_name}, target {config.target_name} ({place})"

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """Straight from the driver: dbt's own tables take seconds to guess the types of many rows."""
        connections = self.adapter.connections
        if self.engine == "bigquery":
            return [tuple(row) for row in connections.raw_execute(sql)[1]]
        return list(connections.add_query(sql, auto_begin=False)[1].fetchall())

    def forbid_writes(self) -> None:
        """Merely opening a DuckDB file for writing would create or change it, and lock out every other reader."""
        if self.database_file and not self.database_file.exists():
            raise CannotRun(f"There is no database at {self.database_file.absolute()}. Run dbt first.")
        if self.engine == "duckdb":
            make_read_only(self.adapter.config.credentials)


@contextmanager
def open_project(options: ProjectOptions) -> Iterator[Project]:
    """While it is open, relative paths in the profile and in models mean what they do when dbt runs the project."""
    with TemporaryDirectory(prefix="idem-") as folder, releasing_database():
        dbt = Dbt(options, Path(folder).absolute())
        project = Project(dbt, dbt.parse())
        with chdir(_working_folder(options.project_dir, project.database_file)):
            yield project


def _working_folder(project_dir: Path, database: Path | None) -> Path:
    """dbt takes relative paths from where it was started: the project's folder, unless the database shows otherwise."""
    is_only_here = database and database.exists() and not (project_dir / database).exists()
    return Path.cwd() if is_only_here else project_dir
