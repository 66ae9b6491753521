"""Each subcommand from start to report, on a small input and on one ten times larger."""

import importlib
import os
import shlex
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from common import (COPIES, LIBRARIES, PHASETRACE, TOOLS, Usage, latency_script, measure,
                    own_copy, print_table)

JDK = importlib.import_module("jdks").DEBIAN
RUNS = 3
SCALES = (1, 10)
QUIET = ["-o", os.devnull]

Command = Sequence[object]


@dataclass
class Job:
    input: str
    ours: Command
    peer: str = ""
    theirs: Command = ()
    untraced: Command = ()


def timing(scale: int, directory: Path) -> Job:
    script, calls = directory / "sums.py", 50_000 * scale
    script.write_text(f"import zlib\nfor _ in range({calls}): zlib.adler32(b'some bytes')")
    library, command = own_copy("libz.so.1"), ["/usr/bin/python3", str(script)]
    using_copy = ["env", f"LD_LIBRARY_PATH={COPIES}"]
    return Job(f"{calls:,} calls of adler32 from Python",
               [*using_copy, PHASETRACE, "time", *QUIET, "libz:adler32", "--", *command],
               "bpftrace", [*using_copy, "bpftrace", "-e", latency_script(library, "adler32"),
                            "-c", " ".join(command)], command)


def sampling(scale: int, directory: Path) -> Job:
    source, data = directory / "input", directory / "perf.data"
    with open(LIBRARIES / "libLLVM-14.so.1", "rb") as file:
        source.write_bytes(file.read(scale << 20))
    command = ["xz", "--keep", "--force", str(source)]
    record = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf"]
    report = ["perf", "report", "--stdio", "--no-inline", "-i", str(data)]
    return Job(f"xz of {scale} MB", [PHASETRACE, "sample", *QUIET, "--", *command], "perf",
               ["sh", "-c", f"{shlex.join([*record, '-o', str(data), *command])} && "
                            f"{shlex.join(report)}"], command)


def watching_a_jvm(scale: int, directory: Path) -> Job:
    def java(*flags: str) -> Command:
        return list(JDK.java("Churn", 2000 * scale, flags=["-XX:+UseG1GC", "-Xmx256m", *flags]))

    return Job(f"{2 * scale} GB allocated", [PHASETRACE, "jvm", *QUIET, "--", *java()], "JFR",
               java(f"-XX:StartFlightRecording=settings=profile,filename={directory}/flight.jfr"),
               java())


def listing(scale: int, directory: Path) -> Job:
    file = LIBRARIES / ("libxml2.so.2" if scale == 1 else "libLLVM-14.so.1")
    pattern = "*" if scale == 1 else "*Info*"
    return Job(f"{pattern} in {file.name}", [PHASETRACE, "list", pattern, file], "bpftrace -l",
               ["bpftrace", "-l", f"uprobe:{file}:{pattern}"])


def comparing(scale: int, directory: Path) -> Job:
    samples, recording = 1_000_000 * scale, directory / "run.ptr"
    measure(TOOLS / "many_samples", samples, recording)
    return Job(f"{samples:,} samples a side", [PHASETRACE, "diff", recording, recording])


def row(job: Job) -> list[object]:
    def run(command: Command) -> Usage:
        return measure(*command) if command else Usage(0, 0, 0, "", "")

    # In turns, so that a slow spell of the host falls on all alike.
    rounds = [[run(command) for command in (job.untraced, job.ours, job.theirs)]
              for _ in range(RUNS)]
    plain, ours, theirs = (min(runs, key=attrgetter("wall_s")) for runs in zip(*rounds))
    added_s, peers_s = ours.wall_s - plain.wall_s, theirs.wall_s - plain.wall_s
    subcommand = job.ours[job.ours.index(PHASETRACE) + 1]
    peer = [job.peer, peers_s, theirs.peak_mb, added_s / peers_s] if job.theirs else []
    return [f"{subcommand}: {job.input}", plain.wall_s or None, added_s, ours.peak_mb, *peer]


if __name__ == "__main__":
    makers: list[Callable[[int, Path], Job]] = [timing, sampling, watching_a_jvm, listing,
                                                comparing]
    with tempfile.TemporaryDirectory() as name:
        rows = [row(make(scale, Path(name))) for make in makers for scale in SCALES]
    print_table("Seconds that a whole run adds. MB is of the largest process, the target included",
                ["", "untraced", "phasetrace", "MB", "peer", "its seconds", "MB", "ours/theirs"],
                [*rows, row(Job("this host", [PHASETRACE, "doctor"]))])
