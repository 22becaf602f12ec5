"""The example pipeline, run as a user runs it: this project, through profiles/profiles.yml."""

import os
from collections import Counter
from unittest import mock

from support import ROOT
from support.project import Project

MODELS = sorted(path.stem for path in (ROOT / "models").rglob("*.sql"))


class Pipeline(Project):
    def __init__(self, engine, scratch, folder=ROOT):
        self.engine, self.scratch, self.folder = engine, scratch, folder

    def location(self):
        profile = ["--profiles-dir", str(ROOT / "profiles"), "--target", self.engine.name]
        return ["--project-dir", str(self.folder), *profile]

    def attempt(self, *arguments, **options):
        scratch = ["--target-path", self.scratch / "target", "--log-path", self.scratch / "logs", "--no-write-json"]
        with mock.patch.dict(os.environ, self.engine.environment(), IDEM_HOME=str(ROOT)):
            return super().attempt(*arguments, *scratch, **options)

    def select(self, table, columns="*", where="true"):
        return f"select {columns} from {self.engine.relation(table)} where {where}"

    def counted(self, *selection):
        return Counter(self.engine.query(self.select(*selection)))

    def contents(self, **selections):
        """The rows of every model that is built: whole, unless given as (columns, condition)."""
        built = [table for table in self.engine.tables() if table in MODELS]
        with self.engine.session() as run:
            return {model: Counter(run(self.select(model, *selections.get(model, ())))) for model in built}

    def totals(self):
        (totals,) = self.counted("gold_daily_trips", "count(*), sum(trips), sum(fare_total)")
        return totals
