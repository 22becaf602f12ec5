"""docs/tutorial.md, played from top to bottom: its files are written, its commands run, and its output is real."""

import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from support import ROOT

BLOCKS = re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))


def comparable(text):
    """Without the spacing and the clock, which depend on the terminal and the day."""
    return " ".join(re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", " ", text).split())


def write(project, text):
    """A block of dbt_project.yml replaces only the top-level keys that it shows."""
    name = re.match(r"(?:--|#) (\S+)", text)[1]
    path = project.folder / name
    if name == "dbt_project.yml" and path.exists():
        text = yaml.safe_dump(yaml.safe_load(path.read_text(encoding="utf-8")) | yaml.safe_load(text))
    project.write({name: text})


def run(project, idem, command):
    """Whether the command succeeded, and what it printed. Of dbt's output that is each model's name and result."""
    program, *arguments = shlex.split(command)
    if program == "dbt":
        done = project.attempt(*arguments)
        assert not done.warnings()
        return done.success, "\n".join(f"{name} {result.message}" for name, result in done.results.items())
    if program == "idem":
        done = idem(*arguments)
        return done.code == 0, done.out
    if program == "pip":
        # The wheel's code is on this process's path already, and test_installed.py installs it.
        return (project.folder / arguments[-1] / "pyproject.toml").exists(), ""
    return subprocess.run(command, shell=True, check=False).returncode == 0, ""


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_the_tutorial(project, idem, monkeypatch):
    shutil.rmtree(project.folder)
    project.folder.mkdir()
    (project.folder.parent / "idem").symlink_to(ROOT)
    monkeypatch.chdir(project.folder)

    failed, output = [], ""
    for language, text in BLOCKS:
        if language == "sh":
            for command in text.splitlines():
                succeeded, output = run(project, idem, command)
                failed += [command] * (not succeeded)
        elif language == "text":
            assert comparable(text) in comparable(output)
        else:
            write(project, text)

    assert failed == ["dbt run", "idem status"], "only the refused load fails, and the status that reports it"
    assert idem("status").code == 0
    assert idem("verify").code == 0, "the tables equal a rebuild"
