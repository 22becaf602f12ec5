"""The one way in which the tests run dbt."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner
from dbt.deprecations import reset_deprecations

from support import ROOT, quicker_dbt

os.environ.update(DBT_SEND_ANONYMOUS_USAGE_STATS="false", DO_NOT_TRACK="1")
quicker_dbt.apply()


@dataclass
class Invocation:
    success: bool = False
    results: dict = field(default_factory=dict)  # dbt's result for each node, by name
    messages: list = field(default_factory=list)  # (node name, text) for all that dbt would print
    statements: list = field(default_factory=list)  # (node name, SQL) in the order sent
    warned: list = field(default_factory=list)  # (node name, text) for each call of exceptions.warn

    def output(self, node=None):
        return "\n".join(text for name, text in self.messages if node in (None, name))

    def sql(self, node=None):
        return [text for name, text in self.statements if node in (None, name)]

    def warnings(self, node=None):
        return [text for name, text in self.warned if node in (None, name)]

    def record(self, event):
        node = event.data.node_info.node_name if hasattr(event.data, "node_info") else ""
        if event.info.name == "SQLQuery":
            self.statements.append((node, event.data.sql))
        elif event.info.level != "debug":
            self.messages.append((node, event.info.msg))
        if event.info.name == "JinjaLogWarning":
            # The event names no node, but idem's warnings start with their model's name.
            self.warned.append((re.match(r"\w*", event.data.msg)[0], event.data.msg))


class Project:
    """A throwaway dbt project that has idem installed as a package."""

    def __init__(self, folder, engine, threads=1, **settings):
        self.folder, self.engine = folder, engine
        profile = {"target": "test", "outputs": {"test": engine.profile() | {"threads": threads}}}
        self.write(
            {
                "dbt_project.yml": yaml.safe_dump({"name": "consumer", "profile": "consumer", **settings}),
                "profiles.yml": yaml.safe_dump({"consumer": json.loads(json.dumps(profile))}),
                # Only the macros: test_package.py covers a real `dbt deps`.
                "packages.yml": "packages: [{local: dbt_packages/idem}]",
                "dbt_packages/idem/dbt_project.yml": "name: idem",
            }
        )
        self.install(ROOT / "macros")

    def install(self, macros):
        link = self.folder / "dbt_packages/idem/macros"
        link.unlink(missing_ok=True)
        link.symlink_to(macros)

    def write(self, files):
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def location(self):
        return ["--project-dir", str(self.folder), "--profiles-dir", str(self.folder)]

    def attempt(self, *arguments, vars=None, on_event=None):
        """Run real dbt in this process. A failure is reported in the result, not raised.

        `on_event` is called in the thread that fires each event, and so before the SQL that an event announces is sent.
        """
        invocation = Invocation()
        reset_deprecations()
        quiet = ["--log-level", "none", "--log-level-file", "none", "--no-use-colors"]
        # The manifest takes longer to write than a few models to load. A test that needs it runs `dbt parse`.
        quiet += ["--no-write-json"] * (arguments[0] in ("run", "run-operation"))
        variables = ["--vars", json.dumps(vars)] if vars else []
        callbacks = [invocation.record, *([on_event] if on_event else [])]
        outcome = dbtRunner(callbacks=callbacks).invoke([*map(str, arguments), *self.location(), *variables, *quiet])
        DuckDBConnectionManager.close_all_connections()
        invocation.success = outcome.success
        if outcome.exception:
            invocation.messages.append(("", str(outcome.exception)))
        for result in getattr(outcome.result, "results", []):
            if hasattr(result, "node"):
                invocation.results[result.node.name] = result
        return invocation

    def rival_run(self):
        """`dbt run` in a second process, for while this one is in the middle of a run."""
        command = [Path(sys.executable).with_name("dbt"), "run", "--target-path", "rival", *self.location()]
        return subprocess.run(command, capture_output=True, text=True)

    def operation(self, name, **arguments):
        return self.attempt("run-operation", f"idem.{name}", "--args", json.dumps(arguments))

    def dbt(self, *arguments, vars=None):
        """Run dbt and insist that it succeeds."""
        invocation = self.attempt(*arguments, vars=vars)
        assert invocation.success, invocation.output()
        return invocation

    def refusal(self, *arguments, vars=None):
        """Run dbt, insist that it fails, and return what it printed."""
        invocation = self.attempt(*arguments, vars=vars)
        assert not invocation.success, invocation.output()
        return invocation.output()

    def rows(self, table, columns="*"):
        return sorted(self.engine.query(f"select {columns} from {self.engine.relation(table)}"), key=repr)
