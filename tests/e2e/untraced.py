"""Compares a timed run with an untraced one."""

import subprocess

from harness import TIMEOUT, trace

LIBRARIES = "/usr/lib/x86_64-linux-gnu"
# With an unwinder in the process, most exits must do without the return trampoline.
WITH_UNWINDER = ["env", f"LD_PRELOAD={LIBRARIES}/libgcc_s.so.1"]
# With this import, no exit may use it.
WITH_BACKTRACE = "-Wl,--undefined=backtrace"
# What the programs exit with once they have done everything.
FINISHED = 3


def time_unharmed(phases, *command):
    """Times a command, whose output and exit status must be those of an untraced run."""
    plain = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert plain.returncode == FINISHED, plain.stderr
    traced = trace("time", *phases, "--", *command, status=FINISHED)
    assert traced.stdout == plain.stdout
    return traced


def counts(traced):
    """Each phase's finished and unfinished calls."""
    return {phase["name"]: (phase["count"], phase["unfinished"])
            for phase in traced.report["phases"]}


def expect_counts(expected, *command):
    assert counts(time_unharmed(expected, *command)) == expected
