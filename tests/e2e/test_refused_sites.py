"""Each kernel refuses to probe some instructions, and their functions are timed all the same."""

import pytest

import harness

pytestmark = pytest.mark.untimed


@pytest.mark.vm
def test_counts_are_exact_whatever_the_kernel_refuses():
    trace = harness.trace("time", "odd_*", "--", harness.program("refused_sites.c"))
    assert [(phase["count"], phase["unfinished"]) for phase in trace.report["phases"]] == [
        (10, 0)] * 6
    assert int(trace.stdout) == sum(range(61))
