"""What the benchmarks share: running commands, measuring them, and printing tables."""

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
_harness = importlib.import_module("harness")

ROOT: Path = _harness.ROOT
BUILD: Path = _harness.BUILD
PHASETRACE: Path = _harness.PHASETRACE
TOOLS = BUILD / "tests" / "bench"
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
# The peers' probes trap every process that maps a file, so the programs get copies of their own.
COPIES = TOOLS / "libraries"
FUNCLATENCY = "/usr/sbin/funclatency"
FLOOR_TARGET = 1.15  # What a call may cost, against empty programs on the same sites.
program: Callable[..., Path] = _harness.program
started: Callable[..., AbstractContextManager["subprocess.Popen[str]"]] = _harness.started
attached: Callable[..., AbstractContextManager["subprocess.Popen[str]"]] = _harness.attached


@dataclass
class Usage:
    """What a command and the children that it waited for used, and what they printed."""

    wall_s: float
    cpu_s: float
    peak_mb: float  # Of the largest process.
    stdout: str
    stderr: str


def measure(*command: object, env: dict[str, str] | None = None) -> Usage:
    """Runs a command, which must succeed. `env` adds to the environment."""
    words = [str(word) for word in command]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as out,
        tempfile.TemporaryFile("w+", errors="replace") as err,
    ):
        start = time.monotonic()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err,
                                   env={**os.environ, **(env or {})})
        _, status, used = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(words)[:200]} failed:\n{err.read()}")
        return Usage(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024,
                     out.read(), err.read())


def fastest(runs: int, *command: object, env: dict[str, str] | None = None) -> Usage:
    """The quickest of several runs: noise only ever adds time."""
    return min((measure(*command, env=env) for _ in range(runs)), key=lambda usage: usage.wall_s)


def peer(name: str, variable: str = "") -> Path | None:
    """Another tool: at the path in an environment variable, or else on PATH."""
    path = os.environ.get(variable) or shutil.which(name)
    return Path(path) if path else None


def own_copy(library: str) -> Path:
    COPIES.mkdir(parents=True, exist_ok=True)
    # The compiler may come with a newer libstdc++ than the system's, and its programs need that.
    original = measure("gcc", f"-print-file-name={library}").stdout.strip()
    copy = Path(shutil.copy(original, COPIES / library))
    copy.chmod(0o755)  # funclatency takes a path only for a program.
    return copy


# Traces a pid for the length of a with block.
Tracer = Callable[[int], AbstractContextManager[object]]


@contextmanager
def _once_ready(*command: object, word: str = "ready") -> Iterator[None]:
    with started(*command) as tool:
        assert tool.stdout and tool.stderr
        if not any(line.startswith(word) for line in tool.stdout):
            raise RuntimeError(f"{command[0]} failed:\n{tool.stderr.read()}")
        yield


def phasetrace_timing(phase: str) -> Tracer:
    return lambda pid: attached("time", "--budget", "off", phase, "-p", pid)


def empty_probes(phase: str) -> Tracer:
    """The kernel's floor: programs that do nothing, at the sites that phasetrace chooses."""
    return lambda pid: _once_ready(TOOLS / "empty_probes", TOOLS / "empty.bpf.o", pid, phase)


def latency_script(file: Path, symbol: str) -> str:
    """bpftrace's usual latency histogram."""
    return (f'uprobe:"{file}":"{symbol}" {{ @start[tid] = nsecs; }} '
            f'uretprobe:"{file}":"{symbol}" /@start[tid]/ '
            "{ @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }")


def bpftrace_timing(file: Path, symbol: str) -> Tracer:
    # It prints only once every probe is attached.
    script = latency_script(file, symbol) + ' interval:ms:100 { printf("ready\\n"); }'
    return lambda pid: _once_ready("bpftrace", "-B", "line", "-p", pid, "-e", script)


def funclatency_timing(file: Path, symbol: str) -> Tracer:
    """bcc's tool, in its libbpf build. It probes every process that maps the file."""
    return lambda pid: _once_ready("stdbuf", "-oL", FUNCLATENCY, f"{file}:{symbol}", word="Tracing")


def added_ns(command: Sequence[object], tracer: Tracer) -> float:
    """For a program that answers each line of input with the time of one call."""
    with started(*command) as target:
        def ask() -> float:
            assert target.stdin and target.stdout
            print(file=target.stdin, flush=True)
            return float(target.stdout.readline())

        plain = ask()
        with tracer(target.pid):
            return ask() - plain


def at_most(value: float, target: float) -> str:
    return f"<= {target:.3g}: {'holds' if value <= target else 'MISSED'}"


def at_least(value: float, target: float) -> str:
    return f">= {target:.6g}: {'holds' if value >= target else 'MISSED'}"


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows may be shorter than `columns`. None is a figure that could not be measured."""
    lines = [list(columns), *([_cell(value) for value in row] for row in rows)]
    widths = [max(len(line[i]) for line in lines if i < len(line)) for i in range(len(columns))]
    print(f"\n{title}")
    for name, *figures in lines:
        cells = [figure.rjust(width) for figure, width in zip(figures, widths[1:])]
        print("  " + "  ".join([name.ljust(widths[0]), *cells]).rstrip(), flush=True)
