"""The materializations' behaviour, one module a topic.

A name that starts h07 tests hazard 7 of docs/internals/hazards.md.
"""

from importlib import import_module
from pkgutil import iter_modules

MODULES = [import_module(f"scenarios.{module.name}") for module in iter_modules(__path__)]
SCENARIOS = [scenario for module in MODULES for scenario in getattr(module, "SCENARIOS", [])]

assert len({scenario.name for scenario in SCENARIOS}) == len(SCENARIOS), "two scenarios share a name"
