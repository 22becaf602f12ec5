"""Gets the compiled SQL of the selected models: from dbt now, or from what dbt last left in the target folder."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import yaml
from dbt.artifacts.schemas.manifest import WritableManifest
from dbt.contracts.graph.manifest import Manifest
from dbt.contracts.graph.nodes import ManifestNode, ModelNode
from dbt_common.exceptions import DbtBaseException

from dbt_idem.console.errors import CannotRun
from dbt_idem.console.options import ProjectOptions
from dbt_idem.console.terminal import Terminal, counted
from dbt_idem.workspace.models import ancestors, materialization, selected_models
from dbt_idem.workspace.project import Project, open_project

# Older SQL would hide a mistake in the project or the command line; it stands in only for a missing connection.
_USERS_MISTAKE = re.compile(r"Compilation Error|does not have a target named|No model|selection is not valid")


@dataclass(frozen=True)
class CompiledProject:
    manifest: Manifest
    models: list[ModelNode]


def compiled_project(options: ProjectOptions, only_saved: bool, terminal: Terminal) -> CompiledProject:
    if only_saved:
        if options.vars or options.target:
            raise CannotRun("--vars and --target cannot change SQL that is already compiled. Drop them or --compiled.")
        return _saved(options)
    try:
        return _fresh(options, terminal)
    except CannotRun as failure:
        if options.vars or _USERS_MISTAKE.search(str(failure)):
            raise
        try:
            project = _saved(options)
        except CannotRun:
            raise failure from None
        terminal.warn(f"checking the SQL that dbt last compiled, because {' '.join(str(failure).split())}")
        return project


def _fresh(options: ProjectOptions, terminal: Terminal) -> CompiledProject:
    terminal.progress("Parsing the project")
    with open_project(options) as project:
        models = selected_models(project.manifest, options)
        compile_models(project, _with_views(project.manifest, models), terminal)
    return CompiledProject(project.manifest, models)


def compile_models(project: Project, models: list[ModelNode], terminal: Terminal) -> None:
    """Fills in each model's `compiled_code`."""
    terminal.progress(f"Compiling {counted(len(models), 'model')}")
    # Without the cache, dbt connects only for a model that asks the warehouse something.
    command = ["compile", "--no-populate-cache"]
    results = project.dbt.on_nodes(command, project.manifest, [model.unique_id for model in models])
    for model in models:
        result = results.get(model.unique_id)
        model.compiled_code = getattr(result.node, "compiled_code", None) if result else None


def _saved(options: ProjectOptions) -> CompiledProject:
    folder = _target_folder(options.project_dir)
    if not (folder / "manifest.json").is_file():
        raise CannotRun(f"There is no manifest.json in {folder}. Run `dbt compile` first.")
    try:
        saved = WritableManifest.read_and_check_versions(str(folder / "manifest.json"))
    except (DbtBaseException, ValueError, LookupError) as error:
        raise CannotRun(f"Cannot read {folder / 'manifest.json'}: {error}") from error
    manifest = Manifest.from_writable_manifest(saved)
    models = selected_models(manifest, options)
    for model in _with_views(manifest, models):
        model.compiled_code = _saved_sql(model, manifest, options.project_dir, folder)
    return CompiledProject(manifest, models)


def _saved_sql(model: ModelNode, manifest: Manifest, project_dir: Path, folder: Path) -> str:
    source = project_dir / model.original_file_path
    is_editable = model.package_name == manifest.metadata.project_name and source.is_file()
    is_current = not is_editable or source.read_text(encoding="utf-8").split() == model.raw_code.split()
    if is_current and model.compiled_code:
        return model.compiled_code
    # Any later dbt command rewrites the manifest, with SQL only for the models that it compiled.
    file = folder / "compiled" / model.package_name / model.original_file_path
    if is_current and file.is_file() and not (is_editable and source.stat().st_mtime > file.stat().st_mtime):
        return file.read_text(encoding="utf-8")
    raise CannotRun(f"{folder} holds no compiled SQL for {model.name} as it is now. Run `dbt compile`.")


def _target_folder(project_dir: Path) -> Path:
    settings = yaml.safe_load((project_dir / "dbt_project.yml").read_bytes()) or {}
    chosen = os.environ.get("DBT_ENGINE_TARGET_PATH") or os.environ.get("DBT_TARGET_PATH")
    return project_dir / str(chosen or settings.get("target-path", "target"))


def _with_views(manifest: Manifest, models: list[ModelNode]) -> list[ModelNode]:
    """The models whose SQL is needed: a view's reads are billed to the model that reads the view."""

    def is_unstored(node: ManifestNode) -> bool:
        return materialization(node) in ("view", "ephemeral")

    nodes = ancestors(manifest, models, is_unstored) | {model.unique_id: model for model in models}
    return [node for node in nodes.values() if isinstance(node, ModelNode) and materialization(node) != "ephemeral"]
