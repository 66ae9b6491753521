"""The time and memory of reports on big recordings, and folded output against `perf script`."""

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import PHASETRACE, TOOLS, at_most, fastest, measure, peer, print_table

SMALL, LARGE = 1_000_000, 10_000_000
RUNS = 2
WORKLOAD = ["/usr/bin/python3", "-c", """
import ast, json, re, time
source = open(ast.__file__).read()
while time.process_time() < 5:
    re.findall(r"\\w+", json.dumps(ast.dump(ast.parse(source))))
"""]


def formats() -> list[str]:
    listed = re.search(r"One of (.*?)\(", measure(PHASETRACE, "report", "--help").stdout, re.S)
    assert listed
    return re.findall(r"\w+", listed[1])


def scaling(directory: Path) -> Iterator[Sequence[object]]:
    for count in SMALL, LARGE:
        measure(TOOLS / "many_samples", count, directory / str(count))
    for name in formats():
        small, large = (
            fastest(RUNS, PHASETRACE, "report", "--format", name, "-o", "/dev/null",
                    directory / str(count))
            for count in (SMALL, LARGE)
        )
        growth = large.cpu_s / small.cpu_s
        yield (name, small.wall_s, large.wall_s, at_most(large.wall_s, 5), large.cpu_s,
               large.peak_mb, at_most(large.peak_mb, 500), growth,
               at_most(growth, 1.1 * LARGE / SMALL))


def against_perf(directory: Path) -> Iterator[Sequence[object]]:
    recording, data = directory / "run.ptr", directory / "perf.data"
    report = measure(PHASETRACE, "sample", "--format", "json", "-w", recording, "--", *WORKLOAD)
    samples = json.loads(report.stdout)["quality"]["samples"]
    ours = fastest(RUNS, PHASETRACE, "report", "--format", "folded", recording).wall_s / samples
    size = recording.stat().st_size / samples
    yield "phasetrace", samples, size, at_most(size, 32), ours * 1e6
    if perf := peer("perf"):
        measure(perf, "record", "-N", "-e", "cpu-clock", "-F", 999, "--call-graph", "dwarf",
                "-o", data, "--", *WORKLOAD)
        # Without --no-inline, perf would spend its time in addr2line.
        script = fastest(RUNS, perf, "script", "--no-inline", "-i", data)
        samples = script.stdout.count("cpu-clock")
        theirs = script.wall_s / samples
        yield ("perf script", samples, data.stat().st_size / samples, "", theirs * 1e6,
               ours / theirs, at_most(ours / theirs, 1 / 5))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print_table(
            "Reports of 1 and 10 million samples (128 threads, about 90,000 stacks)",
            ["format", "1M, s", "10M, s", "target", "CPU, s", "MB", "target", "growth", "target"],
            scaling(Path(name)))
        print_table(
            "Stacks of python3 as text, from a recording",
            ["tool", "samples", "bytes each", "target", "us each", "ours/theirs", "target"],
            against_perf(Path(name)))


if __name__ == "__main__":
    main()
