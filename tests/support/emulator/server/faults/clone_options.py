"""CREATE TABLE ... CLONE or COPY does not parse with OPTIONS at its end, where BigQuery's grammar puts them."""

import re
from dataclasses import replace

from local_bigquery.sql import script

from ..patching import wrap

CLONE_WITH_OPTIONS = re.compile(r"(?is)(create (?:or replace )?table \S+) ((?:clone|copy) .*)\s(options ?\(.*\))")


def apply():
    wrap(script.Interpreter, "sql", run_with_options_first)


def run_with_options_first(run, interpreter, statement):
    parts = CLONE_WITH_OPTIONS.fullmatch(statement.text)
    return run(interpreter, replace(statement, text=parts.expand(r"\1 \3 \2")) if parts else statement)
