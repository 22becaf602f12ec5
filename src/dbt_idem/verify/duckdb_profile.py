"""A dbt profile like the user's, whose DuckDB files are copies."""

import os
from pathlib import Path
from typing import Any

import yaml
from dbt.config.profile import read_profile

from dbt_idem.console.errors import CannotRun
from dbt_idem.verify.duckdb_files import copy_database, copy_lake
from dbt_idem.workspace.duckdb_paths import LAKE_PREFIX, attached_name, local_file

DEFAULT_MEMORY_LIMIT = "800MB"
# Each thread needs memory of its own that DuckDB cannot spill.
_THREADS_FOR_DEFAULT_LIMIT = 4


def write_scratch_profile(config: Any, written_databases: set[str], folder: Path, memory_limit: str | None) -> None:
    """`config` is dbt's. All but the paths is taken from the profile unrendered, so no secret is written out."""
    credentials = config.credentials
    profiles = read_profile(config.args.PROFILES_DIR)
    output = dict(profiles[config.profile_name]["outputs"][config.target_name])
    output["path"] = _copy(credentials.path, folder / "main")
    output["attach"] = [
        _attachment(raw, rendered, written_databases, folder / f"attached_{number}")
        for number, (raw, rendered) in enumerate(zip(output.get("attach") or [], credentials.attach or [], strict=True))
    ]
    if credentials.module_paths:
        # Rendered, since they may be given relative to the profile's folder.
        output["module_paths"] = list(credentials.module_paths)
    _limit_memory(output, memory_limit, folder / "spill")
    profile = {config.profile_name: {"target": config.target_name, "outputs": {config.target_name: output}}}
    (folder / "profiles.yml").write_text(yaml.safe_dump(profile), encoding="utf-8")


def _attachment(raw: dict[str, Any], rendered: Any, written_databases: set[str], folder: Path) -> dict[str, Any]:
    """A database that holds a model is copied; any other is attached read-only."""
    options = {key.lower(): value for key, value in (raw.get("options") or {}).items()}
    options.pop("read_only", None)
    name = attached_name(rendered)
    if name.lower() not in written_databases:
        return raw | {"options": options, "read_only": rendered.path != ":memory:"}
    kind = str(rendered.type or options.get("type") or "duckdb").lower()
    if kind not in ("duckdb", "ducklake"):
        raise CannotRun(f"verify cannot make a scratch copy of {name}, which is a {kind} database.")
    is_bare_lake = kind == "ducklake" and not rendered.path.startswith(LAKE_PREFIX)
    path = _copy(LAKE_PREFIX + rendered.path if is_bare_lake else rendered.path, folder)
    options = {key: value for key, value in options.items() if key not in ("data_path", "override_data_path")}
    return raw | {"options": options, "path": path.removeprefix(LAKE_PREFIX) if is_bare_lake else path}


def _copy(path: str, folder: Path) -> str:
    if path.startswith(":memory:"):
        return path
    if not (file := local_file(path)):
        scheme = path.removeprefix(LAKE_PREFIX).partition(":")[0]
        # Only the scheme is named: the rest of a connection string may hold a password.
        raise CannotRun(f"verify can copy a local DuckDB file, or a DuckLake catalogued in one, but not '{scheme}:'.")
    return (
        f"{LAKE_PREFIX}{copy_lake(file, folder)}" if path.startswith(LAKE_PREFIX) else str(copy_database(file, folder))
    )


def _limit_memory(output: dict[str, Any], memory_limit: str | None, spill_folder: Path) -> None:
    """The option comes first, then the profile's own limit, then the default."""
    settings, options = dict(output.get("settings") or {}), dict(output.get("config_options") or {})
    own_limits = [
        group.pop(key) for group in (options, settings) for key in ("memory_limit", "max_memory") if key in group
    ]
    if not memory_limit and not own_limits and "threads" not in settings:
        options.setdefault("threads", min(_THREADS_FOR_DEFAULT_LIMIT, os.cpu_count() or 1))
    options["memory_limit"] = memory_limit or (own_limits[-1] if own_limits else DEFAULT_MEMORY_LIMIT)
    if "temp_directory" not in settings:
        options.setdefault("temp_directory", str(spill_folder))
    output.update(settings=settings, config_options=options)
