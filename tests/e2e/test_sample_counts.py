"""Samples add up to what the kernel counted, and what is lost is said."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness import TIMEOUT, attached, program, run, started
from sampling import Profile, sample, sample_while_collector_sleeps

PRINT_CPU_TIME = {"PRINT_CPU_TIME": "1"}


@pytest.mark.parametrize("hz", [999, 5000])
def test_periods_add_up_to_cpu_time(hz):
    profile = sample(program("stack_shapes.c"), "thread", 500, options=("-F", hz),
                     env=PRINT_CPU_TIME)
    profile.assert_adds_up(hz, tolerance=0.1)


def test_threads_shorter_than_a_period():
    profile = sample(program("stack_shapes.c"), "thread_storm", 600, options=("-F", 5000),
                     env=PRINT_CPU_TIME)
    profile.assert_adds_up(5000, tolerance=0.25)
    assert profile.quality["samples"] > profile.quality["samples_lost"]


def test_a_stalled_collector_with_a_tiny_buffer():
    profile = sample_while_collector_sleeps(
        program("stack_shapes.c"), "qsort", 500, options=("-F", 5000, "--buffer-size", "16K"),
        env=PRINT_CPU_TIME)
    assert profile.quality["samples_lost"] > profile.quality["samples"] > 0
    assert profile.count("[lost]") == profile.quality["samples_lost"]
    profile.assert_adds_up(5000)


@pytest.mark.unsanitized("needs a collector that keeps up")
def test_a_hundred_thousand_distinct_stacks():
    profile = sample(program("many_stacks.c"), 130000, options=("-F", 25000))
    paths = {tuple(name for name in frames if name in ("zero", "one"))
             for frames, _ in profile.through("leaf")}
    assert len(paths) >= 100000
    assert all(len(path) == 20 and path.count("one") % 2 == 0 for path in paths)
    assert profile.complete_share >= 0.999


@pytest.mark.parametrize("hz", [999, 5000])
def test_a_running_process(tmp_path, hz):
    recording = tmp_path / "run.ptr"
    with (
        started(program("stack_shapes.c"), "thread", 200, env={"AWAIT_START": "1"}) as target,
        started(program("stack_shapes.c"), "qsort", 60000),
    ):
        assert target.stdout.readline() == "ready\n"
        with attached("sample", "-F", hz, "-w", recording, "-p", target.pid) as collector:
            target.communicate("\n", TIMEOUT)
            collector.communicate(timeout=TIMEOUT)
    profile = Profile.read(recording)
    profile.assert_callers("spin", "thread_main", at_least=hz // 10)
    assert profile.count("compare") == 0


def test_page_faults_as_the_event():
    profile = sample(program("stack_shapes.c"), "faults", 200, options=("-e", "page-faults"))
    profile.assert_callers("shape_faults", "_start", "main")
    assert max(profile.stacks, key=lambda stack: stack[1])[0][-1] == "shape_faults"


def test_an_unknown_event():
    assert "no perf event named 'cyclse'" in run("sample", "-e", "cyclse", "--", "true",
                                                 status=1).stderr


def test_a_hardware_event():
    result = run("sample", "-e", "cycles", "--", "true", status=None)
    has_pmu = any(Path("/sys/bus/event_source/devices").glob("cpu*"))
    assert result.returncode == 0 if has_pmu else "no hardware counter" in result.stderr


def test_a_rate_above_the_maximum():
    maximum = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    result = run("sample", "-F", maximum + 1, "--", "true", status=1)
    assert f"maximum sample rate of {maximum} Hz" in result.stderr


@pytest.mark.unsanitized("needs a collector that keeps up")
def test_a_mixed_load_system_wide(tmp_path):
    recording = tmp_path / "run.ptr"
    used = json.loads(subprocess.run(
        ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child", sys.executable,
         Path(__file__).with_name("mixed_load.py"), tmp_path, "-w", recording],
        check=True, stdout=subprocess.PIPE, timeout=TIMEOUT).stdout)
    profile = Profile.read(recording)
    assert profile.complete_share >= 0.995
    assert profile.quality["samples_lost"] == 0

    def samples_of(*names):
        return sum(count for frames, count in profile.stacks if frames[0].startswith(names))

    # Some builds of GCC and its assembler are named after their target.
    sampled = {"contained": samples_of("unshare", "mount", "contained"),
               "go": samples_of("go_stacks"),
               "compile": samples_of("make", "gcc", "cc1", "as", "x86_64-")}
    for load, seconds in used.items():
        assert sampled[load] / sum(sampled.values()) == pytest.approx(
            seconds / sum(used.values()), abs=0.02), (sampled, used)
    assert any(frames[0] == "contained" and frames[1].startswith("contained+0x") and
               "qsort_r" in frames for frames, _ in profile.stacks)
