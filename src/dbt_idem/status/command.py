"""`idem status`, from options to exit code."""

from pathlib import Path

from dbt_idem.console.errors import CannotRun, ExitCode
from dbt_idem.console.options import ProjectOptions
from dbt_idem.console.terminal import Terminal
from dbt_idem.loads.log import read_logs
from dbt_idem.status.assess import assess
from dbt_idem.status.findings import Subject
from dbt_idem.status.page import write_page
from dbt_idem.status.report import report
from dbt_idem.workspace.described import idem_models
from dbt_idem.workspace.models import ancestors, selected_models
from dbt_idem.workspace.project import open_project


def status(options: ProjectOptions, loads: int, page: Path | None, terminal: Terminal) -> ExitCode:
    terminal.progress("Parsing the project")
    with open_project(options) as project:
        project.forbid_writes()
        target, described = project.describe_target(), idem_models(project)
        nodes = [node for node in selected_models(project.manifest, options) if node.unique_id in described]
        if not nodes:
            raise CannotRun("None of the selected models uses one of idem's materializations, so none keeps a log.")
        # Whether a follower is behind shows in its parents' logs, selected or not.
        needed = {node.unique_id for node in nodes} | ancestors(project.manifest, nodes).keys()
        terminal.progress("Reading the logs")
        logs = read_logs(project, [model for unique_id, model in described.items() if unique_id in needed], loads)
    subjects = [Subject(described[node.unique_id], options, project.manifest) for node in nodes]
    statuses = [each for subject in subjects for each in assess(subject, logs)]
    if page:
        write_page(page, statuses, project.manifest, target)
        terminal.progress(f"Wrote {page}")
    return report(statuses, target, terminal)
