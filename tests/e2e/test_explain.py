"""--explain, on pools and servers with a planted cause. A busy host may add true findings."""

import os

import pytest

from cgroups import cpu_quota
from harness import parse_folded, program, run, trace
from invented import EVERY_WAIT, EXPLAINS, RUNQUEUE
from synthetic import MS, Recording, report

CYCLES = 30


def explain(cause, *arguments, workers=2):
    traced = trace("time", "--explain", "--cycle", "run_batch", "work,items=arg1", "--",
                   program("planted.c"), cause, workers, CYCLES, *arguments)
    traced.tid, traced.cpu_ns, traced.culprit = map(int, traced.stdout.split())
    return traced


def own_findings(traced):
    """Without the waits for CPUs that the host's other processes held."""
    return [finding for finding in traced.report["findings"] if finding["cause"] != "runqueue"]


@pytest.mark.parametrize("barrier", ["", "+barrier"])
@pytest.mark.parametrize("plant, cause, function", [
    ("work", "more-work", "rebuild_index"),
    ("lock", "blocked", "consult_registry"),
    ("sleep", "blocked", "back_off"),
    ("faults", "page-faults", "fill_fresh_buffer"),
    ("late", "late-start", "back_off"),
])
def test_a_planted_cause_is_named(plant, cause, function, barrier):
    traced = explain(plant + barrier)
    finding = own_findings(traced)[0]
    assert (finding["cause"], finding["tid"], finding["phase"]) == (cause, traced.tid, "work")
    assert function in finding["functions"] and finding["same_worker"]
    assert "worker-1" in finding["text"]
    if plant == "lock":
        assert (finding["blocked_on"], finding["culprit"]["tid"]) == ("lock", traced.culprit)
    if plant == "work":
        assert "400 items where its peers had 100" in finding["text"]


def test_a_competing_process_is_named():
    traced = explain("rival")
    finding = traced.report["findings"][0]
    assert (finding["cause"], finding["tid"], finding["cpu"]) == ("runqueue", traced.tid, 1)
    assert f"CPU 1, which rival (pid {traced.culprit}) held" in finding["text"]


@pytest.mark.vm
def test_a_cpu_quota_is_named():
    with cpu_quota(2000, 20_000) as task_list:
        traced = explain("quota", task_list)
    assert own_findings(traced)[0]["cause"] == "throttled"
    victim = max(traced.phase("work")["workers"], key=lambda worker: worker["throttled_ns"])
    assert victim["throttled_ns"] > victim["running_ns"]


@pytest.mark.parametrize("plant, workers", [("none", 2), ("none+barrier", 2), ("none", 6)])
def test_a_balanced_pool_gets_no_finding(plant, workers):
    assert own_findings(explain(plant, workers=workers)) == []


@pytest.mark.parametrize("phase, who", [("work", "Threads named worker-1"),
                                        ("work,worker=arg0", "Worker 1")])
def test_a_worker_is_known_across_new_threads(phase, who):
    traced = trace("time", "--explain", "--cycle", "run_batch", phase, "--",
                   program("fresh_threads.c"))
    finding = own_findings(traced)[0]
    assert (finding["cause"], finding["thread"]) == ("blocked", "worker-1")
    assert finding["same_worker"] and finding["text"].startswith(f"{who} held up")


def test_too_few_cycles_are_said_to_be_too_few():
    traced = trace("time", "--explain", "--cycle", "run_batch", "work", "--",
                   program("planted.c"), "none", 2, 1)
    assert any("too few" in remark for remark in traced.report["remarks"])


def test_the_parts_add_up_and_running_time_is_the_threads_own():
    traced = explain("work+sleep")
    parts = ["running_ns", "runqueue_ns", "throttled_ns", "blocked_ns"]
    for worker in traced.phase("work")["workers"]:
        assert sum(worker[part] for part in parts) == worker["sum_ns"]
    (victim,) = [row for row in traced.phase("work")["workers"] if row["tid"] == traced.tid]
    assert victim["running_ns"] == pytest.approx(traced.cpu_ns, rel=0.02)
    assert victim["blocked"]["sleep_ns"] >= CYCLES * 8_900_000
    assert victim["switches"] >= CYCLES
    for cycle in traced.report["cycles"]:
        splits = [row["workers"] for row in cycle["rows"] if row["kind"] == "split"]
        (total,) = [row["workers"] for row in cycle["rows"] if row["kind"] == "total"]
        assert [sum(column) for column in zip(*splits)] == total


@pytest.mark.vm
def test_perf_counters_are_counted_per_span():
    traced = trace("time", "--counters", "page-faults,context-switches", "fill_fresh_buffer", "--",
                   program("planted.c"), "faults", 2, 2)
    (worker,) = traced.phase("fill_fresh_buffer")["workers"]
    counts = {counter["event"]: counter["count"] for counter in worker["counters"]}
    pages = 2 * (32 << 20) // os.sysconf("SC_PAGESIZE")
    assert pages <= counts["page-faults"] <= pages + 10 and pages <= worker["faults"] <= pages + 10


def test_two_rare_causes_of_slow_calls_are_both_named():
    findings = own_findings(trace("time", "--explain", "handle_request", "look_up_session", "--",
                                  program("requests.c"), 4000))
    by_cause = {finding["cause"]: finding for finding in findings}
    assert len(findings) == 2
    assert by_cause["blocked"]["phase"] == "look_up_session"
    assert by_cause["blocked"]["culprit"]["name"] == "janitor"
    assert by_cause["more-work"]["functions"][0] == "recompile_template"


def test_a_recording_gives_the_same_findings(tmp_path):
    recording, live = tmp_path / "run.ptr", tmp_path / "live.txt"
    run("time", "--explain", "-w", recording, "-o", live, "--cycle", "run_batch", "work", "--",
        program("planted.c"), "lock", 2, 10)
    assert "consult_registry" in live.read_text()
    assert run("report", recording).stdout == live.read_text()


@pytest.mark.vm
@pytest.mark.parametrize("option", ["--off-cpu", "--wall"])
def test_waits_are_profiled_with_their_wakers(option, tmp_path):
    run("sample", option, "-o", tmp_path / "out.folded", "--",
        program("planted.c"), "lock+sleep", 2, 20)
    stacks = parse_folded((tmp_path / "out.folded").read_text())

    def samples(function, leaf):
        return sum(n for frames, n in stacks if function in frames and frames[-1].startswith(leaf))

    assert samples("back_off", "[sleeping]") >= 20 * 9 * 0.9
    assert samples("consult_registry", "[blocked on a lock, woken by planted]") > 0
    assert (samples("compute", "compute") > 0) == (option == "--wall")


@pytest.mark.parametrize("rivals_cpu, named", [(0, 0), (1, None)])
def test_a_cpu_is_named_with_a_culprit_only_if_that_held_it(path, rivals_cpu, named):
    made = Recording(sample_event="cpu-clock", scheduling=EXPLAINS | EVERY_WAIT)
    main, quick, slow = (made.thread(tid) for tid in (100, 101, 102))
    holders = [("rival", rivals_cpu)] * 7 + [(f"stranger{number}", 0) for number in range(13)]
    for cycle, (holder, cpu) in enumerate(holders, start=1):
        start = 20 * MS * cycle
        made.begin_cycle(main, start, cycle)
        made.event("wait", slow, start + MS, kind=RUNQUEUE, duration_ns=8 * MS, cpu=cpu,
                   cycle=cycle, other_name=holder, other_pid=900)
        made.span(quick, "work", start, 2 * MS, cycle)
        made.span(slow, "work", start, 10 * MS, cycle)
        made.end_cycle(main, start + 10 * MS, cycle)
    (finding,) = report(made.save(path))["findings"]
    assert (finding["culprit"]["name"], finding["cpu"]) == ("rival", named)
