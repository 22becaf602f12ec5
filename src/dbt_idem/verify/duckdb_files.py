"""Copies of a DuckDB file and of a DuckLake, made without writing to either."""

import shutil
from pathlib import Path

import duckdb

from dbt_idem.console.errors import CannotRun

_LAKE_TABLES_WITH_PATHS = ("ducklake_schema", "ducklake_table", "ducklake_data_file", "ducklake_delete_file")


def copy_database(path: Path, folder: Path) -> Path:
    """The copy keeps the file's name, from which DuckDB and dbt take the name of the database."""
    folder.mkdir(parents=True)
    if not path.exists():
        return folder / path.name
    try:
        # The read lock keeps writers out meanwhile. Closing the copied file releases it, so that goes last.
        with duckdb.connect(path, read_only=True):
            for file in (path.with_name(f"{path.name}.wal"), path):
                if file.exists():
                    shutil.copyfile(file, folder / file.name)
    except duckdb.Error as error:
        raise CannotRun(f"Cannot copy {path}: {error}") from error
    except OSError as error:
        raise CannotRun(f"Cannot copy {path} to {folder}: {error.strerror}. Set TMPDIR to use another disk.") from error
    return folder / path.name


def copy_lake(catalog: Path, folder: Path) -> Path:
    """Copy the catalog, and give it a data folder of links: DuckLake adds and removes files, but never edits one."""
    copy = copy_database(catalog, folder)
    if not copy.exists():
        return copy
    with duckdb.connect(copy) as connection:
        ((data_path,),) = connection.execute("select value from ducklake_metadata where key = 'data_path'").fetchall()
        if "://" in data_path:
            raise CannotRun(f"verify needs a lake's files on this machine, and those of {catalog} are in {data_path}.")
        for table in _LAKE_TABLES_WITH_PATHS:
            for (path,) in connection.execute(
                f"select path from {table} where not path_is_relative limit 1"
            ).fetchall():
                raise CannotRun(f"verify cannot copy the lake {catalog}: {path} lies outside its data path.")
        files = folder / "files"
        connection.execute("update ducklake_metadata set value = ? where key = 'data_path'", [f"{files}/"])
        connection.execute("delete from ducklake_files_scheduled_for_deletion")
    if Path(data_path).is_dir():
        shutil.copytree(Path(data_path).absolute(), files, copy_function=lambda file, link: Path(link).symlink_to(file))
    return copy
