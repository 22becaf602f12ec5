"""`idem backfill`, from options to exit code."""

from collections.abc import Sequence

from dbt.contracts.graph.nodes import ModelNode

from dbt_idem.backfill.pieces import Request
from dbt_idem.backfill.plan import Plan, Planner
from dbt_idem.backfill.runner import Runner, Step, steps
from dbt_idem.console.errors import CannotRun, ExitCode
from dbt_idem.console.options import ProjectOptions
from dbt_idem.console.terminal import Terminal, counted
from dbt_idem.loads.log import read_logs
from dbt_idem.workspace.described import idem_models
from dbt_idem.workspace.models import label, materialization, selected_models
from dbt_idem.workspace.project import open_project

# A try with more loads than this after its last piece is forgotten, and starts again.
_ENTRIES_TO_READ = 1000


def backfill(options: ProjectOptions, request: Request, restart: bool, terminal: Terminal) -> ExitCode:
    terminal.progress("Parsing the project")
    with open_project(options) as project:
        nodes = [node for node in selected_models(project.manifest, options) if materialization(node) != "ephemeral"]
        described = idem_models(project)
        models = {node.unique_id: described[node.unique_id] for node in nodes if node.unique_id in described}
        for model in models.values():
            if model.problems:
                raise CannotRun(f"{label(model.node)}: {' '.join(model.problems)}")
        if not any(model.window_column for model in models.values()):
            raise CannotRun("None of the selected models is an idem model with a window, so none loads by days.")
        terminal.progress(f"Backfilling {request.first} through {request.last} in {project.describe_target()}")
        logs = read_logs(project, models.values(), _ENTRIES_TO_READ)
        plan = Planner(request, project.manifest, nodes, models, logs).plan(options.vars, restart)
        if loaded := sum(plan.already_loaded.values()):
            terminal.progress(f"Carrying on after {counted(loaded, 'piece')} loaded earlier; --restart starts over")
        runner = Runner(project, request, plan.backfill_id, models, terminal)
        _run(steps(project, nodes, plan), runner, terminal)
    _report(nodes, plan, runner, terminal)
    return ExitCode.FINE


def _run(todo: Sequence[Step], runner: Runner, terminal: Terminal) -> None:
    with terminal.progress_bar(len(todo)) as show:
        for done, step in enumerate(todo):
            try:
                show(done, f"{step.piece or 'once'}: {', '.join(map(label, step.nodes))}")
                runner.run(step)
            except (KeyboardInterrupt, CannotRun) as error:
                way_on = _way_on(todo[done:], runner.project.dbt.options)
                raise CannotRun(f"{str(error) or 'interrupted.'}\n{way_on}") from error


def _way_on(left: Sequence[Step], options: ProjectOptions) -> str:
    if any(step.piece for step in left):
        return "What was loaded is kept. The same command carries on from here."
    # dbt's own materializations keep no log, so the same command may take this backfill for a finished one.
    names = " ".join(label(node) for step in left for node in step.nodes)
    return f"Every piece is loaded. To finish: {options.dbt_run(names)}"


def _report(nodes: Sequence[ModelNode], plan: Plan, runner: Runner, terminal: Terminal) -> None:
    results = [
        {
            "model": label(node),
            "in_pieces": node.unique_id in plan.pieces.keys() - runner.without_days,
            "runs": runner.runs[node.unique_id],
            "pieces_loaded_earlier": plan.already_loaded.get(node.unique_id, 0),
            "rows_written": runner.rows_written[node.unique_id],
        }
        for node in nodes
    ]
    if terminal.only_json:
        terminal.json(results)
        return
    rows = [
        [
            str(each["model"]),
            f"{each['runs']:,}" if each["in_pieces"] else "ran once",
            f"{each['pieces_loaded_earlier']:,}" if each["in_pieces"] else "",
            f"{each['rows_written']:,}" if each["in_pieces"] else "",
        ]
        for each in results
    ]
    terminal.table(["Model", "Pieces", "Loaded earlier", "Rows written"], rows)
    terminal.line(f"\nBackfilled {runner.request.first} through {runner.request.last}.", "bold")
