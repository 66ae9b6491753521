"""Samples a command, and gives its stacks in a form that is easy to assert on."""

import json
import tempfile
from dataclasses import dataclass

from harness import parse_folded, run

ENTRY_POINTS = {"_start", "_dl_start_user", "clone", "clone3", "__clone", "runtime.goexit"}


@dataclass
class Profile:
    report: dict
    stacks: list  # (frames, count), root first. The first frame is the process.
    stdout: str = ""

    @classmethod
    def read(cls, recording, stdout=""):
        report = json.loads(run("report", "--format", "json", recording).stdout)
        folded = run("report", "--format", "folded", recording).stdout
        return cls(report, parse_folded(folded), stdout)

    @property
    def quality(self):
        return self.report["quality"]

    @property
    def complete_share(self):
        assert self.quality["samples"] > 0
        return self.quality["stacks_complete"] / self.quality["samples"]

    def through(self, function):
        return [(frames, count) for frames, count in self.stacks if function in frames[1:]]

    def count(self, function):
        return sum(count for _, count in self.through(function))

    def assert_callers(self, function, *callers, at_least=20):
        """Every stack with the function has these callers in this order, and an entry point."""
        assert self.count(function) >= at_least, self.stacks
        for frames, _ in self.through(function):
            remaining = iter(frames)
            assert all(caller in remaining for caller in [*callers, function]), frames
            assert frames[1] in ENTRY_POINTS, frames


def sample(*command, options=("-F", 2000), subcommand="sample", **run_options):
    with tempfile.NamedTemporaryFile(suffix=".ptr") as recording:
        result = run(subcommand, *options, "-w", recording.name, "-o", "/dev/null",
                     "--", *command, **run_options)
        return Profile.read(recording.name, result.stdout)
