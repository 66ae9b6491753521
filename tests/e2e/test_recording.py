"""Recordings: what survives a cut, what damage does, and that replay equals the live report."""

import json
import os
import resource
import signal
import stat

import pytest

from harness import PHASETRACE, ROOT, program, run, started, wait_until
from synthetic import SECOND, Recording, report, varints

pytestmark = pytest.mark.untimed

KEPT = ROOT / "tests/recordings/version-1.ptr"
BUSY = ["/usr/bin/python3", "-c",
        "import time\nwhile time.process_time() < 0.5: repr([*range(99)])"]


@pytest.fixture
def ten_seconds(path):
    made = Recording(sample_event="cpu-clock")
    for second in range(10):
        made.samples(made.thread(1), 10, "main", f"second_{second}", time=second * SECOND)
        made.flush()
    return made.save(path).read_bytes()


def one_line_error(path):
    result = run("report", path, status=1)
    assert not result.stdout and result.stderr.count("\n") == 1
    return result.stderr


def test_a_cut_file_gives_what_it_has_and_says_so(path, ten_seconds):
    seen = []
    for size in range(len(ten_seconds) // 3, len(ten_seconds), 13):
        path.write_bytes(ten_seconds[:size])
        result = run("report", "--format", "json", path)
        quality = json.loads(result.stdout)["quality"]
        assert "cut short" in result.stderr and "cut short" in quality["notes"][0]
        seen.append(quality["samples"])
    assert seen == sorted(seen) and set(seen) >= set(range(40, 101, 10))


def test_zeroes_left_by_a_power_cut_are_a_cut(path, ten_seconds):
    path.write_bytes(ten_seconds[:len(ten_seconds) // 2] + bytes(4096))
    assert "cut short" in run("report", path).stderr


def test_damage_is_an_error_unless_it_is_salvaged(path, ten_seconds):
    damaged = bytearray(ten_seconds)
    damaged[len(damaged) // 2] ^= 1
    path.write_bytes(damaged)
    assert "damaged at byte" in one_line_error(path)
    quality = report("--salvage", path)["quality"]
    assert 0 < quality["samples"] < 100 and "damaged" in quality["notes"][0]


def test_what_is_no_recording_is_named_for_what_it_is(path, ten_seconds):
    for contents, message in [
        (b"", "is empty"),
        (b"PERFILE2" * 10, "not a phasetrace recording"),
        (ten_seconds[:8] + b"\x09" + ten_seconds[9:], "format version 9"),
        (ten_seconds[:30], "cut short before its first event"),
        (ten_seconds * 2, "damaged"),
    ]:
        path.write_bytes(contents)
        assert message in one_line_error(path)
    assert "cannot read" in one_line_error(path.parent)


def test_what_later_versions_add_is_skipped(path):
    made = Recording()
    thread = made.thread(1)
    made.records += varints(15, 2 * 2, 7, 7)  # A kind of definition, with two fields.
    made.records += varints(999, thread, 0, 2 * 1 + 1, 7, 2, 7, 7)  # An event, with values.
    made.records += varints(19, thread, 0, 2 * 20, 3, 4, *[7] * 18)  # A loss, with more fields.
    made.samples(thread, 1, "main", end=99)
    quality = report(made.save(path))["quality"]
    assert (quality["samples"], quality["samples_lost"], quality["events_lost"]) == (1, 3, 4)
    assert quality["stacks_incomplete"] == {"other": 1}


def test_references_and_depths_are_checked(path):
    dangling, deep = Recording(), Recording()
    dangling.event("sample", 0, 0, stack=99)
    deep.samples(0, 1, *["again"] * 16385)
    for made in dangling, deep:
        assert "damaged" in one_line_error(made.save(path))


def test_a_recording_can_come_through_a_pipe(path, ten_seconds):
    with started("cat", path) as cat:
        assert run("report", "-", stdin=cat.stdout).stdout == run("report", path).stdout


def test_the_first_versions_recording_still_opens_whole():
    result = report(KEPT)
    assert result["captures"][0]["complete"] and not result["quality"]["notes"]
    # As the live report gave them.
    assert [(phase["name"], phase["count"], phase["sum_ns"]) for phase in result["phases"]] == [
        ("prepare", 4, 8315363), ("work", 14, 124827779), ("scan", 28, 66222307),
        ("copy", 14, 43190861), ("run_batch", 4, 58534103)]
    assert [cycle["duration_ns"] for cycle in result["cycles"]] == [
        15707892, 13620284, 15538552, 13667375]
    assert (result["quality"]["stacks_complete"], len(result["slow_calls"])) == (36, 14)
    assert result["slow_calls"][0]["stack"][0]["function"] == "work"


@pytest.mark.parametrize("options", [
    ["--format", "text"], ["--format", "json"], ["--format", "folded"],
    ["--each-cycle", "--interval", "100ms"], ["--only-cycle", "2-3"],
])
def test_a_live_report_equals_that_of_its_recording(path, tmp_path, options):
    live = tmp_path / "live"
    run("time", "--sample", "-F", 10000, "--cycle", "run_batch", "prepare", "work,worker=arg0",
        "copy,slow=1ms", "scan,items=arg1", *options, "-w", path, "-o", live,
        "--", program("batches.c"), 10)
    assert live.stat().st_size and live.read_text() == run("report", *options, path).stdout


@pytest.mark.parametrize("command", [
    ["time", "--explain", "--cycle", "run_batch", "work,worker=arg0"], ["sample", "--wall"],
])
def test_reports_on_scheduling_fit_the_schema_and_equal_the_live_ones(path, tmp_path, command):
    live = tmp_path / "live.json"
    run(*command, "-w", path, "-o", live, "--", program("batches.c"), 20)
    assert report(path) == json.loads(live.read_text())


def test_a_recording_is_private_and_belongs_to_the_user_of_sudo(path):
    run("sample", "-w", path, "--", "true", env={**os.environ, "SUDO_UID": "123", "SUDO_GID": "45"})
    status = path.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o600, 123, 45)


def test_a_short_run_takes_at_most_32_bytes_a_sample(path):
    run("sample", "-w", path, "--", *BUSY)
    assert path.stat().st_size <= 32 * report(path)["quality"]["samples"]


def test_a_killed_collector_leaves_its_samples(path):
    def saved():
        result = run("report", "--format", "json", path, status=None)
        return json.loads(result.stdout)["quality"]["samples"] if result.stdout else 0

    with started("sha256sum", "/dev/zero") as target:
        with started(PHASETRACE, "sample", "-w", path, "-p", target.pid):
            wait_until(lambda: saved() > 100)
    result = report(path)
    assert result["quality"]["samples"] > 100 and not result["captures"][0]["complete"]


def test_a_full_disk_costs_neither_the_report_nor_what_was_saved(path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    with (
        started("sha256sum", "/dev/zero") as target,
        started(PHASETRACE, "sample", "-w", path, "-p", target.pid,
                preexec_fn=limit_files) as collector,
    ):
        assert any("cannot write" in line for line in collector.stderr)
        collector.send_signal(signal.SIGINT)
        assert "Top functions" in collector.stdout.read() and collector.wait() == 1
    assert "cut short" in report(path)["quality"]["notes"][-1]
