"""The experiment: load every model, then rerun and rebuild each against inputs that hold still."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from dbt.contracts.graph.nodes import ManifestNode, ModelNode
from dbt_common.exceptions import DbtBaseException

from dbt_idem.console.errors import CannotRun
from dbt_idem.console.terminal import Terminal, counted
from dbt_idem.verify.comparison import Comparison, Difference
from dbt_idem.verify.expectations import Expectations, expectations, names_column
from dbt_idem.verify.keys import DuplicateKeys, duplicate_keys
from dbt_idem.verify.recent import Recent, filtering, recent
from dbt_idem.verify.repair import Repair, repair
from dbt_idem.verify.warehouse import Table, Warehouse, bookkeeping
from dbt_idem.verify.writes import guard
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.models import ancestors, generations, label, materialization

_BUILD = ("build", "--resource-type", "model", "--resource-type", "seed", "--resource-type", "snapshot")
_BACKFILL_VARS = ("idem_start", "idem_end")


@dataclass
class Result:
    """An answer stays None if the question could not be put."""

    model: str
    materialized: str
    existed: bool
    since: str | None = None  # under --since, the first day that was checked
    idempotent: bool | None = None
    matches_rebuild: bool | None = None
    rerun: Difference | None = None
    rebuild: Difference | None = None
    duplicate_keys: DuplicateKeys | None = None
    repair: Repair | None = None
    error: str | None = None

    @property
    def is_finding(self) -> bool:
        return self.idempotent is False or self.matches_rebuild is False or self.duplicate_keys is not None

    @property
    def is_unanswered(self) -> bool:
        return bool(self.error) and None in (self.idempotent, self.matches_rebuild)


@dataclass(eq=False)
class _Subject:
    node: ModelNode
    idem: IdemModel | None
    result: Result
    loaded: Table  # its rows after the first run
    expected: Expectations
    recent: Recent | None = None

    @property
    def condition(self) -> str:
        return self.recent.condition if self.recent else "true"


@dataclass
class Trial:
    warehouse: Warehouse
    ignore_options: Sequence[str]
    since: int | None
    terminal: Terminal
    used_ignore_options: set[str] = field(default_factory=set)

    def run(self, models: Sequence[ModelNode], inputs: Sequence[ManifestNode]) -> list[Result]:
        """`inputs` are built along with the models, but not examined."""
        with self.warehouse.connection():
            results = {
                model.unique_id: Result(label(model), materialization(model), self.warehouse.exists(Table.of(model)))
                for model in models
            }
        self.terminal.progress(f"First run: {counted(len(models), 'model')}")
        for unique_id, error in self._build([*inputs, *models], self._vars).items():
            if unique_id in results:
                results[unique_id].error = error
        # Children go first, so that each model is judged on its own: no parent has been rerun or rebuilt yet.
        loaded = [model for model in models if not results[model.unique_id].error]
        for generation in reversed(generations(self.warehouse.manifest, loaded)):
            with self.warehouse.connection():
                subjects = [self._keep_rows(model, results[model.unique_id]) for model in generation]
            self._rerun(subjects)
            self._rebuild(subjects)
        return list(results.values())

    def _keep_rows(self, model: ModelNode, result: Result) -> _Subject:
        warehouse, table = self.warehouse, Table.of(model)
        columns, idem = warehouse.columns(table), warehouse.models.get(model.unique_id)
        loaded = warehouse.workspace(table.beside(f"{table.name}__loaded"))
        subject = _Subject(model, idem, result, loaded, expectations(model, idem, columns, self.ignore_options))
        self.used_ignore_options |= {o for o in self.ignore_options for c in columns if names_column(o, model, c.name)}
        with _recording_errors(result):
            if self.since and (found := recent(warehouse, model, subject.expected, self.since)):
                subject.recent, result.since = found, found.first_day
            rows = f"select * from {warehouse.whole(table)} as idem_side where {subject.condition}"
            warehouse.query(f"create table {warehouse.relation(loaded)} as {rows}")
            result.duplicate_keys = duplicate_keys(warehouse, loaded, subject.expected)
        return subject

    def _rerun(self, subjects: list[_Subject]) -> None:
        subjects = [subject for subject in subjects if not subject.result.error]
        errors = self._step("Second run", subjects, self._compare_with_rerun, self._vars)
        for subject in subjects:
            if error := errors.get(subject.node.unique_id):
                subject.result.idempotent, subject.result.error = False, f"The second run failed. {error}"

    def _rebuild(self, subjects: list[_Subject]) -> None:
        """From no table at all: `--full-refresh` can be switched off, and some patterns keep rows through it."""
        subjects = [each for each in subjects if each.result.idempotent is not None and (each.recent or not self.since)]
        widened = [subject for subject in subjects if subject.recent and subject.recent.has_window]
        dropped = [subject for subject in subjects if subject not in widened]
        with self.warehouse.connection():
            for subject in dropped:
                for table in [Table.of(subject.node), *(bookkeeping(subject.idem) if subject.idem else [])]:
                    self.warehouse.drop(table)
        variables = {name: value for name, value in self._vars.items() if name not in _BACKFILL_VARS}
        with filtering({each.node.unique_id: each.condition for each in dropped if each.recent}, self.warehouse):
            errors = self._step("Rebuild", dropped, self._compare_with_rebuild, variables)
        # The guard would refuse the very losses that are to be reported.
        variables |= {"lookback_days": self.since, "idem_allow_deletes": True}
        errors |= self._step("Wider run", widened, self._compare_with_rebuild, variables)
        for subject in subjects:
            if error := errors.get(subject.node.unique_id):
                subject.result.error = f"The rebuild failed. {error}"

    def _step(
        self, name: str, subjects: list[_Subject], compare: Callable[[_Subject], None], variables: dict[str, Any]
    ) -> dict[str, str]:
        if not subjects:
            return {}
        self.terminal.progress(f"{name}: {', '.join(subject.result.model for subject in subjects)}")
        errors = self._build([subject.node for subject in subjects], variables)
        with self.warehouse.connection():
            for subject in subjects:
                if subject.node.unique_id not in errors:
                    with _recording_errors(subject.result):
                        compare(subject)
        return errors

    def _compare_with_rerun(self, subject: _Subject) -> None:
        subject.result.rerun = self._comparison(subject, with_rebuild=False).difference()
        subject.result.idempotent = subject.result.rerun is None

    def _compare_with_rebuild(self, subject: _Subject) -> None:
        result, comparison = subject.result, self._comparison(subject, with_rebuild=True)
        result.rebuild = comparison.difference()
        result.matches_rebuild = result.rebuild is None
        if result.rebuild and subject.idem:
            result.repair = repair(comparison, subject.idem, result.rebuild)

    def _comparison(self, subject: _Subject, with_rebuild: bool) -> Comparison:
        current = Table.of(subject.node)
        return Comparison(self.warehouse, subject.loaded, current, subject.expected, with_rebuild, subject.condition)

    @property
    def _vars(self) -> dict[str, Any]:
        return self.warehouse.project.dbt.options.vars

    def _build(self, nodes: Sequence[ManifestNode], variables: dict[str, Any]) -> dict[str, str]:
        """Run these nodes on the scratch copy, and return the errors by node."""
        warehouse = self.warehouse
        listeners = (guard(warehouse.dialect, warehouse.escapes_scratch),)
        dbt = replace(warehouse.project.dbt.with_options(vars=variables), listeners=listeners)
        results = dbt.on_nodes(_BUILD, warehouse.manifest, [node.unique_id for node in nodes])
        failed = {key: run for key, run in results.items() if run.status in ("error", "partial success")}
        errors = {key: str(run.message).strip() for key, run in failed.items()}
        if hook := next((key for key in errors if key.startswith("operation.")), None):
            raise CannotRun(f"The hook {failed[hook].node.name} failed on the scratch copy. {errors[hook]}")
        for node in nodes:
            if node.unique_id not in errors and getattr(results.get(node.unique_id), "status", None) != "success":
                causes = [errors[key] for key in ancestors(warehouse.manifest, [node]) if key in failed]
                errors[node.unique_id] = " ".join(["It did not run.", *causes[:1]])
        return errors


@contextmanager
def _recording_errors(result: Result) -> Iterator[None]:
    """One model that cannot be compared does not cost the answers for the others."""
    try:
        yield
    except DbtBaseException as error:
        result.error = f"The comparison failed. {error}"
