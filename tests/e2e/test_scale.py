"""Many functions, threads, symbols and processes: exact counts, in bounded memory."""

import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

import harness
from stage import actor, counts_by_pid, status_field, words

LARGEST_BINARY = "/usr/lib/chromium/chromium"
MIB = 1 << 20


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def peak_bytes(collector):
    collector.settle()
    return int(status_field(collector.pid, "VmHWM")[0]) * 1024


def has_probes(pid):
    """A probe gives the process its own copy of a page of code."""
    copied = re.findall(r" r-xp (?s:.*?)Anonymous: +(\d+)", Path(f"/proc/{pid}/smaps").read_text())
    return int(copied[0]) > 0


def time_steps(pattern, functions):
    program = harness.program("many_functions.c")
    trace = harness.trace("time", pattern, "--", program, functions, 1, input="\n",
                          preexec_fn=few_descriptors)
    return {phase["name"]: phase["count"] for phase in trace.report["phases"]}


def test_2500_functions_with_1024_descriptors():
    # The program makes ten rounds of 2,000 calls, so the last 500 functions never run.
    assert time_steps("step_*", 2500) == {f"step_{i:04}": 10 * (i < 2000) for i in range(2500)}


@pytest.mark.vm
def test_a_hundred_functions():
    assert time_steps("step_00*", 2000) == {f"step_{i:04}": 10 for i in range(100)}


@pytest.mark.unsanitized("bounds memory")
def test_5000_threads(stage):
    target = stage.actor("crowd 5000 [ work 3 ] pause")
    collector = stage.collector("time", "work", "--sample", "-p", target.pid,
                                preexec_fn=few_descriptors)
    target.advance()
    assert peak_bytes(collector) < 100 * MIB
    trace = collector.stop()
    assert [worker["count"] for worker in trace.phase("work")["workers"]] == [3] * 5000
    assert trace.report["quality"]["events_lost"] == 0


def test_5000_threads_of_a_command():
    trace = harness.trace("time", "work", "--", actor(), *words("crowd 5000 [ work 1 ]"), input="x")
    assert [worker["count"] for worker in trace.phase("work")["workers"]] == [1] * 5000


@pytest.mark.unsanitized("bounds memory")
def test_the_largest_binary(tmp_path):
    command = [LARGEST_BINARY, "--version"]
    peak = tmp_path / "peak"
    result = subprocess.run(
        ["/usr/bin/time", "-f", "%M", "-o", peak, harness.PHASETRACE, "time", "libc:getenv",
         "--sample", "-F", "5000", "--format", "folded", "-o", tmp_path / "stacks", "--", *command],
        capture_output=True, text=True, timeout=harness.TIMEOUT, check=True)
    assert result.stdout == subprocess.check_output(command, text=True)
    assert harness.parse_folded((tmp_path / "stacks").read_text())
    assert int(peak.read_text()) * 1024 < 250 * MIB


def test_a_fork_storm_of_a_command_is_exact():
    line = f"for i in 1 2 3 4; do {actor()} repeat 150 [ fork [ work 2 ] ] & done; wait"
    trace = harness.trace("time", "work", "--", "sh", "-c", line, preexec_fn=few_descriptors)
    assert list(counts_by_pid(trace.phase("work")).values()) == [2] * 600


@pytest.mark.unsanitized("bounds memory")
def test_a_fork_storm_leaves_nothing_behind(stage):
    storm = "repeat 1500 [ fork [ work 1 ] spawn [ work 1 ] ] pause"
    target = stage.actor(f"pause {storm} work 50")
    collector = stage.collector("time", "work", "--sample", "-p", target.pid,
                                preexec_fn=few_descriptors)
    descriptors = len(collector.open_files())
    target.advance()
    assert peak_bytes(collector) < 100 * MIB
    harness.wait_until(lambda: len(collector.open_files()) <= descriptors + 5)
    target.finish()
    assert counts_by_pid(collector.wait().phase("work"))[target.pid] == 50


def test_a_stalled_collector_recovers_from_a_fork_storm(stage):
    target = stage.actor("pause repeat 1500 [ spawn [ ] ] spawn [ pause work 50 ]")
    collector = stage.collector("time", "work", "--buffer-size", "4K", "-p", target.pid)
    collector.process.send_signal(signal.SIGSTOP)
    survivor = target.advance()
    collector.process.send_signal(signal.SIGCONT)
    harness.wait_until(lambda: has_probes(survivor))
    collector.settle()
    target.finish()
    trace = collector.wait()
    assert counts_by_pid(trace.phase("work")) == {survivor: 50}
    assert "fell behind" in "".join(trace.report["quality"]["notes"])
