"""The files that a DuckDB profile names."""

from pathlib import Path
from typing import Any

LAKE_PREFIX = "ducklake:"


def local_file(path: str) -> Path | None:
    """None for a database in memory, on a server or in a cloud store."""
    file = Path(path.removeprefix(LAKE_PREFIX).removeprefix("duckdb:")).expanduser()
    return None if ":" in str(file) and not file.is_absolute() else file


def attached_name(attachment: Any) -> str:
    return str(attachment.alias or Path(attachment.path.removeprefix(LAKE_PREFIX)).name.split(".")[0])


def main_file(credentials: Any) -> Path | None:
    """The file of the target's own database, which may be an attached one. None on any other engine."""
    if credentials.type != "duckdb":
        return None
    attached = {attached_name(each).lower(): each.path for each in credentials.attach or []}
    return local_file(attached.get(credentials.database.lower(), credentials.path))


def make_read_only(credentials: Any) -> None:
    if local_file(credentials.path) and not credentials.path.startswith(LAKE_PREFIX):
        credentials.config_options = (credentials.config_options or {}) | {"access_mode": "read_only"}
    # A database in memory cannot be attached read-only, and holds no log.
    credentials.attach = [each for each in credentials.attach or [] if not each.path.startswith(":memory:")]
    for attachment in credentials.attach:
        attachment.read_only = True
        (attachment.options or {}).pop("read_only", None)
