"""Analyses a script one statement at a time, keeping track of the variables and tables that it makes."""

from dataclasses import dataclass, field, replace

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError, TokenError

from dbt_idem.analyser.parsing import CannotAnalyse
from dbt_idem.analyser.reading import Table, View, read
from dbt_idem.analyser.script import Statement, split_script
from dbt_idem.prune.layout import INGESTION_TIME, Catalog, DeclaredView, Layout, name_of, short_name
from dbt_idem.prune.queries import scans_of
from dbt_idem.prune.reads import Read, reads_of, unanalysed
from dbt_idem.prune.relations import Scan

_READS_NOTHING = ("DROP", "ALTER", "TRUNCATE", "GRANT", "REVOKE", "RAISE", "LOAD")
# dbt-bigquery declares these in the script that it builds around a model.
_DBT_VARIABLES = ("_dbt_max_partition", "dbt_partitions_for_replacement")


def analyse(sql: str, catalog: Catalog, dialect: str = "bigquery", header: str = "") -> list[Read]:
    """`header` is a model's sql_header, which runs first in the same script and may declare variables."""
    script = _Script(Catalog(list(catalog.entries)), "bigquery", set(_DBT_VARIABLES))
    script.reads(header)
    return replace(script, dialect=dialect).reads(sql)


@dataclass
class _Script:
    catalog: Catalog
    dialect: str
    variables: set[str] = field(default_factory=set)
    temporary_tables: set[str] = field(default_factory=set)

    def reads(self, sql: str) -> list[Read]:
        try:
            statements = split_script(sql, self.dialect)
        except TokenError:
            return [unanalysed(None, "a quote or a comment is never closed", 1)]
        return [each for statement in statements for each in self._reads_or_excuse(statement, sql)]

    def _reads_or_excuse(self, statement: Statement, sql: str) -> list[Read]:
        try:
            return self._statement(statement, sql)
        except ParseError as error:
            detail = error.errors[0] if error.errors else {}
            problem = f"syntax that sqlglot does not parse, near `{detail.get('highlight')}`"
            line = detail.get("line") or statement.line
        except (CannotAnalyse, SqlglotError) as error:
            problem, line = str(error), statement.line
        except RecursionError:
            problem, line = "it is nested too deeply", statement.line
        names = {part.lower() for token in statement.tokens for part in token.text.split(".")}
        tables = [short_name(entry.name) for entry in self.catalog.entries if entry.name[-1].lower() in names]
        return [unanalysed(table, problem, line) for table in tables] or [unanalysed(None, problem, line)]

    def _statement(self, statement: Statement, sql: str) -> list[Read]:
        self.variables |= {name.lower() for name in statement.declares}
        first = statement.words[0]
        is_procedure_header = first == "CREATE" and "PROCEDURE" in statement.words[:4]
        if is_procedure_header or (first in _READS_NOTHING and "SELECT" not in statement.words):
            return []
        if first == "EXECUTE":
            return self._execute_immediate(statement)
        if first == "CALL":
            raise CannotAnalyse("the body of a called procedure is not in this SQL")
        tree = Dialect.get_or_raise(self.dialect).parser().parse(statement.tokens, sql)[0]
        if tree is None:
            return []
        scans = self._scans(exp.Select(expressions=[tree])) if statement.is_expression else self._run(tree)
        return reads_of(scans, statement.line)

    def _execute_immediate(self, statement: Statement) -> list[Read]:
        text, following = statement.tokens[2:3], statement.words[3:4]
        if not text or not text[0].token_type.name.endswith("STRING") or following not in ([], ["INTO"], ["USING"]):
            raise CannotAnalyse("EXECUTE IMMEDIATE builds its SQL while the script runs")
        return [replace(each, line=statement.line) for each in self.reads(text[0].text)]

    def _run(self, tree: exp.Expr) -> list[Scan]:
        if isinstance(tree, exp.Create):
            return self._create(tree)
        scans = self._scans(_as_query(tree))
        self.variables |= {name.name.lower() for item in tree.find_all(exp.DeclareItem) for name in item.this}
        return scans

    def _create(self, create: exp.Create) -> list[Scan]:
        table = create.this.find(exp.Table)
        is_view = create.kind == "VIEW" and not create.find(exp.MaterializedProperty)
        # A view reads nothing until it is read.
        scans = self._scans(exp.Select(expressions=[create.expression])) if create.expression and not is_view else []
        if table is None or create.kind not in ("TABLE", "VIEW"):
            return scans
        name = name_of(table)
        if create.find(exp.TemporaryProperty):
            self.temporary_tables.add(table.name.lower())
            name = ("_session", table.name)
        if entry := DeclaredView(name, create.expression) if is_view else _declared_layout(create, name):
            self.catalog.entries.append(entry)
        return scans

    def _scans(self, query: exp.Expr) -> list[Scan]:
        return scans_of(read(query, self._find, self.dialect, qualify_columns=False), frozenset(self.variables))

    def _find(self, table: exp.Table) -> Table | View | None:
        is_temporary = table.db.lower() in ("", "_session") and table.name.lower() in self.temporary_tables
        entry = self.catalog.find(("_session", table.name) if is_temporary else name_of(table))
        if entry is None:
            return None
        name = ".".join(entry.name)
        if isinstance(entry, Layout):
            return Table(name, about=entry)
        if entry.query is None:
            raise CannotAnalyse(f"the SQL of the view {name} is missing or cannot be read")
        return View(name, entry.query)


def _as_query(tree: exp.Expr) -> exp.Expr:
    """A query that reads what the statement reads.

    update trips set fare = 1 from other where ts > @start   ->   select fare = 1 from trips, other where ts > @start
    """
    with_, using = tree.args.get("with_"), tree.args.get("using")
    if isinstance(tree, exp.Query):
        return tree
    if isinstance(tree, exp.Declare | exp.Set | exp.Export):
        return exp.Select(expressions=[tree])
    if isinstance(tree, exp.Insert):
        return exp.Select(expressions=[tree.expression or exp.null()], with_=with_)
    if isinstance(tree, exp.Merge):
        # Its ON is no ordinary filter, so it stays with the WHEN clauses for the rule on merges.
        clauses, others = [exp.Merge(on=tree.args.get("on") or exp.true(), whens=tree.args["whens"])], [using]
    elif isinstance(tree, exp.Update | exp.Delete):
        clauses, others = tree.expressions, [tree.args["from_"].this] if tree.args.get("from_") else using or []
    else:
        raise CannotAnalyse("this is not a statement that the analysis knows")
    target, joins = exp.From(this=tree.this or tree.args["tables"][0]), [exp.Join(this=each) for each in others]
    return exp.Select(expressions=clauses, from_=target, joins=joins, where=tree.args.get("where"), with_=with_)


def _declared_layout(create: exp.Create, name: tuple[str, ...]) -> Layout | None:
    partition, clusters, requires_filter = None, [], False
    for each in create.args["properties"].expressions if create.args.get("properties") else []:
        columns = [identifier.name.lower() for identifier in each.find_all(exp.Identifier, bfs=False)]
        if isinstance(each, exp.PartitionedByProperty):
            partition = columns[0] if columns else INGESTION_TIME[0]
        elif each.key.startswith("cluster"):
            clusters = columns
        elif each.name.lower() == "require_partition_filter":
            requires_filter = each.args.get("value") == exp.true()
    return Layout(name, partition, tuple(clusters), requires_filter) if partition or clusters else None
