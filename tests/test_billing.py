"""No load's estimated bill on BigQuery is worse than the manual says."""

import re

import pytest

from support import ROOT
from support.billing import report
from support.billing.cases import CASES
from support.billing.loads import estimate
from support.billing.rules import MINIMUM

pytestmark = [pytest.mark.engines("bigquery"), pytest.mark.slow]

# The command prints a column of targets, which the manual leaves out.
TARGET = 5


def figures(cells):
    return [float(number.replace(",", "")) for cell in cells for number in re.findall(r"\d[\d,.]*", cell)]


def test_the_estimates_are_those_in_the_manual_and_meet_their_targets(engine_name, tmp_path):
    bills = estimate(CASES, tmp_path)
    lines = (ROOT / "docs/bigquery.md").read_text(encoding="utf-8").splitlines()
    stated = {(cells[0], cells[2]): cells for line in lines if len(cells := line[2:-2].split(" | ")) == 7}
    for case in CASES:
        ours, theirs = bills[case.model.name], bills[case.rival.name]
        printed = report.row(case, ours, theirs)
        found = figures(printed[:TARGET] + printed[TARGET + 1 :])
        assert found == pytest.approx(figures(stated[case.title, case.rival_title]), rel=0.01), case.title
        if case.target:
            assert ours.total() / theirs.total() <= case.target, case.title

    assert bills["quiet"].total() == 2 * MINIMUM  # its own log and its parent's
    assert bills["still"].total() == MINIMUM
    for follower, parent in {"busy": "followed", "following": "revised"}.items():
        *_, recomputing = [each.sql for each in bills[follower].charges if each.read.get(parent)]
        assert re.search(r"\(`id` in \([-\d, ]+\)\)", recomputing), "the cluster column is not matched bare"
