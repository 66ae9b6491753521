"""
What `serve -a` costs a busy host, and whether it stays flat while processes come and go.

The host is a PID namespace of our own. SOAK_SECONDS and SOAK_PROCESSES set the size of the soak,
and SOAK_SECONDS=0 leaves it out. COST_SECONDS does the same for the measurement of cost.
"""

import ctypes
import importlib
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from threading import Event
from typing import Any

from common import PHASETRACE, ROOT, at_least, at_most, print_table, program, started
from sampling import SQL

jdks = importlib.import_module("jdks")
server = importlib.import_module("server")

COST_SECONDS = int(os.environ.get("COST_SECONDS", 90))
SOAK_SECONDS = int(os.environ.get("SOAK_SECONDS", 15 * 60))
SOAK_PROCESSES = int(os.environ.get("SOAK_PROCESSES", 50_000))
HZ = 19
LEAST_LOAD_PERCENT = 80  # On a machine that others keep busy, there is little for us to sample.
MAX_CPU_PERCENT = 0.5
MAX_MEMORY_MB = 125
MAX_GROWTH_MB = 2
MAX_GROWTH_DESCRIPTORS = 8
WARM_UP_SECONDS = 15
SCRAPE_SECONDS = 15
SOAK_ROWS = 15
READINGS_PER_ROW = 10
PROCESSES_PER_NEW_PROGRAM = 100
PROCESSES_PER_NEW_JVM = 2500
SYS_BPF, BPF_ENABLE_STATS = 321, 32
MB = 1e6

Command = Sequence[object]


def number(key: str, text: str) -> int:
    """From a line like "VmRSS: 12 kB", or 0 if there is none."""
    found = re.search(rf"^{key}:\s+(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0


@contextmanager
def bpf_statistics() -> Iterator[None]:
    """The kernel times BPF programs for as long as this descriptor is open."""
    libc = ctypes.CDLL(None, use_errno=True)
    run_time = ctypes.c_uint32(0)
    fd = libc.syscall(SYS_BPF, BPF_ENABLE_STATS, ctypes.byref(run_time), ctypes.sizeof(run_time))
    if fd < 0:
        raise OSError(ctypes.get_errno(), "cannot enable BPF statistics")
    with open(fd):
        yield


@dataclass
class Collector:
    pid: int
    http: Any

    def read(self, name: str) -> str:
        return Path(f"/proc/{self.pid}/{name}").read_text(errors="replace")

    def descriptors(self) -> list[str]:
        return os.listdir(f"/proc/{self.pid}/fdinfo")

    def bpf_total(self, key: str) -> int:
        """Summed over maps and programs, each once."""
        values = {}
        for fd in self.descriptors():
            with suppress(FileNotFoundError):
                info = self.read(f"fdinfo/{fd}")
                if "memlock" in info:
                    values[number("map_id", info), number("prog_id", info)] = number(key, info)
        return sum(values.values())

    def cpu_s(self) -> float:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def resident_mb(self) -> float:
        """Without the BPF maps that it has mapped, which their memlock counts."""
        areas = re.split(r"^(?=[0-9a-f]+-)", self.read("smaps"), flags=re.MULTILINE)
        return sum(number("Rss", area) for area in areas if ":bpf-map" not in area) * 1024 / MB

    def above_resident_at_peak_mb(self) -> float:
        status = self.read("status")
        return (number("VmHWM", status) - number("VmRSS", status)) * 1024 / MB

    def scrape(self) -> None:
        """As Prometheus and a profile store would. It takes SCRAPE_SECONDS."""
        for path in ("/metrics", f"/debug/pprof/profile?seconds={SCRAPE_SECONDS}"):
            status, body = self.http.get(path)
            if status != HTTPStatus.OK:
                raise RuntimeError(f"{path} failed: {body}")

    def total(self, metric: str) -> int:
        return int(self.http.total(f"phasetrace_{metric}"))

    def totals(self) -> list[list[object]]:
        """What it saw, since a collector that sees nothing is cheap."""
        return [[metric, self.total(metric)]
                for metric in ["samples_total", "stacks_incomplete_total", "samples_lost_total",
                               "events_lost_total", "jvm_gc_pause_seconds_count"]]


@contextmanager
def repeated(action: Callable[[], object]) -> Iterator[None]:
    """Does something over and over, beside the with block."""
    done = Event()

    def repeat() -> None:
        while not done.is_set():
            action()

    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        outcome.result()


@contextmanager
def serving() -> Iterator[Collector]:
    with server.serving("-a", "-F", HZ) as http:
        collector = Collector(http.process.pid, http)
        with repeated(collector.scrape):
            yield collector


def run(command: Command) -> None:
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)


def cost(java: Callable[..., Command]) -> None:
    compiler: Command = ["gcc", "-O2", "-D_GNU_SOURCE", "-S", "-o", os.devnull,
                         ROOT / "tests/programs/stack_shapes.c"]
    sqlite: Command = ["sqlite3", ":memory:", SQL]
    loads = itertools.cycle([compiler, sqlite, [program("go_stacks.go")]])
    with ExitStack() as stack:
        stack.enter_context(started(*java("serve")))
        stack.enter_context(started(program("busy_pool.c"), os.cpu_count(), sys.maxsize, 1))
        stack.enter_context(repeated(lambda: run(next(loads))))
        collector = stack.enter_context(serving())
        time.sleep(WARM_UP_SECONDS)
        with bpf_statistics():
            start, start_cpu_s = time.monotonic(), collector.cpu_s()
            start_bpf_ns = collector.bpf_total("run_time_ns")
            start_samples = collector.total("samples_total")
            time.sleep(COST_SECONDS)
            samples = collector.total("samples_total") - start_samples
            own_s = collector.cpu_s() - start_cpu_s
            bpf_s = (collector.bpf_total("run_time_ns") - start_bpf_ns) / 1e9
            percent_s = (time.monotonic() - start) * (os.cpu_count() or 1) / 100
        resident_mb, bpf_mb = collector.resident_mb(), collector.bpf_total("memlock") / MB
        peak_mb = resident_mb + collector.above_resident_at_peak_mb()
        totals = collector.totals()
    cpu = (own_s + bpf_s) / percent_s
    print_table(
        f"serve -a on {os.cpu_count()} busy CPUs (a JVM, a thread pool, gcc, sqlite3 and Go), "
        f"scraped and profiled every {SCRAPE_SECONDS} s", ["", "process", "BPF", "both", "target"],
        [["% of the machine's CPU", own_s / percent_s, bpf_s / percent_s, cpu,
          at_most(cpu, MAX_CPU_PERCENT)],
         ["% of it that the load had, by samples", None, None, samples / HZ / percent_s,
          at_least(samples / HZ / percent_s, LEAST_LOAD_PERCENT)],
         ["MB at the end", resident_mb, bpf_mb, resident_mb + bpf_mb],
         ["MB at the peak", peak_mb, bpf_mb, peak_mb + bpf_mb,
          at_most(peak_mb + bpf_mb, MAX_MEMORY_MB)]])
    print_table("What it saw", ["metric", "total"], totals)


def short_commands(java: Callable[..., Command], directory: Path) -> Iterator[Command]:
    """One process each. Now and then it is a JVM, or a file with a name that is new."""
    usual = itertools.cycle([["true"], ["ls", "/usr"], ["sh", "-c", ":"], ["cksum", "/bin/sh"]])
    for count in itertools.count():
        if count % PROCESSES_PER_NEW_JVM == 1:
            yield java(64)
        elif count % PROCESSES_PER_NEW_PROGRAM == 0:
            copy = Path(shutil.copy("/usr/bin/sha256sum", directory / f"new-{count}"))
            yield [copy, PHASETRACE]
            copy.unlink()
        else:
            yield next(usual)


def soak(java: Callable[..., Command], directory: Path) -> None:
    commands = short_commands(java, directory)
    steps, ended = SOAK_ROWS * READINGS_PER_ROW, 0
    readings = []
    with started(*java("serve")), serving() as collector:
        start = time.monotonic()
        for step in range(1, steps + 1):
            while ended < SOAK_PROCESSES * step // steps:
                run(next(commands))
                ended += 1
                time.sleep(max(0, start + SOAK_SECONDS * ended / SOAK_PROCESSES - time.monotonic()))
            readings.append((time.monotonic() - start, ended, collector.resident_mb(),
                             collector.bpf_total("memlock") / MB, len(collector.descriptors()),
                             collector.cpu_s()))
        totals = collector.totals()
    print_table("serve -a while short processes come and go",
                ["seconds", "processes", "process MB", "BPF MB", "descriptors", "CPU seconds"],
                readings[READINGS_PER_ROW - 1::READINGS_PER_ROW])

    def growth(name: str, values: list[float], limit: float) -> list[object]:
        """The first third is for the window and the caches to fill."""
        third = len(values) // 3
        middle, last = statistics.median(values[third:-third]), statistics.median(values[-third:])
        return [name, middle, last, last - middle, at_most(last - middle, limit)]

    print_table("Whether it is flat, by medians", ["", "middle third", "last third", "growth", ""],
                [growth("MB", [row[2] + row[3] for row in readings], MAX_GROWTH_MB),
                 growth("descriptors", [row[4] for row in readings], MAX_GROWTH_DESCRIPTORS)])
    print_table("What it saw", ["metric", "total"], totals)


def main() -> None:
    if os.getpid() != 1:
        os.execvp("unshare", ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child",
                              sys.executable, __file__])
    with tempfile.TemporaryDirectory() as directory:
        jdk = jdks.private_jdk(Path(directory))

        def java(argument: object) -> Command:
            flags = ["-XX:+UseG1GC", "-Xmx512m", "-XX:-UsePerfData"]
            return list(jdk.java("Churn", argument, flags=flags))

        if COST_SECONDS:
            cost(java)
        if SOAK_SECONDS:
            soak(java, Path(directory))


if __name__ == "__main__":
    main()
