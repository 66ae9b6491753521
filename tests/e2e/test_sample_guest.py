"""What takes a kernel of our own: its threads are seen, and its settings changed."""

import signal
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT, attached, program, started
from sampling import Profile

# These are collected only inside a guest of `make test-vm`, whose init leaves this file.
__test__ = Path("/run/job").exists() and Path("/run/busybox").exists()
pytestmark = pytest.mark.vm

MAX_RATE = Path("/proc/sys/kernel/perf_event_max_sample_rate")


def test_kernel_threads(tmp_path):
    with attached("sample", "-a", "-F", 199, "-w", tmp_path / "run.ptr") as collector:
        # Kernel workers tear these namespaces down.
        for _ in range(15):
            subprocess.run(["unshare", "--net", "true"], check=True)
        collector.send_signal(signal.SIGINT)
        collector.communicate(timeout=TIMEOUT)
    profile = Profile.read(tmp_path / "run.ptr")
    assert profile.count("worker_thread") > 0
    assert all(frames[1].startswith("ret_from_fork")
               for frames, _ in profile.through("worker_thread"))
    incomplete = profile.quality["samples"] - profile.quality["stacks_complete"]
    assert incomplete < profile.count("kthread") / 2


@pytest.fixture
def max_rate():
    before = MAX_RATE.read_text()
    yield MAX_RATE
    MAX_RATE.write_text(before)


def test_what_throttling_withholds_is_lost(tmp_path, max_rate):
    hz = 1000
    with started(program("stack_shapes.c"), "thread", 2000,
                 env={"AWAIT_START": "1", "PRINT_CPU_TIME": "1"}) as target:
        assert target.stdout.readline() == "ready\n"
        with attached("sample", "-F", hz, "-w", tmp_path / "run.ptr",
                      "-p", target.pid) as collector:
            # As the kernel does by itself when samples take too long.
            max_rate.write_text("250")
            cpu_ns, _ = target.communicate("\n", TIMEOUT)
            collector.communicate(timeout=TIMEOUT)
    profile = Profile.read(tmp_path / "run.ptr", cpu_ns)
    assert profile.quality["samples_lost"] > profile.quality["samples"] / 4
    # A guest charges the time that its host takes away to whichever thread was running.
    profile.assert_adds_up(hz, tolerance=0.4)
