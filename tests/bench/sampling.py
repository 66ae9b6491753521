"""What a stack sample costs the target, the collector and the disk, beside `perf record`."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import PHASETRACE, Usage, at_most, measure, peer, print_table, program

HZ = 10000
SECONDS = 1.5
RUNS = 3
MAX_BYTES_PER_SAMPLE = 32
SQL = """CREATE TABLE t(a, b);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000000)
INSERT INTO t SELECT i, hex(randomblob(16)) FROM n; CREATE INDEX i ON t(b);"""


@dataclass
class Sampler:
    name: str
    command: list[object]

    def run(self, hz: int, recording: Path, *target: object) -> Usage:
        recording.unlink(missing_ok=True)
        return measure(*self.command, recording, "-F", hz, "--", *target)


def samplers() -> list[Sampler]:
    found = [Sampler("phasetrace", [PHASETRACE, "sample", "-o", os.devnull, "-w"])]
    if perf := peer("perf"):
        record = [perf, "record", "-q", "-N", "-e", "cpu-clock"]
        found += [Sampler("perf, no stacks", [*record, "-o"]),
                  Sampler("perf --call-graph dwarf", [*record, "--call-graph", "dwarf", "-o"])]
    return found


def report_of(recording: Path) -> Any:
    return json.loads(measure(PHASETRACE, "report", "--format", "json", recording).stdout)


def cost_to_target(recording: Path) -> None:
    work = program("sampled_work.c")
    lost_ns: dict[str, int] = {}
    for _ in range(RUNS):
        for sampler in samplers():
            median = int(sampler.run(HZ, recording, work, int(SECONDS * 1000)).stdout)
            lost_ns[sampler.name] = min(median, lost_ns.get(sampler.name, median))
    floor = lost_ns.get("perf, no stacks")
    print_table(f"Time that a thread 40 frames deep loses to each sample at {HZ:,} Hz",
                ["sampler", "ns", "above the bare timer"],
                [[name, ns, floor and ns - floor] for name, ns in lost_ns.items()])


def cost_to_disk(recording: Path) -> None:
    rows = []
    for sampler in samplers():
        sampler.run(999, recording, "sqlite3", ":memory:", SQL)
        if sampler.name == "phasetrace":
            samples = report_of(recording)["quality"]["samples"]
        else:
            samples = len(measure(sampler.command[0], "script", "-F", "tid", "-G",
                                  "-i", recording).stdout.splitlines())
        size = recording.stat().st_size / samples
        verdict = at_most(size, MAX_BYTES_PER_SAMPLE) if sampler.name == "phasetrace" else ""
        rows.append([sampler.name, samples, size, verdict])
    print_table("Recording sqlite3 at 999 Hz", ["sampler", "samples", "bytes each", "target"], rows)


def cost_to_collector(recording: Path) -> None:
    """From two lengths of run, so that starting up cancels out."""
    figures = []
    for seconds in (SECONDS, 4 * SECONDS):
        samplers()[0].run(HZ, recording, program("sampled_work.c"), int(seconds * 1000))
        report = report_of(recording)
        figures.append((report["captures"][0]["collector_cpu_ns"], report["quality"]["samples"]))
    (short_ns, few), (long_ns, many) = figures
    print_table("The collector's own CPU time", ["", "ns"],
                [["for each sample", (long_ns - short_ns) / (many - few)]])


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for benchmark in (cost_to_target, cost_to_collector, cost_to_disk):
            benchmark(Path(directory) / "recording")


if __name__ == "__main__":
    main()
