"""The time from starting phasetrace on a running process until a complete stack comes out."""

import importlib
import json
import os
import time
from statistics import median

from common import PHASETRACE, at_most, print_table, started

JDK = importlib.import_module("jdks").DEBIAN
RUNS = 5
WARM_UP_S = 2
TARGET_MS = 500
# It keeps the optimiser in libLLVM busy for about a minute.
LONG_COMPILE = "".join(
    f"int f{n}(int *a) {{ int s = 0; while (*a) s += *a++ % {n + 2}; return s; }}"
    for n in range(50_000))


def first_sample_ms(pid: int) -> float:
    start = time.monotonic()
    with started(PHASETRACE, "sample", "--format", "jsonl", "-p", pid) as collector:
        assert collector.stdout
        for event in map(json.loads, collector.stdout):
            if event["kind"] == "sample" and event["end"] == "complete":
                return (time.monotonic() - start) * 1e3
    raise RuntimeError("no stack was complete")


def row(name: str, command: list[object], source: str = "") -> list[object]:
    with started(*command) as target:
        assert target.stdin
        target.stdin.write(source)
        target.stdin.close()
        time.sleep(WARM_UP_S)
        runs = [first_sample_ms(target.pid) for _ in range(RUNS)]
    return [name, median(runs), max(runs), at_most(max(runs), TARGET_MS)]


if __name__ == "__main__":
    print_table("The first complete sample of a running process, on standard output",
                ["target", "median ms", "worst ms", "target"],
                [row("a JVM", JDK.java("Busy", "split", 60_000)),
                 row("clang, with its 150 MB libLLVM",
                     ["clang-22", "-O2", "-xc", "-S", "-o", os.devnull, "-"], LONG_COMPILE)])
