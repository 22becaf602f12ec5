"""A pytest plugin. Under CI a test that would skip fails, unless it needs public data that is not in the repository."""

import os

import pytest

from support import SHARED_DATA

NO_DATA = "the public data is not in "


def pytest_configure(config):
    config.addinivalue_line("markers", "shared_data(path): skipped, even under CI, unless ../shared/data has this")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("shared_data"):
        if not (path := SHARED_DATA / marker.args[0]).exists():
            pytest.skip(f"{NO_DATA}{path}")


def failed_if_skipped(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        if NO_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"No test may skip under CI. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_if_skipped((yield))
