"""`idem status` on Delta's logs."""

from support.status_checks import check_a_refusal_and_a_recompute


def test_a_refusal_and_a_recompute(project):
    check_a_refusal_and_a_recompute(project)
