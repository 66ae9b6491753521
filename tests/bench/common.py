"""What the benchmarks share: running commands, measuring them, and printing tables."""

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
_harness = importlib.import_module("harness")

ROOT: Path = _harness.ROOT
BUILD: Path = _harness.BUILD
PHASETRACE: Path = _harness.PHASETRACE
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
