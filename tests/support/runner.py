"""Plays many scenarios side by side: each dbt invocation advances all that need the same vars and flags."""

import json
import os
import re
import shutil
import traceback
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, replace
from string import Formatter
from unittest.mock import patch

import yaml

from support.engines import OFFLINE, DuckDB
from support.literals import multiset, rows_as_sql
from support.project import Project
from support.scenario import NOW, Run, Sql


@dataclass
class Observed:
    """What a run's own check can look at."""

    engine: object
    query: object
    table: str
    log: str
    name: str
    sql: list
    result: object
    whole_reads: list
    warnings: list


class Play:
    """One scenario in progress."""

    def __init__(self, scenario, engine):
        self.scenario, self.engine = scenario, engine
        self.models = {"": scenario.model} | scenario.others
        self.steps = deque(scenario.steps)
        self.rerun = self.rerun_of(next(step for step in reversed(scenario.steps) if isinstance(step, Run)))
        self.steps.append(self.rerun)
        self.rows, self.failure, self.sources = None, None, {}
        self.loaded_with = {}  # for each model, the scenario's SQL when it last loaded

    @staticmethod
    def rerun_of(run):
        may_warn = "|".join(filter(None, [run.warns, run.may_warn, run.says]))
        return replace(run, written=None, says=None, warns=None, may_warn=may_warn, windows={}, check=None)

    def name(self, model=""):
        return self.scenario.name + (f"_{model}" if model else "")

    def table(self, model=""):
        return self.engine.relation(self.name(model))

    def side_table(self, kind, model=""):
        return self.engine.relation(f"{self.name(model)}__{kind}", f"{self.engine.schema}__idem")

    def log(self, model=""):
        return self.side_table("log", model)

    def relation_called(self, name):
        """What {name} stands for in a Sql step."""
        if name == "this" or name in self.scenario.others:
            return self.table("" if name == "this" else name)
        owner = max((each for each in self.scenario.others if name.startswith(f"{each}_")), key=len, default="")
        return self.side_table(name.removeprefix(f"{owner}_"), owner)

    def selected(self, run):
        return [model for model in self.models if run.only is None or model in run.only]

    def begin(self, run):
        for name, change in ({"": run.change} | run.change_others).items():
            self.models[name] = self.models[name].changed(**change)
        self.sources |= run.sources

    def environment(self, run):
        """Rows reach a model through the environment. In its file, new rows would count as changed logic."""
        for name, model in self.models.items():
            if "SOURCE" in self.in_dialect(model.text()):
                given = (model.columns, self.sources[name]) if name in self.sources else None
                rows = rows_as_sql(*(given or (self.models[""].columns, run.rows)), self.engine.name)
                yield f"ROWS_{self.name(name)}", rows

    def files(self):
        for name, model in self.models.items():
            # The name is in two pieces, or idem would search the rows for a tenant that the variable picks.
            sql = self.in_dialect(model.text()).replace("SOURCE", f"{{{{ env_var('ROWS_' ~ '{self.name(name)}') }}}}")
            config = ", ".join(f"{key}={self.in_dialect(value)!r}" for key, value in model.config().items())
            text = f"{{{{ config({config}) }}}}\n{sql}"
            yield f"models/{self.name(name)}.sql", text.replace("<>", self.scenario.name)
            if model.properties:
                text = yaml.safe_dump({"models": [{"name": self.name(name), **model.properties}]})
                yield f"models/{self.name(name)}.yml", self.in_dialect({"duckdb": text, "bigquery": text})

    def in_dialect(self, value):
        if isinstance(value, dict) and "duckdb" in value:
            return self.engine.in_dialect(value)
        return value

    def act(self, step, query):
        """Runs a Sql step and returns its text."""
        names = [name for _, name, _, _ in Formatter().parse(step.text) if name]
        sql = step.text.format(**{name: self.relation_called(name) for name in names})
        query(sql)
        self.rows = None
        return sql

    def verify(self, run, invocation, query, whole_reads):
        result = invocation.results.get(self.name())
        if run.or_refused and result and result.status == "error":
            run = Run(run.rows, refused=run.or_refused, only=run.only, may_warn=run.may_warn)
        self.verify_outcomes(run, invocation)
        warnings = self.verify_warnings(run, invocation)
        if run.refused:
            if self.rows is not None and self.undoes_hooks():
                assert multiset(query(f"select * from {self.everything()}")) == self.rows, "a refused load changed rows"
        elif result:
            self.verify_rows(run, query)
        for model, expected in run.others.items():
            actual = multiset(query(f"select * from {self.everything(model)}"))
            assert actual == multiset(expected), f"{model} holds {actual}, not {multiset(expected)}"
        for model, expected in run.windows.items():
            ((window,),) = query(f"select load_window from {self.log(model)} order by version desc limit 1")
            assert window == expected, f"{self.name(model)} had the window {window}, not {expected}"
        if run.says:
            printed = "\n".join([result.message, *(text for _, text in invocation.messages if self.name() in text)])
            assert re.search(run.says, printed, re.DOTALL), f"expected {run.says!r} in: {printed}"
        is_idle = run is self.rerun and self.writes_only_changes(run) and "recomputed everything" not in result.message
        written = 0 if is_idle else run.written
        if written is not None:
            assert result.adapter_response["rows_affected"] == written, f"{result.message}; expected {written} written"
        if run.check:
            seen = (self.table(), self.log(), self.name(), invocation.sql(self.name()), result, whole_reads, warnings)
            run.check(Observed(self.engine, query, *seen))

    def undoes_hooks(self):
        """Without a transaction around it, what a pre-hook did outlasts a refusal."""
        return self.engine.name in ("duckdb", "lake") or not self.models[""].settings.get("pre_hook")

    def verify_warnings(self, run, invocation):
        warnings, texts = [], [model.text() for model in self.models.values()]
        for model in self.selected(run):
            was_edited = self.loaded_with.get(model, texts) != texts
            allowed = list(filter(None, [run.warns, run.may_warn, run.says, "on_logic_change" * was_edited]))
            for text in invocation.warnings(self.name(model)):
                warnings.append(text.removeprefix(self.name(model)))
                assert any(re.search(each, warnings[-1], re.DOTALL) for each in allowed), f"unexpected warning: {text}"
            if not (run.refused or run.vars.get("idem_plan")):
                self.loaded_with[model] = texts
        if run.warns:
            assert any(re.search(run.warns, text, re.DOTALL) for text in warnings), f"no {run.warns!r} in {warnings}"
        return warnings

    def verify_outcomes(self, run, invocation):
        for model in self.selected(run):
            if self.models[model].pattern == "ephemeral":
                continue
            result = invocation.results.get(self.name(model))
            assert result, invocation.output()
            if not run.refused:
                assert result.status == "success", result.message
            elif not model:
                assert result.status == "error", f"not refused: {result.message}"
                assert re.search(run.refused, result.message, re.DOTALL), result.message

    def verify_rows(self, run, query):
        before, self.rows = self.rows, multiset(query(f"select * from {self.everything()}"))
        actual = self.rows if run.read == "*" else multiset(query(f"select {run.read} from {self.everything()}"))
        expected = multiset(run.rows if run.expect is None else run.expect)
        assert actual == expected, f"the table holds {actual}, not {expected}"
        if run is self.rerun:
            assert self.rows == before, f"a rerun turned {before} into {self.rows}"

    def everything(self, model=""):
        settings = self.models[model].settings
        field = settings["partition_by"]["field"] if settings.get("require_partition_filter") else None
        return self.table(model) + (f" where {field} is null or {field} is not null" if field else "")

    def writes_only_changes(self, run):
        reloads = self.models[""].pattern in ("replace", "truncate_insert", "table", "view", "incremental")
        undone_by_a_hook = "insert into {{ this }}" in str(self.models[""].settings.get("post_hook"))
        return "" in self.selected(run) and not (reloads or undone_by_a_hook or run.flags or run.refused)

    def fail(self, reason):
        done = len(self.scenario.steps) + 1 - len(self.steps)
        self.failure = f"{'the rerun' if done > len(self.scenario.steps) else f'step {done}'}: {reason}"
        self.steps.clear()


def command_of(run):
    return json.dumps([run.vars, run.flags], sort_keys=True)


def next_together(plays):
    """The plays of the next invocation. A command waits while others are on their way to it, to serve them too."""
    groups, on_the_way = defaultdict(list), Counter()
    for play in plays:
        first, *later = (command_of(step) for step in play.steps if isinstance(step, Run))
        groups[first].append(play)
        on_the_way.update(set(later) - {first})
    return groups[min(groups, key=lambda each: (on_the_way[each] / len(groups[each]), -len(groups[each])))]


class Runner:
    def __init__(self, folder, engine, threads=1):
        # dbt-spark's own tables are Parquet by default, which idem does not adopt.
        in_delta = {"models": {"+file_format": "delta"}} if engine.name == "delta" else {}
        if isinstance(engine, DuckDB):
            engine.config = OFFLINE | {"threads": 1}  # On a few rows, further threads only wait for work.
        self.engine, self.project = engine, Project(folder, engine, threads, **in_delta)
        self.checker = None
        if engine.name == "bigquery":
            from support.sqlcheck import Checker

            self.checker = Checker()

    def play(self, scenarios):
        """Returns each scenario's failure, or None, by name."""
        return self.finish([Play(scenario, self.engine) for scenario in scenarios])

    def finish(self, plays):
        while waiting := [play for play in plays if play.steps]:
            self.act_outside_dbt(waiting)
            if ready := [play for play in waiting if play.steps]:
                self.advance(next_together(ready))
        return {play.scenario.name: play.failure for play in plays}

    def act_outside_dbt(self, plays):
        acting = [play for play in plays if isinstance(play.steps[0], Sql)]
        if acting:
            with self.engine.session() as query:
                for play in acting:
                    try:
                        while isinstance(play.steps[0], Sql):
                            sql = play.act(play.steps.popleft(), query)
                            if self.checker:
                                self.checker.check(sql)  # only so that it learns of the table
                    except Exception:
                        play.fail(traceback.format_exc())

    def advance(self, plays):
        shutil.rmtree(self.project.folder / "models", ignore_errors=True)
        runs = [play.steps.popleft() for play in plays]
        skipped, environment = [], {}
        for play, run in zip(plays, runs, strict=True):
            play.begin(run)
            self.project.write(dict(play.files()))
            environment.update(play.environment(run))
            skipped += [play.name(model) for model in play.models if model not in play.selected(run)]
        # For each event and each exception dbt searches the whole environment for secrets, and these rows are none.
        with (
            patch.dict(os.environ, environment),
            patch("dbt_common.exceptions.base.env_secrets", list),
            patch("dbt_common.events.functions.env_secrets", list),
        ):
            invocation = self.project.attempt(
                *("run", "--no-partial-parse", *runs[0].flags),
                *(["--exclude", *skipped] if skipped else []),
                vars={"idem_now": str(NOW)} | runs[0].vars,
            )
        nameless = [text for name, text in invocation.warned if name not in invocation.results]
        with self.engine.session() as query:
            leftovers = self.staging_tables()
            for play, run in zip(plays, runs, strict=True):
                try:
                    assert not nameless, f"a warning does not start with its model's name: {nameless}"
                    whole_reads = self.check_sql(play, invocation)
                    play.verify(run, invocation, query, whole_reads)
                    left = [table for table in leftovers if table.startswith(f"{play.name()}__idem_")]
                    assert not left, f"staging was left behind: {left}"
                except AssertionError as error:
                    play.fail(str(error) or traceback.format_exc())
                except Exception:
                    play.fail(traceback.format_exc())

    def staging_tables(self):
        if self.engine.name not in ("bigquery", "delta"):
            return []
        return self.engine.tables() + self.engine.tables(f"{self.engine.schema}__idem")

    def check_sql(self, play, invocation):
        """Has ZetaSQL check all that was sent to BigQuery. Returns the main model's reads that skip no partition."""
        whole_reads = []
        names = {play.name(model): model for model in play.models}
        for node, sql in invocation.statements if self.checker else []:
            if node in names:
                findings = self.checker.check(sql)
                assert not findings or play.scenario.has_broken_sql, f"{findings[0]}"
                whole_reads += self.checker.exceptions if not names[node] else []
        return whole_reads
