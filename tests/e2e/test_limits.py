"""Past each limit there is a refusal or a counted loss, and the recording still opens."""

import pytest

from harness import program, run, trace
from sampling import sample
from synthetic import MS, Recording

pytestmark = pytest.mark.untimed


def excess():
    return program("excess.c", "-g")


def notes(report):
    return " ".join(report["quality"]["notes"])


def calls(report):
    return [(phase["count"], phase["unfinished"]) for phase in report["phases"]]


def test_levels_of_the_phase_tree(tmp_path):
    recording = tmp_path / "run.ptr"
    live = trace("time", "descend,name=arg0", "-w", recording, "--", excess(), "descend", 600)
    for report in live.report, trace("report", recording).report:
        assert calls(report) == [(1, 0)] * 600
        assert "limit of 256 levels" in notes(report)


def test_names_and_branches():
    steps = 66_000
    made = 1 + sum(step % 3 + 1 for step in range(steps))
    report = trace("time", "step,name=arg0", "--", program("named_steps.c"), steps).report
    assert sum(count for count, _ in calls(report)) == made
    unnamed = sum(step % 3 + 1 for step in range(65_535, steps))
    assert f"{unnamed} spans count under their phase's own name" in notes(report)


@pytest.mark.unsanitized("checks a BPF map")
def test_spans_open_at_once():
    report = trace("time", "p=begin..end,key=arg0", "--", excess(), "overlap", 263_000).report
    assert calls(report) == [(262_144, 0)]
    assert report["quality"]["events_lost"] == 263_000 - 262_144


def test_depth_of_a_pair():
    assert calls(trace("time", "p=begin..end", "--", excess(), "overlap", 100).report) == [(64, 36)]


def test_cycles_open_at_once():
    report = trace("time", "--cycle", "p=begin..end,key=arg0", "--",
                   excess(), "overlap", 5000).report
    assert calls(report) == [(5000, 0)]
    assert (len(report["cycles"]), report["quality"]["cycles_unfinished"]) == (4096, 904)


def test_frames_with_the_inlined_ones():
    profile = sample(excess(), "inline", 2000, options=("-F", 100))
    deepest = max((frames[1:] for frames, _ in profile.stacks), key=len)
    assert 16_000 < len(deepest) <= 16_384 and "main" not in deepest
    assert profile.quality["stacks_incomplete"]["too-deep"] >= profile.count("burn_steps") > 0


@pytest.mark.parametrize("phases, limit", [
    (["x" * 20_000], "16384"),
    ([f"p{number}=begin" for number in range(16_385)], "16384"),
], ids=["length", "number"])
def test_phases_are_refused_before_the_command_runs(tmp_path, phases, limit):
    (tmp_path / "phases").write_text("\n".join(phases))
    result = run("time", "-f", tmp_path / "phases", "--", "sh", "-c", "echo ran", status=None)
    assert result.returncode and limit in result.stderr and not result.stdout


def test_phases_of_one_function(tmp_path):
    def time_as(count, **options):
        (tmp_path / "phases").write_text("".join(f"p{number}=begin\n" for number in range(count)))
        return trace("time", "-f", tmp_path / "phases", "--", excess(), "overlap", 3, **options)

    assert calls(time_as(128).report) == [(3, 0)] * 128
    assert "more than 256 probe sites at one instruction" in time_as(300, status=1).stderr


def test_probe_sites():
    phases = [f"p{number}=step_*" for number in range(60)]
    result = run("time", *phases, "--", program("many_functions.c"), 1, 1, input="\n", status=1)
    assert "more than 262144 probe sites" in result.stderr


@pytest.mark.parametrize("option, value, limit", [
    ("-F", 1_000_001, "1000000"), ("--buffer-size", "2G", "1G"), ("--top", 1_000_001, "1000000"),
    ("--worst", 1001, "1000"), ("--counters", ",".join(["page-faults"] * 5), "at most 4"),
])
def test_options(option, value, limit):
    result = run("time", "--sample", "begin", option, value, "--", excess(), "overlap", 1,
                 status=None)
    assert result.returncode and limit in result.stderr and not result.stdout


def test_slow_calls_in_json(tmp_path):
    made = Recording()
    for number in range(1, 10_051):
        made.event("slow_call", made.thread(1), number * MS, nest=made.nest("read"),
                   duration_ns=number)
    report = trace("report", made.save(tmp_path / "run.ptr")).report
    assert sorted(call["duration_ns"] for call in report["slow_calls"]) == [*range(51, 10_051)]
    assert report["quality"]["slow_calls_omitted"] == 50


def test_cells_of_one_cycle(tmp_path):
    made = Recording()
    made.begin_cycle(made.thread(1), 0)
    for number in range(1, 1100):
        made.span(made.thread(number), f"phase {number}", MS, MS)
    made.end_cycle(made.thread(1), 3 * MS)
    report = trace("report", made.save(tmp_path / "run.ptr")).report
    assert report["quality"]["cycles_oversized"] == 1
