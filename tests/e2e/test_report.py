"""Phases, samples and data quality in reports of made-up recordings."""

import fcntl
import math
import os
import pty
import random
import re
import struct
import subprocess
import termios
import unicodedata

import pytest

from harness import PHASETRACE, parse_folded, run
from synthetic import MS, SECOND, WALL, Recording, named, report, text

pytestmark = pytest.mark.untimed

FRAME_KERNEL = 1
HOSTILE = ["\x1b[2Jclear", 'quo"te\\', "semi;colon", "two\nlines", "=cmd()", "<b>", "日本語"]


def folded(*arguments):
    lines = parse_folded(run("report", "--format", "folded", *arguments).stdout)
    stacks = {";".join(frames): count for frames, count in lines}
    assert len(stacks) == len(lines), "a stack stands on two lines"
    return stacks


def test_phases_merge_their_nests_and_workers(path):
    made = Recording()
    first, second = made.thread(12, "b"), made.thread(11, "a")
    made.event("phase_probed", 0, 0, phase=made.phase("idle"))
    made.summary(first, "outer", [10 * MS], self_ns=7 * MS, unfinished=2)
    made.summary(first, "outer>inner#rows", [1 * MS, 2 * MS], items=5)
    made.summary(second, "inner#rows", [6 * MS], items=1)
    result = report(made.save(path))

    phases = named(result["phases"])
    inner = phases["inner"]
    assert (inner["count"], inner["sum_ns"], inner["items"]) == (3, 9 * MS, 6)
    assert (inner["min_ns"], inner["max_ns"], inner["coverage"]) == (MS, 6 * MS, 1)
    assert [(w["tid"], w["thread"], w["sum_ns"]) for w in inner["workers"]] == [
        (11, "a", 6 * MS), (12, "b", 3 * MS)]
    assert [w["tid"] for w in phases["outer"]["workers"]] == [12]
    assert (phases["outer"]["self_ns"], phases["outer"]["unfinished"]) == (7 * MS, 2)
    assert (phases["idle"]["count"], phases["idle"]["p50_ns"]) == (0, None)
    assert [(node["name"], node["depth"]) for node in result["phase_tree"]] == [
        ("outer", 0), ("inner", 1), ("inner", 0), ("idle", 0)]
    assert "Min: 3.00 ms, Avg: 4.50 ms, Max: 6.00 ms, Diff: 3.00 ms, Sum: 9.00 ms, Workers: 2" \
        in text(path)


def test_a_worker_id_joins_the_threads_that_used_it(path):
    made = Recording()
    made.summary(made.thread(1), "step", [MS], worker=7)
    made.summary(made.thread(2), "step", [MS], worker=7)
    made.summary(made.thread(2), "step", [MS], worker=0)
    (phase,) = report(made.save(path))["phases"]
    assert [(w["worker"], w["tid"], w["count"]) for w in phase["workers"]] == [
        (0, 2, 1), (7, None, 2)]


@pytest.mark.parametrize("seed", range(3))
def test_percentiles_are_within_two_percent(path, seed):
    chance = random.Random(seed)
    durations = [int(chance.lognormvariate(8 + 4 * seed, 2)) + 1 for _ in range(2000)]
    made = Recording()
    for part in range(4):
        made.summary(made.thread(part + 1), "call", durations[part::4])
    (phase,) = report(made.save(path))["phases"]
    durations.sort()
    for key, share in ("p50_ns", 0.5), ("p99_ns", 0.99):
        assert phase[key] == pytest.approx(durations[math.ceil(share * 2000) - 1], rel=0.02)
    for low, high, count in phase["histogram"]:
        assert count == sum(low <= ns <= high for ns in durations)


def test_estimates_and_unmeasurable_phases_are_marked(path):
    made = Recording()
    made.event("phase_probed", 0, 0, phase=made.phase("tiny"), cost_ns=900)
    made.summary(made.thread(1), "tiny", [100] * 10)
    made.event("coverage", 0, 0, phase=made.phase("tiny"), probed_ns=MS, unprobed_ns=3 * MS)
    (phase,) = report(made.save(path))["phases"]
    assert (phase["coverage"], phase["probe_cost_ns"], phase["below_probe_cost"]) == (
        0.25, 900, True)
    shown = text(path)
    assert "25.0% 40 4.00 us" in shown and "Estimate" in shown and "Too short to measure" in shown


def test_samples_add_up_by_function_thread_and_process(path):
    made = Recording(sample_event="cpu-clock")
    web = made.thread(1, "accept", pid=1, process="web", container="c0ffee" * 8)
    db = made.thread(2, "query", pid=2, process="db", cgroup="/db.slice")
    made.samples(web, 5, "main", "walk", "walk", dict(function="leaf", file="/src/a.c", line=7))
    made.samples(web, 1, "main", "walk", "walk", dict(function="leaf", file="/src/a.c", line=9))
    made.samples(web, 3, "main", "walk")
    made.samples(db, 2, "orphan", end=3)
    made.samples(db, 1, end=4)
    made.event("loss", db, 0, samples=4)
    result = report(made.save(path))

    assert folded(path) == {"web;main;walk;walk;leaf": 6, "web;main;walk": 3, "db;orphan": 2,
                            "db;[unknown]": 1, "db;[lost]": 4}
    functions = {f["function"]: (f["self"], f["total"], f["line"]) for f in result["functions"]}
    assert (functions["walk"], functions["leaf"]) == ((3, 9, None), (6, 6, 7))
    assert [(p["name"], p["samples"], p["cpu_ns"]) for p in result["processes"]] == [
        ("web", 9, 9 * MS), ("db", 3, 3 * MS)]
    quality = result["quality"]
    assert (quality["samples"], quality["stacks_complete"], quality["samples_lost"]) == (12, 9, 4)
    assert quality["stacks_incomplete"] == {"no-rule": 2, "unreadable": 1}
    assert [(lost["tid"], lost["samples"]) for lost in quality["lost_by_thread"]] == [(2, 4)]
    shown = text(path)
    for expected in ("container c0ffeec0ffee 9", "cgroup /db.slice 3", "50.0% 50.0% 6 leaf a.c:7",
                     "4 samples and 0 events on query (tid 2)"):
        assert expected in shown


def test_samples_of_other_events_are_not_cpu_time(path):
    made = Recording(sample_event="page-faults")
    made.samples(made.thread(1), 3, "touch", period=10)
    (process,) = report(made.save(path))["processes"]
    assert (process["cpu_ns"], process["events"]) == (None, 30)
    assert "3 samples, 30 page-faults" in text(path)


def test_no_samples_of_another_event_do_not_mean_an_idle_target(path):
    assert "too few page-faults" in text(Recording(sample_event="page-faults").save(path))


def test_a_cut_call_tree_keeps_the_calls_that_entered_the_kernel(path):
    made = Recording(sample_event="cpu-clock")
    kernel = [{"function": f"kernel{depth}", "kind": FRAME_KERNEL} for depth in range(12)]
    made.samples(made.thread(1), 5, *(f"user{depth}" for depth in range(12)), "save", "fsync",
                 *kernel)
    tree = text(made.save(path)).split("Call tree")[1]
    assert tree.count("more calls") == 2 and "save" in tree and "fsync" in tree


def test_samples_are_shown_for_each_phase(path):
    made = Recording(sample_event="cpu-clock")
    made.samples(made.thread(1), 3, "main", "scan", nest="outer>inner")
    made.samples(made.thread(1), 1, "main", "wait")
    inside, outside = text(made.save(path)).split("Samples in inner: 3")[1].split("outside any")
    assert "scan" in inside and "wait" not in inside and "wait" in outside


def test_slow_calls_show_arguments_and_callers(path):
    made = Recording()
    made.event("slow_call", made.thread(9, "io"), SECOND, [3, 2**64 - 1, 0x7F0000001000],
               nest=made.nest("read"), duration_ns=12 * MS, result=4096, flags=1,
               stack=made.stack("main", "load"))
    (slow,) = report(made.save(path))["slow_calls"]
    assert (slow["phase"], slow["start_ns"], slow["result"]) == ("read", SECOND, 4096)
    assert [frame["function"] for frame in slow["stack"]] == ["load", "main"]
    assert text(path).startswith(
        "Slow call at 1.000 s: read took 12.0 ms on io (tid 9)\n"
        " arguments (3, -1, 0x7f0000001000), returned 4096\n load\n main\n")


def test_only_the_slowest_calls_are_kept(path):
    made = Recording()
    thread, nest = made.thread(1), made.nest("read")
    for number in range(25_000):
        made.event("slow_call", thread, number, nest=nest, duration_ns=number * 7 % 25_000)
    lines = run("report", "--format", "json", made.save(path)).stdout
    durations = [int(ns) for ns in re.findall(r'"duration_ns": (\d+),\s+"arguments"', lines)]
    assert sorted(durations) == list(range(15_000, 25_000))
    assert '"slow_calls_omitted": 15000' in lines


def hostile_recording(path):
    made = Recording(sample_event="cpu-clock")
    for tid, name in enumerate(HOSTILE, 1):
        thread = made.thread(tid, name, pid=tid, process=name)
        made.samples(thread, 1, name, b"bad\xff\xc2\x9b", "long" * 60)
        made.summary(thread, name.replace(">", ""), [MS * n for n in range(1, 9)], unfinished=1)
        made.event("note", 0, 0, text=name + " word" * 40)
    made.begin_cycle(thread, 0)
    for worker in range(40):
        made.span(made.thread(50 + worker, pid=tid, process=name), "wide" * 20, MS, worker * MS)
    made.end_cycle(thread, 50 * MS)
    return made.save(path)


def test_hostile_names_stay_text(path):
    result = report(hostile_recording(path))
    assert [process["name"] for process in result["processes"]] == HOSTILE
    assert "bad\\xff\\xc2\\x9b" in [function["function"] for function in result["functions"]]
    assert [len(stack.split(";")) for stack in folded(path)] == [4] * len(HOSTILE)
    for output in text(path), "".join(folded(path)):
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)
        assert "two\\x0alines" in output and "日本語" in output


def on_terminal(columns, *arguments, **environment):
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    output = b""
    with subprocess.Popen([PHASETRACE, "report", *arguments], stdout=slave,
                          env={"TERM": "xterm", **environment}) as process:
        os.close(slave)
        with open(master, "rb", buffering=0) as terminal, pytest.raises(OSError):
            while True:
                output += terminal.read(65536)
    assert process.returncode == 0
    return output.decode()


@pytest.mark.parametrize("columns", [60, 80, 132])
def test_text_fits_the_terminal(path, columns):
    for line in on_terminal(columns, hostile_recording(path), NO_COLOR="1").splitlines():
        assert "\x1b" not in line
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= columns, line


def test_colour_is_only_for_terminals(path):
    coloured = on_terminal(80, hostile_recording(path))
    assert "\x1b[1m" in coloured
    assert re.sub(r"\x1b\[\d*[mK]", "", coloured) == on_terminal(80, path, NO_COLOR="1")


def three_seconds(path):
    made = Recording(sample_event="cpu-clock")
    for second, name in enumerate(["first", "second", "third"]):
        time = second * SECOND + MS
        thread = made.thread(second + 1, f"pool-{second}", pid=10 + second // 2, process=name[0])
        made.samples(thread, second + 1, "main", name, time=time, nest=f"outer>{name}>leaf")
        made.summary(thread, f"outer>{name}>leaf", [MS], time=time)
    return made.save(path)


def test_intervals_append_when_piped_and_redraw_on_a_terminal(path):
    _, one, two = text("--interval", "1s", three_seconds(path)).split("\ndemo\n")[0].split("== ")
    assert one.startswith("0.000 s to 1.000 s") and "first" in one and "second" not in one
    assert two.startswith("1.000 s to 2.000 s") and "second" in two and "first" not in two
    assert on_terminal(80, "--interval", "1s", path).count("\x1b[H\x1b[J") == 2


@pytest.mark.parametrize("options, expected", [
    (["--from", "1s"], ["second", "third"]),
    (["--from", "500ms", "--to", "2s"], ["second"]),
    (["--only-process", "11"], ["third"]),
    (["--process", "f", "--process", "t"], ["first", "third"]),
    (["--only-thread", "pool-[01]"], ["first", "second"]),
    (["--tid", "2"], ["second"]),
    (["--only-phase", "*ir*"], ["first", "third"]),
    (["--only-phase", "outer", "--to", "1s"], ["first"]),
])
def test_filters_apply_to_every_format(path, options, expected):
    stacks = folded(*options, three_seconds(path))
    assert sorted(stack.split(";")[-1] for stack in stacks) == expected
    result = report(*options, path)
    assert named(result["phases"])["leaf"]["count"] == len(expected)
    assert "filtered" in result["quality"]["notes"][0]


def test_a_phase_filter_keeps_what_is_known_of_inner_phases(path):
    made = Recording()
    for name in "inner", "other":
        made.event("coverage", 0, 0, phase=made.phase(name), probed_ns=1, unprobed_ns=1)
    made.summary(made.thread(1), "main>outer>inner", [MS])
    result = report("--only-phase", "outer", made.save(path))
    assert {p["name"]: p["coverage"] for p in result["phases"]} == {"outer": 1, "inner": 0.5}


def test_a_jvm_stays_in_a_filtered_report(path):
    made = Recording()
    made.event("jvm", made.thread(1), 0, version=17, release="17.0.1", collector="G1")
    made.event("jvm_end", made.thread(1), 10 * SECOND, watched_ns=10 * SECOND,
               unfinished_compilations=1)
    (jvm,) = report("--from", "2s", "--to", "5s", made.save(path))["jvms"]
    assert (jvm["version"], jvm["watched_ns"]) == (17, 3 * SECOND)
    assert jvm["unfinished_compilations"] == 0
    assert report(path)["jvms"][0]["unfinished_compilations"] == 1


def test_a_filter_that_matches_nothing_says_so(path):
    assert "nothing matches" in run("report", "--phase", "typo", three_seconds(path)).stderr


def test_recordings_of_several_hosts_merge_on_the_wall_clock(tmp_path):
    paths = []
    for host, uptime, wall in ("late", 7 * SECOND, WALL + SECOND), ("early", 900 * SECOND, WALL):
        made = Recording(host, uptime, wall, "cpu-clock")
        made.samples(made.thread(1), 2, "main")
        made.summary(made.thread(1), "step", [MS])
        made.begin_cycle(made.thread(1), MS)
        made.end_cycle(made.thread(1), 2 * MS)
        paths.append(made.save(tmp_path / host))
    result = report(*paths)
    assert folded(*paths) == {"app;main": 4}
    assert [process["host"] for process in result["processes"]] == ["late", "early"]
    assert len(named(result["phases"])["step"]["workers"]) == 2
    assert [cycle["start_ns"] for cycle in result["cycles"]] == [MS, SECOND + MS]


def test_samples_of_different_events_are_not_merged(tmp_path):
    paths = [Recording(sample_event=name).save(tmp_path / name) for name in ("cpu-clock", "cycles")]
    assert "same -e" in run("report", *paths, status=1).stderr


@pytest.mark.parametrize("options, message", [
    (["--format", "xml"], "choose one of text, json"),
    (["--detail", "loud"], "info, debug or trace"),
    (["--from", "2s", "--to", "1s"], "later than"),
    (["--only-cycle", "5-2"], "whole number from 5"),
    (["--interval", "1s", "--format", "json"], "--interval is for text"),
    (["-o", "/dev/full"], "No space left"),
    (["-o", "run.ptr"], "a name for a recording"),
    (["-o", "run.ptr", "--format", "json"], "would overwrite the recording"),
])
def test_bad_options_get_one_line(path, options, message):
    before = three_seconds(path).read_bytes()
    result = run("report", *options, path, status=None, cwd=path.parent)
    assert result.returncode and message in result.stderr and result.stderr.count("\n") == 1
    assert path.read_bytes() == before


def test_an_unreadable_recording_leaves_an_old_report_alone(tmp_path):
    old = tmp_path / "report.txt"
    old.write_text("precious")
    run("report", "-o", old, tmp_path / "missing.ptr", status=1)
    assert old.read_text() == "precious"
