"""What a Java sample costs beside async-profiler's, and how many Java stacks are complete.

ASYNC_PROFILER is the path of libasyncProfiler.so. PHASETRACE_JDKS lists more JDKs' homes.
"""

import importlib
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from common import PHASETRACE, at_least, at_most, measure, peer, print_table

jdks = importlib.import_module("jdks")
java_samples = importlib.import_module("java_samples")

COST_HZ = 10000
COST_MS = 2000
NO_INLINING = ["-XX:CompileCommand=dontinline,Interrupted::*"]
RUNS = 3
MAX_SHARE_OF_PEER = 0.5
COMPLETENESS_HZ = 4000
WORKLOAD_MS = 3000
LEAST_COMPLETE_JAVAC = 99.8
LEAST_COMPLETE_OTHERWISE = 99.5
LEAST_COMPLETE_OF_ALL = 99.0
MODULE = "java.net.http"
JDK_8_PACKAGE = "java/util/"
MODES = ["-Xint", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:+UseParallelGC",
         "-XX:+UseG1GC", "-XX:+UseZGC", "-XX:+UseShenandoahGC"]


def cost(scratch: Path) -> None:
    def java(*flags: str) -> list[object]:
        return list(jdks.DEBIAN.java("Interrupted", COST_MS, flags=[*NO_INLINING, *flags]))

    ours = [PHASETRACE, "sample", "-F", COST_HZ, "-o", os.devnull, "--"]
    commands = {"phasetrace": [*ours, *java()]}
    if perf := peer("perf"):
        commands["perf, no stacks"] = [perf, "record", "-q", "-N", "-e", "cpu-clock", "-F", COST_HZ,
                                       "-o", scratch / "perf.data", *java()]
    if agent := peer("libasyncProfiler.so", "ASYNC_PROFILER"):
        commands["async-profiler"] = java(
            f"-agentpath:{agent}=start,event=cpu-clock,interval={10**9 // COST_HZ},"
            f"file={scratch / 'profile.txt'}")
    lost: dict[str, list[tuple[int, int]]] = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            median, mean = measure(*command).stdout.splitlines()[-1].split()
            lost[name].append((int(mean), int(median)))
    best = {name: min(runs) for name, runs in lost.items()}
    rows: list[list[object]] = [[name, median, mean] for name, (mean, median) in best.items()]
    if agent:
        share = best["phasetrace"][0] / best["async-profiler"][0]
        rows[0] += [share, at_most(share, MAX_SHARE_OF_PEER)]
    print_table(f"Time that a Java thread 40 frames deep loses to each sample at {COST_HZ:,} Hz",
                ["sampler", "median ns", "mean ns", "of async-profiler's mean", "target"], rows)


def javac(jdk: Any, scratch: Path, *flags: str) -> list[object]:
    """The command that compiles a part of the JDK's own sources."""
    sources = scratch / f"sources-{jdk.version}"
    if not sources.exists():
        home = jdk.tool("javac").resolve().parents[1]
        prefix = JDK_8_PACKAGE if jdk.version == 8 else f"{MODULE}/"
        with zipfile.ZipFile(next(home.glob("**/src.zip"))) as archive:
            archive.extractall(sources, [name for name in archive.namelist()
                                         if name.startswith(prefix)])
    place = (["-XDignore.symbol.file"] if jdk.version == 8
             else ["--patch-module", f"{MODULE}={sources / MODULE}"])
    return [jdk.tool("javac"), *(f"-J{flag}" for flag in flags), *place, "-nowarn",
            "-d", scratch, *sources.glob("**/*.java")]


def completeness(name: str, command: list[object], target: float, scratch: Path) -> list[object]:
    recording = scratch / "run.ptr"
    measure(PHASETRACE, "sample", "-F", COMPLETENESS_HZ, "-w", recording, "-o", os.devnull,
            "--", *command)
    samples = java_samples.read_events(recording)["sample"]
    java = java_samples.java_samples(samples)
    complete, of_all = (100 * java_samples.complete_share(some) for some in (java, samples))
    approximate = 100 * sum(sample.flags & java_samples.APPROXIMATE for sample in java) / len(java)
    return [name, len(java), f"{approximate:.2f}", f"{complete:.3f}", at_least(complete, target),
            f"{of_all:.3f}", at_least(of_all, LEAST_COMPLETE_OF_ALL)]


def print_completeness(title: str, commands: dict[str, list[object]], target: float,
                       scratch: Path) -> None:
    rows = [completeness(name, command, target, scratch) for name, command in commands.items()]
    print_table(title, ["run", "Java samples", "% approximate", "% complete", "target",
                        "% of all samples", "target"], rows)


def main() -> None:
    every_jdk = sorted({jdks.DEBIAN, *jdks.UNDER_TEST}, key=lambda jdk: int(jdk.version))
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        cost(scratch)
        print_completeness("Stacks of javac compiling a JDK module",
                           {f"JDK {jdk.version}": javac(jdk, scratch) for jdk in every_jdk},
                           LEAST_COMPLETE_JAVAC, scratch)
        for jdk in dict.fromkeys([jdks.DEBIAN, every_jdk[-1]]):
            modes = {f"mixed, {flag}": jdk.java("Busy", "mixed", WORKLOAD_MS, flags=[flag])
                     for flag in MODES}
            for name in ["megamorphic", "storm"]:
                modes[name] = jdk.java("Busy", name, WORKLOAD_MS)
            print_completeness(f"Stacks in other modes, on JDK {jdk.version}", modes,
                               LEAST_COMPLETE_OTHERWISE, scratch)


if __name__ == "__main__":
    main()
