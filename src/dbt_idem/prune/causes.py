"""Every reason for which a read is or is not cut short, with the way out. `{column}` is the column at stake."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cause:
    name: str
    reason: str
    rewrite: str | None = None
    # The author did ask for part of the table, so the scan is needless even in a model that is rebuilt whole.
    defeats_filter: bool = False
    uncertain: bool = False


_RANGE = "`{column} >= START and {column} < END`"
_VARIABLE = (
    "Work the value out first (`declare bound default (select ...);` in a script, `run_query` in dbt) and write "
    "`{column} >= bound`; in an idem model, `{{{{ idem.window('{column}') }}}}`."
)
_REPEAT = f"Repeat the range on the table itself: {_RANGE}."
_MOVE = f"Filter in the SELECT that reads the table: {_RANGE}."
_BARE = f"Compare the bare column, and move any arithmetic to the constants: {_RANGE}."

CONSTANT = Cause("constant", "{column} is compared with a constant")
CONSTANT_CTE = Cause("constant_cte", "{column} is compared with a plain constant from a one-row CTE")
JOINED_RANGE = Cause("joined_range", "{column} is joined to a CTE column that is bounded by constants")
RANGE_OR_NULL = Cause(
    "range_or_null", "{column} is limited to constant ranges or NULL (Google does not document the OR with IS NULL)"
)
NO_ROWS = Cause("no_rows", "the statement asks for none of the table's rows")

CLUSTER_FILTER = Cause("cluster_filter", "the filter on cluster column {column} can skip blocks")
LATER_CLUSTER_FILTER = Cause(
    "later_cluster_filter", "the filter on {column} may skip blocks, though fewer than one on the first cluster column"
)
CLUSTER_JOIN = Cause("cluster_join", "the join on {column} skips blocks only if its values follow the clustering")

NO_FILTER = Cause("no_filter", "nothing filters {column}", f"Add {_RANGE}, with constants for START and END.")
EVERY_ROW = Cause("every_row", "the filter on {column} passes every row", f"Narrow it to {_RANGE}.")
EXCLUSION = Cause("exclusion", "the filter only excludes some values of {column}", f"Name what you want: {_RANGE}.")
SUBQUERY = Cause("subquery", "{column} is compared with the result of a subquery", _VARIABLE, defeats_filter=True)
COMPUTED_CTE = Cause(
    "computed_cte",
    "{column} is compared with a constant that a CTE computes",
    "Keep a plain constant in the CTE and do the arithmetic in the WHERE: `{column} >= date_sub(cte.day, ...)`.",
    defeats_filter=True,
)
VOLATILE = Cause("volatile", "{column} is compared with a value that changes by row", _VARIABLE, defeats_filter=True)
OTHER_COLUMN = Cause("other_column", "{column} is compared with another column of the same table", _REPEAT)
HIDDEN_VARIABLE = Cause(
    "hidden_variable",
    "{column} is compared with a column that hides the script variable of the same name",
    "Rename the variable, so that no column has its name.",
    defeats_filter=True,
)
TABLE_PARTNER = Cause("table_partner", "{column} is compared with a column of another table", _VARIABLE)
SUBQUERY_PARTNER = Cause("subquery_partner", "{column} is compared with a column of a subquery", _REPEAT)
UNBOUNDED_PARTNER = Cause(
    "unbounded_partner", "{column} is joined to a CTE column that no WHERE bounds; ranges do not cross columns", _REPEAT
)
UNEQUAL_JOIN = Cause("unequal_join", "a CTE's range reaches {column} only through an equality of columns", _REPEAT)
TRANSFORMED_PARTNER = Cause(
    "transformed_partner", "{column} is compared with a column that a CTE transforms, which loses its range", _REPEAT
)
TRANSFORMED = Cause("transformed", "{column} is transformed before it is filtered", _MOVE, defeats_filter=True)
ARITHMETIC = Cause("arithmetic", "the filter does arithmetic on {column}", _BARE, defeats_filter=True)
WRAPPED = Cause(
    "wrapped", "{column} is inside an expression that BigQuery is not known to see through", _BARE, defeats_filter=True
)
WRAPPED_NULL = Cause(
    "wrapped_null",
    "IS NULL is asked of a function of {column}, which is reported to prune nothing, even as one branch of an OR",
    "Ask it of the bare column, `{column} is null`; in an idem model, `{{{{ idem.window('{column}') }}}}`.",
    defeats_filter=True,
)
OR_OTHER = Cause(
    "or_other",
    "the filter on {column} is ORed with a condition on something else",
    f"AND a range onto the whole condition: `(...) and {_RANGE[1:]}.",
)
AFTER_LIMIT = Cause("after_limit", "{column} is filtered only after a LIMIT", _MOVE)
AFTER_WINDOW = Cause(
    "after_window", "{column} is filtered only after a window function that is not partitioned by it", _MOVE
)
AFTER_AGGREGATE = Cause("after_aggregate", "{column} is filtered only after rows are aggregated across it", _MOVE)
PRESERVED_SIDE = Cause(
    "preserved_side",
    "{column} is filtered in the ON of an outer join that keeps all of this table's rows",
    f"Move the filter to the WHERE: {_RANGE}.",
    defeats_filter=True,
)
NULL_EXTENDED = Cause(
    "null_extended", "the filter on {column} follows an outer join and passes NULL, so it cannot precede it", _MOVE
)
BY_SOURCE = Cause(
    "by_source",
    "WHEN NOT MATCHED BY SOURCE has no filter of its own on {column}",
    f"Write `when not matched by source and {_RANGE[1:]}.",
)
FULL_JOIN_MERGE = Cause(
    "full_join_merge",
    "a MERGE with both NOT MATCHED and NOT MATCHED BY SOURCE needs a full join",
    f"Use `on false` with `when not matched by source and {_RANGE[1:]}, or a DELETE and an INSERT.",
)
FILTER_REQUIRED = Cause(
    "filter_required",
    "the table has require_partition_filter and no usable predicate names {column} alone: BigQuery refuses the query",
    f"Add {_RANGE}, or `({{column}} is null or {{column}} is not null)` to read everything.",
    defeats_filter=True,
)

UNKNOWN_FUNCTION = Cause(
    "unknown_function", "cannot analyse: {column} is compared with a user-defined function", _VARIABLE, uncertain=True
)
UNKNOWN_POSITION = Cause(
    "unknown_position", "cannot analyse: the place of {column} in a UNION of `*` is not known", _MOVE, uncertain=True
)
UNKNOWN_OPERATOR = Cause(
    "unknown_operator",
    "cannot analyse: the table goes through a table function, a PIVOT or a recursive CTE",
    _MOVE,
    uncertain=True,
)
