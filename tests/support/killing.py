"""Runs dbt in a process that is killed with SIGKILL."""

import multiprocessing
import os
import signal
import threading


def run_until_killed(project, arguments, trigger, delay):
    def arm(event):
        reached = event.data.sql if event.info.name == "SQLQuery" else event.info.name
        if trigger in reached:
            killer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))
            killer.start()
            if not delay:
                killer.join()

    project.attempt(*arguments, on_event=arm)
    threading.Event().wait(5)  # for a fuse that is still burning


def kill_dbt(project, arguments, trigger, delay):
    """Kills it `delay` seconds after it first sends SQL that holds `trigger`, or fires the event of that name."""
    # A fork server has dbt imported already and, unlike this process, no DuckDB threads.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["dbt.cli.main", "dbt.adapters.duckdb", "dbt.task.run", "agate"])
    process = context.Process(target=run_until_killed, args=(project, arguments, trigger, delay))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
