"""Prints the advice, for people or as JSON."""

from typing import Any

from dbt_idem.advise.project import Advice
from dbt_idem.advise.questions import PLAIN
from dbt_idem.analyser.hints import PROVEN, REFUTED, UNKNOWN
from dbt_idem.console.errors import ExitCode
from dbt_idem.console.terminal import Terminal, counted
from dbt_idem.workspace.models import label, materialization

_STYLES = {PROVEN: "green", REFUTED: "red", UNKNOWN: "yellow"}


def report(models: list[Advice], terminal: Terminal) -> ExitCode:
    if terminal.only_json:
        terminal.json([_as_json(model) for model in models])
    else:
        for model in models:
            _print_model(model, terminal)
        _print_summary(models, terminal)
    return ExitCode.FINDINGS if any(model.is_finding for model in models) else ExitCode.FINE


def _as_json(advice: Advice) -> dict[str, object]:
    return {
        "model": label(advice.node),
        "materialized": materialization(advice.node),
        "doubt": advice.doubt,
        "parents": advice.parents,
        "split": advice.split,
        "would_gain": advice.would_gain,
        "hints": advice.hints,
        "verdict": advice.verdict,
        "problems": advice.problems,
        "finding": advice.is_finding,
    }


def _print_model(advice: Advice, terminal: Terminal) -> None:
    kind = materialization(advice.node)
    terminal.line(f"{label(advice.node)} ({kind}){', as recompute_changed' * (kind in PLAIN)}", "bold")
    for problem in advice.problems:
        terminal.line(f"  {problem}", "red")
    if advice.doubt and not (advice.is_windowed and advice.hints):
        terminal.line(f"  Every run recomputes everything, because {advice.doubt}.", "yellow")
    elif not advice.is_windowed:
        for name, parent in advice.parents.items():
            terminal.line(
                f"  A change in {name} recomputes {_recomputed(parent)}.", "yellow" if parent["everything"] else None
            )
        if not advice.parents and not advice.problems:
            terminal.line("  It has no parent, so only an edit recomputes it.")
    if advice.split:
        parts = "; ".join(f"one by {' or by '.join(ways)}" for ways in advice.split)
        terminal.line(f"  Where that pays, it is split instead, and keeps inner results: {parts}.")
    for hint in advice.hints:
        terminal.line(f"  {hint['entry']} is {hint['verdict']}: {hint['why']}.", _STYLES[hint["verdict"]])
    terminal.line()


def _recomputed(parent: dict[str, Any]) -> str:
    if parent["everything"]:
        return f"everything, because {parent['everything']}"
    texts = "; ".join(route["text"] for route in parent["routes"])
    return f"a part: {texts}" if texts else "nothing, because the query does not read it"


def _gain(model: Advice) -> str:
    if not model.confined:
        return "if it is large enough to split"
    return f"for a change in {'any parent' if model.is_always_partial else 'some parents'}"


def _print_summary(models: list[Advice], terminal: Terminal) -> None:
    gaining = [model for model in models if model.would_gain]
    for words in ("for a change in any parent", "for a change in some parents", "if it is large enough to split"):
        if names := [label(model.node) for model in gaining if _gain(model) == words]:
            terminal.line(f"Would gain from materialized='recompute_changed', {words}: {', '.join(names)}.", "cyan")
    refuted = sum(hint["verdict"] == REFUTED for model in models for hint in model.hints)
    terminal.line(
        f"{counted(len(models), 'model')}: {len(gaining)} would gain, {counted(refuted, 'refuted hint')}.", "bold"
    )
