"""Builds the programs in tests/programs, and runs phasetrace on them."""

import contextlib
import hashlib
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BUILD = Path(os.environ.get("PHASETRACE_BUILD", ROOT / "build"))
PHASETRACE = BUILD / "phasetrace"
COMPILED = Path(os.environ.get("PHASETRACE_PROGRAMS", BUILD / "tests" / "programs"))
TIMEOUT = int(os.environ.get("PHASETRACE_TEST_TIMEOUT", 120))

# Distributions' programs have a build id, which not every build of GCC adds by itself.
GCC_FLAGS = ["-O2", "-pthread", "-Wall", "-Werror", "-Wl,--build-id"]
COMPILERS = {
    ".c": ["gcc", "-std=gnu23", "-D_GNU_SOURCE", *GCC_FLAGS],
    ".cc": ["g++", "-std=gnu++23", *GCC_FLAGS],
    ".go": ["go", "build"],
    ".rs": ["/usr/bin/rustc", "-O"],
}


def program(name, *flags, compiler=None):
    """Compiles tests/programs/NAME once for these flags, and returns the executable."""
    source = PROGRAMS / name
    command = list(COMPILERS[source.suffix])
    command[0] = compiler or command[0]
    headers = sorted(PROGRAMS.glob("*.h"))
    contents = [path.read_bytes() for path in [source, *headers]]
    digest = hashlib.sha256(repr((command, flags, contents)).encode()).hexdigest()[:12]
    output = COMPILED / digest / source.stem
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        # Go wants its flags before the source, and linkers want libraries after it.
        inputs = [*flags, source] if source.suffix == ".go" else [source, *flags]
        # Tests that run side by side may both compile it. The first to finish wins.
        with tempfile.TemporaryDirectory(dir=COMPILED) as directory:
            built = Path(directory) / output.name
            # musl-gcc wraps Debian's older GCC unless it is told of another.
            subprocess.run([*command, "-o", built, *inputs], check=True,
                           env={**os.environ, "REALGCC": "gcc"})
            with contextlib.suppress(FileExistsError):
                output.hardlink_to(built)
    return output


def output_of(*command, **options):
    """What another tool prints. It must succeed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True,
                            timeout=TIMEOUT, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def keeping_reports(options):
    """A test that replaces the environment leaves the sanitizers their place for reports."""
    kept = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
    return {**options, "env": {**options["env"], **kept}} if options.get("env") else options


def run(*arguments, status=0, **options):
    """Runs phasetrace, and checks its exit status unless that is None."""
    result = subprocess.run(
        [PHASETRACE, *map(str, arguments)],
        capture_output=True, text=True, timeout=TIMEOUT, **keeping_reports(options),
    )
    assert status is None or result.returncode == status, result.stderr
    return result


@dataclass
class Trace:
    report: dict
    stdout: str  # The command's own.
    stderr: str

    def phase(self, name):
        (found,) = [phase for phase in self.report["phases"] if phase["name"] == name]
        return found


def trace(subcommand, *arguments, **options):
    """Runs a subcommand, and returns its JSON report."""
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        result = run(subcommand, "-o", report.name, *arguments, **options)
        return Trace(json.loads(Path(report.name).read_text()), result.stdout, result.stderr)


def report_of(*arguments):
    """The JSON report of recordings. Options may come first."""
    return json.loads(run("report", "--format", "json", *arguments).stdout)


def parse_folded(text):
    """Returns (frames, count) pairs. The first frame is the process."""
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    return [(stack.split(";"), int(count)) for stack, count in lines]


@contextlib.contextmanager
def started(*command, **options):
    """Runs a process, with pipes to it, for the length of a with block."""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    options = {**pipes, **keeping_reports(options)}
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def attached(subcommand, *arguments, command=(PHASETRACE,), **options):
    """Runs phasetrace on running processes. The block begins once it is tracing."""
    with started(*command, subcommand, *arguments, **options) as collector:
        said = ""
        while "phasetrace: tracing" not in said:
            line = collector.stderr.readline()
            assert line, said
            said += line
        yield collector


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
