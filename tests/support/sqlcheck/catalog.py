"""The tables that a job can see."""

from support.sqlcheck.findings import Kind, Refusal
from support.sqlcheck.tables import Column, Table, from_api, simple_type


def view(**columns):
    return Table(tuple(Column(name, simple_type(kind)) for kind, names in columns.items() for name in names.split()))


METADATA_VIEWS = {
    "PARTITIONS": view(
        STRING="table_catalog table_schema table_name partition_id storage_tier",
        INT64="total_rows total_logical_bytes total_billable_bytes",
        TIMESTAMP="last_modified_time",
    ),
    "ROW_ACCESS_POLICIES": view(
        STRING="table_catalog table_schema table_name row_access_policy_name filter_predicate",
        TIMESTAMP="creation_time last_modified_time",
    ),
}


class Catalog:
    """A table's name is (project, dataset, table), or (table,) if it is temporary."""

    def __init__(self, lookup):
        self.lookup = lookup
        self.created = {}
        self.start_job()

    def start_job(self):
        """Between jobs, temporary tables vanish, and a dropped table may be loaded again through the API."""
        self.created = {name: table for name, table in self.created.items() if table and len(name) == 3}
        self.looked_up = {}

    def find(self, name):
        if is_known_view(name):
            return METADATA_VIEWS[name[-1].upper()]
        if name in self.created or len(name) != 3 or not self.lookup:
            return self.created.get(name)
        if name not in self.looked_up:
            found = self.lookup(*name)
            self.looked_up[name] = found and from_api(found)
        return self.looked_up[name]

    def require(self, name):
        if table := self.find(name):
            return table
        raise Refusal(Kind.INVALID, f"Table not found: {'.'.join(name)}")

    def drop(self, name):
        self.created[name] = None


def table_name(parts):
    """BigQuery splits a quoted name at its dots."""
    name = tuple(".".join(parts).split("."))
    return (name[-1].lower(),) if len(name) == 1 or name[0].upper() == "_SESSION" else name


def is_known_view(name):
    return len(name) > 1 and name[-2].upper() == "INFORMATION_SCHEMA" and name[-1].upper() in METADATA_VIEWS


def is_unknown_metadata_view(name):
    return not is_known_view(name) and bool({"INFORMATION_SCHEMA", "__TABLES__"} & set(map(str.upper, name)))
