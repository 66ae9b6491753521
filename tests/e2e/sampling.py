"""Samples a command, and gives its stacks in a form that is easy to assert on."""

import os
import signal
import tempfile
from dataclasses import dataclass

import pytest

from harness import TIMEOUT, attached, parse_folded, report_of, run, started

ENTRY_POINTS = {"_start", "_dl_start_user", "clone", "clone3", "__clone", "runtime.goexit"}
ANY_ENTRY_POINT = object()


@dataclass
class Profile:
    report: dict
    stacks: list  # (frames, count), root first. The first frame is the process.
    stdout: str = ""

    @classmethod
    def read(cls, recording, stdout=""):
        report = report_of(recording)
        folded = run("report", "--format", "folded", recording).stdout
        return cls(report, parse_folded(folded), stdout)

    @property
    def quality(self):
        return self.report["quality"]

    @property
    def complete_share(self):
        assert self.quality["samples"] > 0
        return self.quality["stacks_complete"] / self.quality["samples"]

    @property
    def functions(self):
        return self.report["functions"]

    @property
    def cpu_ns(self):
        return sum(process["cpu_ns"] for process in self.report["processes"])

    def through(self, function):
        return [(frames, count) for frames, count in self.stacks if function in frames[1:]]

    def count(self, function):
        return sum(count for _, count in self.through(function))

    def assert_adds_up(self, hz, tolerance=0.05):
        """Delivered and lost samples make up the CPU nanoseconds that the program printed."""
        lost_ns = self.quality["samples_lost"] * 10**9 / hz
        assert self.cpu_ns + lost_ns == pytest.approx(int(self.stdout), rel=tolerance)

    def assert_callers(self, function, *callers, at_least=20, root=ANY_ENTRY_POINT):
        """Every stack with the function has these callers in this order, and this root if any."""
        roots = ENTRY_POINTS if root is ANY_ENTRY_POINT else {root}
        assert self.count(function) >= at_least, self.stacks
        for frames, _ in self.through(function):
            remaining = iter(frames)
            assert all(caller in remaining for caller in [*callers, function]), frames
            assert root is None or frames[1] in roots, frames


def sample(*command, options=(), subcommand="sample", **run_options):
    with tempfile.NamedTemporaryFile(suffix=".ptr") as recording:
        result = run(subcommand, *options, "-w", recording.name, "-o", "/dev/null",
                     "--", *command, **run_options)
        return Profile.read(recording.name, result.stdout)


def sample_while_collector_sleeps(*command, options=(), env=None):
    """The collector is stopped from before the program's work until after it."""
    with (
        tempfile.NamedTemporaryFile(suffix=".ptr") as recording,
        started(*command, env={"AWAIT_START": "1", **(env or {})}) as target,
    ):
        assert target.stdout.readline() == "ready\n"
        with attached("sample", *options, "-w", recording.name, "-o", "/dev/null",
                      "-p", target.pid) as collector:
            collector.send_signal(signal.SIGSTOP)
            os.waitpid(collector.pid, os.WUNTRACED)
            stdout, _ = target.communicate("\n", TIMEOUT)
            collector.send_signal(signal.SIGCONT)
            assert collector.wait(TIMEOUT) == 0
        return Profile.read(recording.name, stdout)
