"""What `jvm` adds to a JVM's pauses and CPU time, against JFR with a GC log."""

import importlib
import re
import signal
import statistics
import tempfile
import time
from pathlib import Path

from common import PHASETRACE, at_most, attached, measure, print_table, started

JDK = importlib.import_module("jdks").DEBIAN
G1 = ["-XX:+UseG1GC", "-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"]
# Little survives in the first, and in the second enough for pauses of 5 ms and more.
SHORT_PAUSES = [*G1, "-Xmn16m", "-Dkept=100"]
LONG_PAUSES = [*G1, "-Xmn64m", "-Dkept=60000"]
LEAST_PAUSE_US = 5000
STRETCHES = 12
STRETCH_S = 1.0
STRETCH_PAUSES = 8
CPU_RUNS = 3
CPU_MEGABYTES = 20_000


def pauses_us(log: Path, skipped: int) -> list[float]:
    found = re.findall(r"Pause Young .* ([\d.]+)ms", log.read_text()[skipped:])
    return [float(milliseconds) * 1000 for milliseconds in found]


def quiet_pause_us(log: Path) -> float:
    """The first decile of the next stretch's pauses in the JVM's log: noise only adds time."""
    skipped = log.stat().st_size
    while len(pauses_us(log, skipped)) < STRETCH_PAUSES:
        time.sleep(STRETCH_S)
    return statistics.quantiles(pauses_us(log, skipped), n=10, method="inclusive")[0]


def lengthening(flags: list[str], directory: Path) -> tuple[float, float, float]:
    """The usual pause, what tracing adds to it, and that figure's standard error.

    One JVM is traced in every other stretch, so that its drift cancels out.
    """
    log = directory / "pauses.log"
    command = JDK.java("Churn", "serve", flags=[*flags, f"-Xlog:gc:file={log}::filecount=0"])
    plain, added = [], []
    with started(*command) as server:
        assert server.stdout and server.stdout.readline() == "ready\n"
        time.sleep(2 * STRETCH_S)
        for _ in range(STRETCHES):
            plain.append(quiet_pause_us(log))
            with attached("jvm", "-p", server.pid) as collector:
                added.append(quiet_pause_us(log) - plain[-1])
                collector.send_signal(signal.SIGINT)
                collector.communicate()
    return (statistics.median(plain), statistics.median(added),
            statistics.stdev(added) / len(added) ** 0.5)


def bench_pauses(directory: Path) -> None:
    short, short_added, short_error = lengthening(SHORT_PAUSES, directory)
    long, long_added, long_error = lengthening(LONG_PAUSES, directory)
    share = 100 * short_added / LEAST_PAUSE_US
    # A pause has the same probe hits however long it is, and short ones measure them best.
    print_table("G1 pauses under `jvm`", ["", "untraced us", "added us", "+- us", "%", "target"], [
        ["short pauses", short, short_added, short_error],
        ["long pauses", long, long_added, long_error, 100 * long_added / long],
        ["a 5 ms pause, from the short ones", LEAST_PAUSE_US, short_added, short_error, share,
         at_most(share, 1)],
    ])


def bench_cpu(directory: Path) -> None:
    def java(*flags: str) -> list[object]:
        return list(JDK.java("Churn", CPU_MEGABYTES, flags=[*LONG_PAUSES, *flags]))

    commands = [
        java(),
        java(f"-XX:StartFlightRecording=settings=profile,filename={directory}/flight.jfr",
             f"-Xlog:gc+phases=debug:file={directory}/phases.log"),
        [PHASETRACE, "jvm", "-w", directory / "run.ptr", "--", *java()],
    ]
    rounds = [[measure(*command).cpu_s for command in commands] for _ in range(CPU_RUNS)]
    plain, peer, ours = (min(times) for times in zip(*rounds))
    ratio = (ours - plain) / (peer - plain)
    print_table("CPU time of a JVM and what watches it", ["", "s", "added s", "ratio", "target"], [
        ["untraced", plain],
        ["JFR profile and gc+phases=debug", peer, peer - plain],
        ["phasetrace jvm -w", ours, ours - plain, ratio, at_most(ratio, 0.5)],
    ])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        bench_pauses(Path(scratch))
        bench_cpu(Path(scratch))
