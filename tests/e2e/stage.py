"""Directs tests/programs/actor.c, and collectors that watch it, in namespaces of our own."""

import collections
import contextlib
import ctypes
import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import harness

EPOLL_WAITS = {"232", "281", "441"}
LIBC = ctypes.CDLL(None, use_errno=True)


def actor(*flags):
    return harness.program("actor.c", *flags)


def plugin():
    return harness.program("actor_plugin.c", "-shared", "-fPIC")


def words(script):
    return shlex.split(script)


def status_field(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text(errors="replace").split("\n")
    (value,) = [line.split(":", 1)[1] for line in lines if line.startswith(f"{key}:")]
    return value.split()


def counts_by_pid(phase):
    counts = collections.Counter()
    for worker in phase["workers"]:
        counts[worker["pid"]] += worker["count"]
    return +counts


def samples_in(report, function):
    return sum(row["total"] for row in report["functions"] if row["function"] == function)


def assert_sampled(report, function, ms):
    """It ran for that long at 999 Hz. A loaded or emulated machine skips timer ticks."""
    quality = report["quality"]
    assert samples_in(report, function) >= ms / 5, report["functions"]
    assert quality["stacks_complete"] >= 0.9 * samples_in(report, function), quality


class Actor:
    """A running actor, which is at a `pause` between any two calls."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self.own_pid = self.await_pause()

    def await_pause(self):
        """Returns the pid of whichever process has paused, as that process sees it."""
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return int(line)

    def resume(self):
        self.process.stdin.write("x")
        self.process.stdin.flush()

    def advance(self):
        self.resume()
        return self.await_pause()

    def finish(self):
        self.resume()
        assert self.process.wait(harness.TIMEOUT) == 0, self.process.stderr.read()


class Collector:
    def __init__(self, process, output):
        self.process = process
        self.pid = process.pid
        self.output = output

    def wakeups_when_idle(self):
        path = Path(f"/proc/{self.pid}/syscall")
        harness.wait_until(lambda: path.read_text().split()[0] in EPOLL_WAITS)
        return status_field(self.pid, "voluntary_ctxt_switches")

    def settle(self):
        """Returns once it has been round its loop, and so has seen all that came before."""
        before = self.wakeups_when_idle()
        harness.wait_until(lambda: self.wakeups_when_idle() != before)

    def open_files(self):
        paths = []
        for link in Path(f"/proc/{self.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                paths.append(os.readlink(link))
        return paths

    def wait(self):
        """Returns the trace, once the collector has ended by itself."""
        stdout, stderr = self.process.communicate(timeout=harness.TIMEOUT)
        assert self.process.returncode == 0, stderr
        return harness.Trace(json.loads(self.output.read_text()), stdout, stderr)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()


def enter(pid, kind):
    with open(f"/proc/{pid}/ns/{kind}") as namespace:
        if LIBC.setns(namespace.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter the {kind} namespace of {pid}")


class Namespace:
    """A PID and mount namespace, by the outer pid of its first process."""

    def __init__(self, init):
        self.init = init

    @contextlib.contextmanager
    def entered(self):
        """Yields the options with which subprocess starts its children inside."""
        enter(self.init, "pid")
        try:
            # A child's /proc is still ours until it has moved.
            yield dict(preexec_fn=lambda: enter(self.init, "mnt"))
        finally:
            enter("self", "pid")

    def run(self, *command):
        with self.entered() as options:
            subprocess.run(list(map(str, command)), check=True, **options)


class Stage(contextlib.ExitStack):
    """Owns the processes of one test. `inside` is a Namespace, or None for ours."""

    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.collectors = 0

    def copy(self, source, name):
        """A private copy, which no process of another test maps."""
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(source, self.directory / name))

    def launch(self, starter, *arguments, inside=None, **options):
        with inside.entered() if inside else contextlib.nullcontext({}) as entry:
            return self.enter_context(starter(*arguments, **entry, **options))

    def namespace(self, inside=None):
        holder = self.launch(
            harness.started, "unshare", "--pid", "--mount-proc", "--fork", "--kill-child",
            "sh", "-c", "echo; read line", inside=inside,
        )
        assert holder.stdout.readline(), holder.stderr.read()
        children = subprocess.check_output(["pgrep", "--parent", str(holder.pid)])
        return Namespace(int(children))

    def actor(self, script, program=None, prefix=(), **options):
        """Starts an actor, and returns at its first pause."""
        command = [*prefix, program or actor(), *words(script)]
        return Actor(self.launch(harness.started, *command, **options))

    def collector(self, subcommand, *arguments, **options):
        """Attaches a collector. It leaves no call out, whatever that costs."""
        self.collectors += 1
        output = self.directory / f"report-{self.collectors}.json"
        exact = ["--budget", "off"] if subcommand == "time" else []
        process = self.launch(
            harness.attached, subcommand, "-o", output, *exact, *arguments, **options
        )
        return Collector(process, output)
