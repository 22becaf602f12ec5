"""Row access policies are not listed, outlive their table, allow TABLESAMPLE, and miss a name quoted part by part."""

from local_bigquery.catalog import metadata, names, row_access, tables
from local_bigquery.errors import BigQueryError
from local_bigquery.jobs import query
from local_bigquery.models import RowAccessPolicy
from local_bigquery.sql.rules import information_schema
from sqlglot import exp

from ..patching import wrap


def apply():
    information_schema.VIEWS["ROW_ACCESS_POLICIES"] = listed
    wrap(row_access, "ddl", lambda ddl, text, *rest: ddl(text.replace("`.`", "."), *rest))
    wrap(tables, "forget", forget_with_policies)
    wrap(query, "_run", run_by_the_rules)


def listed(project, dataset):
    rows = [
        [*table, policy.rowAccessPolicyReference.policyId]
        for table in row_access.secured()
        if table[:2] == (project, dataset)
        for policy in row_access.list_(*table)
    ]
    return [*information_schema.IDENTITY, "row_access_policy_name"], rows


def drop_policies(table):
    if table in row_access.secured():
        metadata.delete(RowAccessPolicy, *table)


def forget_with_policies(forget, *table):
    forget(*table)
    drop_policies(table)


def run_by_the_rules(run, cursor, statement, context, *arguments):
    def named(table):
        return names.reference(table, context.project_id, context.dataset_id)

    for sample in statement.find_all(exp.TableSample) if row_access.secured() else []:
        if named(sample.parent) in row_access.secured():
            raise BigQueryError("invalidQuery", "A table with row access policies cannot be sampled")
    is_replaced = isinstance(statement, exp.Create) and statement.args.get("replace") and statement.kind == "TABLE"
    replaced = named(statement.find(exp.Table)) if is_replaced else None
    statistics = run(cursor, statement, context, *arguments)
    drop_policies(replaced)
    return statistics
