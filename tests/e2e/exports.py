"""Recordings for the tests of each format, and what our own JSON and folded stacks say of them."""

import functools
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import parse_folded, program, run


@dataclass(frozen=True)
class Recorded:
    path: Path

    @functools.cache
    def export(self, extension):
        output = self.path.with_suffix(extension)
        run("report", "-o", output, self.path)
        return output

    @functools.cached_property
    def report(self):
        return json.loads(self.export(".json").read_text())

    @property
    def quality(self):
        return self.report["quality"]

    @property
    def stacks(self):
        """Counts by (process, root, ..., leaf)."""
        folded = parse_folded(self.export(".folded").read_text())
        return Counter({tuple(stack): count for stack, count in folded if stack[1] != "[lost]"})

    @property
    def threads(self):
        return [thread for process in self.report["processes"] for thread in process["threads"]]


def record_frames(directory):
    """It writes a timeline as it runs, so that the recording holds every span."""
    path = directory / "frames.ptr"
    run("time", "--sample", "--explain", "--cycle", "frame", "shade", "blend", "-w", path,
        "-o", directory / "live.jsonl", "--", program("frames.c"), 25)
    return Recorded(path)
