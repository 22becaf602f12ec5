"""What `idem advise` finds in a dbt project."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from dbt.contracts.graph.nodes import ModelNode

from dbt_idem.advise.questions import PLAIN, NotBuilt, Questions
from dbt_idem.analyser.hints import PROVEN, REFUTED, UNKNOWN
from dbt_idem.console.errors import CannotRun
from dbt_idem.console.options import ProjectOptions
from dbt_idem.console.terminal import Terminal
from dbt_idem.plugin import analysed
from dbt_idem.workspace.described import idem_models
from dbt_idem.workspace.models import ancestors, materialization, selected_models
from dbt_idem.workspace.project import open_project


@dataclass(frozen=True)
class Advice:
    node: ModelNode
    is_windowed: bool
    # Why every run recomputes everything, if it does.
    doubt: str | None = None
    # The proof's entry for each parent, by name.
    parents: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Each entry of `follows`, with its verdict and why.
    hints: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # For each inner part of its split, the ways in which it can be kept.
    split: list[list[str]] = field(default_factory=list)

    @property
    def confined(self) -> list[str]:
        """The parents whose changes recompute only a part."""
        return [name for name, each in self.parents.items() if each["routes"] and not self.doubt]

    @property
    def is_always_partial(self) -> bool:
        return bool(self.confined) and not any(each["everything"] for each in self.parents.values())

    @property
    def would_gain(self) -> bool:
        return materialization(self.node) in PLAIN and bool(self.confined or self.split)

    @property
    def verdict(self) -> str | None:
        verdicts = {hint["verdict"] for hint in self.hints}
        return next((each for each in (REFUTED, UNKNOWN, PROVEN) if each in verdicts), None)

    @property
    def is_finding(self) -> bool:
        is_wrong = (hint["verdict"] == REFUTED and not hint["entry"].get("trust") for hint in self.hints)
        return bool(self.problems) or any(is_wrong)


@contextmanager
def opened(options: ProjectOptions, terminal: Terminal) -> Iterator[tuple[Questions, list[ModelNode]]]:
    terminal.progress("Parsing the project")
    with open_project(options) as project:
        if "macro.idem._question" not in project.manifest.macros:
            raise CannotRun(
                "This needs the dbt package idem, as new as this command. Add it to packages.yml, and run `dbt deps`."
            )
        if project.database_file and project.database_file.exists():
            project.forbid_writes()
        yield Questions(project, idem_models(project), terminal), selected_models(project.manifest, options)


def advise(questions: Questions, selected: list[ModelNode]) -> list[Advice]:
    tables = [model for model in selected if materialization(model) in PLAIN and model.language == "sql"]
    models = [model for model in selected if questions.needs_proof(model) or model in tables]
    questions.compile(models, with_plans=True)
    return [_advice(model, questions) for model in models]


def _advice(model: ModelNode, questions: Questions) -> Advice:
    described = questions.idem_models.get(model.unique_id)
    is_windowed = bool(described and described.window_column) and materialization(model) not in PLAIN
    entries = described.settings["follows"] if described else []
    known = {node.name for node in ancestors(questions.project.manifest, [model]).values()}
    known |= {unique_id.split(".", 2)[2] for unique_id in ancestors(questions.project.manifest, [model])}
    strays = [entry["model"] for entry in entries if not entry.get("source") and entry["model"] not in known]
    problems = [
        *(described.problems if described else []),
        *(f"It follows {name}, which is not an ancestor." for name in strays),
    ]
    if problems:
        return Advice(model, is_windowed, problems=problems)
    try:
        question = questions.as_planned(model)
    except NotBuilt as error:
        return Advice(model, is_windowed, f"its columns are not known until {error} is built")
    answer = analysed(question)
    if "fault" in answer:
        return Advice(model, is_windowed, f"the analyser failed on it ({answer['fault']})")
    stored = sorted({*answer["calls"]} & {*questions.stored_functions(model)}) if answer["calls"] else []
    doubt = (
        f"it calls {stored[0]}, a stored function that may change or read other tables" if stored else answer["doubt"]
    )
    parents = {parent["name"]: answer["parents"][parent["id"]] for parent in question["parents"].values()}
    hints = [{"entry": _as_written(entry), **hint} for entry, hint in zip(entries, answer["hints"], strict=True)]
    names = {parent["id"]: parent["name"] for parent in question["parents"].values()}
    parts = answer["split"]["parts"] if answer["split"] and not (stored or is_windowed) else []
    split = [[_way_text(way, names) for way in part["ways"]] for part in parts]
    return Advice(model, is_windowed, doubt, parents, hints, split=split)


def _way_text(way: dict[str, Any], names: dict[str, str]) -> str:
    if way["slice"]:
        return f"slices of {names[way['slice']['parent']]}.{way['slice']['column']}"
    columns = (name for parent in way["parents"].values() for route in parent["routes"] for name in route["by"])
    return " and ".join(dict.fromkeys("a computed key" if name.startswith("_idem") else name for name in columns))


def _as_written(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value and key != "is_bare"}
