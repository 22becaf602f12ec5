"""Plants a failure at one statement of the jobs that dbt, running in this process, sends to BigQuery."""

import re
from collections import defaultdict
from contextlib import contextmanager
from unittest.mock import patch

from dbt.adapters.bigquery.connections import BigQueryConnectionManager
from dbt_common.exceptions import DbtDatabaseError

from support.sqlcheck import zetasql_service

NODE = re.compile(r'"node_id": "\w+\.\w+\.(\w+)"')
# What differs between two runs that send the same statement.
INCIDENTAL = re.compile(r"'(?:[^'\\]|\\.)*'|[0-9a-f]{16}|\d+")
CAUSE = "planted failure"


@contextmanager
def sent_through(send):
    """Each job of a model goes to `send(model, sql, execute)`."""
    original = BigQueryConnectionManager.raw_execute

    def raw_execute(self, sql, **options):
        node = NODE.search(sql)
        return send(node and node[1], sql, lambda text: original(self, text, **options))

    with patch.object(BigQueryConnectionManager, "raw_execute", raw_execute):
        yield


def statements(sql):
    """Those that a job runs if nothing goes wrong, each with the text before and after it."""
    text = sql.encode()
    for node in leaves(zetasql_service.parse(sql)):
        start, end = node.span()
        yield text[:start].decode(), text[start:end].decode(), text[end:].decode()


def leaves(block):
    for node in block.statement_list_node.all("statement_list"):
        if node.kind == "BeginEndBlock":
            yield from leaves(node)
        elif node.kind != "VariableDeclaration":
            yield node


def failing(statement, message=CAUSE):
    """A COMMIT that fails takes its transaction with it."""
    return ("rollback transaction; " if statement.startswith("commit") else "") + f"select error('{message}')"


class EachStatementOnce:
    """Stops each run of a model at the first statement at which none has been stopped yet."""

    def __init__(self, cancelled_models):
        self.cancelled_models = cancelled_models
        self.stopped_at = defaultdict(list)

    def __call__(self, model, sql, execute):
        for before, statement, after in statements(sql) if model else []:
            # An account may be refused the list of policies, and the load then goes on.
            if (form := INCIDENTAL.sub("", statement)) in self.stopped_at[model] or "ROW_ACCESS_POLICIES" in form:
                continue
            self.stopped_at[model].append(form)
            if model not in self.cancelled_models:
                return execute(before + failing(statement) + after)
            execute(f"{before}return{after}")  # A cancelled job runs no handler.
            raise DbtDatabaseError(CAUSE)
        return execute(sql)
