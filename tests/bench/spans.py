"""How many individual spans a second reach a recording."""

import json
import subprocess
import tempfile
from pathlib import Path

from common import PHASETRACE, at_least, at_most, measure, print_table, program

LEAST_RATE = 500_000
# Threads, and the calls of each.
LOADS = [(1, 500_000), (1, 5_000_000), (2, 2_500_000), (8, 625_000)]


def spans_in(recording: Path) -> int:
    command = [str(PHASETRACE), "report", "--format", "jsonl", str(recording)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as report:
        assert report.stdout
        return sum(line.startswith(b'{"kind":"span"') for line in report.stdout)


def row(threads: int, calls: int, recording: Path) -> list[object]:
    run = measure(PHASETRACE, "time", "--spans", "--format", "json", "-w", recording, "tick", "--",
                  program("hot_calls.c"), threads, calls)
    (capture,) = json.loads(run.stdout)["captures"]
    made, kept = threads * calls, spans_in(recording)
    rate = kept / capture["duration_ns"] * 1e9
    return [threads, made, made - kept, at_most(made - kept, 0), rate, at_least(rate, LEAST_RATE),
            capture["collector_cpu_ns"] / kept, recording.stat().st_size / kept, run.peak_mb]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        print_table("Recording every span of threads that call a function flat out",
                    ["threads", "spans", "lost", "target", "a second", "target", "collector ns",
                     "bytes each", "MB"],
                    [row(*load, Path(directory) / f"{index}.ptr")
                     for index, load in enumerate(LOADS)])
