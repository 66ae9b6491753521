"""Phase figures and worker tables, against the traced program's own clock."""

from collections import namedtuple

import pytest

from harness import program, run, trace

Call = namedtuple("Call", "name cycle worker inside around")
CYCLES = 6
PHASES = ["prepare", "work,worker=arg0", "scan,worker=arg0,items=arg1", "copy,worker=arg0"]


@pytest.fixture(scope="module")
def batches():
    traced = trace("time", "--cycle", "run_batch", *PHASES, "--", program("batches.c"), CYCLES)
    calls = [Call(name, *map(int, rest))
             for name, *rest in map(str.split, traced.stdout.splitlines())]
    return traced, calls


def select(calls, **wanted):
    return [call for call in calls if all(getattr(call, k) == v for k, v in wanted.items())]


def assert_between_clocks(measured_ns, calls):
    """The probes fire after the caller's clock and before the callee's, however busy the host."""
    assert sum(c.inside for c in calls) * 0.99 <= measured_ns <= sum(c.around for c in calls)


def rows_of(cycle):
    return {row["name"]: row for row in cycle["rows"]}


@pytest.mark.vm
def test_worker_totals_agree_with_the_programs_clock(batches):
    traced, calls = batches
    for name in ["work", "scan", "copy"]:
        workers = traced.phase(name)["workers"]
        assert [worker["worker"] for worker in workers] == [10, 11, 12, 13]
        for worker in workers:
            own = select(calls, name=name, worker=worker["worker"])
            assert worker["count"] == len(own)
            assert worker["thread"] == f"worker-{worker['worker']}"
            assert_between_clocks(worker["sum_ns"], own)


def test_extremes_and_percentiles(batches):
    traced, calls = batches
    scan = traced.phase("scan")
    inside = sorted(call.inside for call in select(calls, name="scan"))
    around = sorted(call.around for call in select(calls, name="scan"))
    middle = (len(inside) - 1) // 2
    for key, rank in [("min_ns", 0), ("p50_ns", middle), ("p99_ns", -1), ("max_ns", -1)]:
        assert inside[rank] * 0.98 <= scan[key] <= around[rank] * 1.02, key
    assert (scan["unfinished"], scan["coverage"]) == (0, 1)


def test_self_time_leaves_out_nested_phases(batches):
    traced, _ = batches
    work, scan, copy = map(traced.phase, ["work", "scan", "copy"])
    assert work["self_ns"] == work["sum_ns"] - scan["sum_ns"] - copy["sum_ns"]
    assert scan["self_ns"] == scan["sum_ns"]


@pytest.mark.vm
def test_each_cycle_has_its_own_table(batches):
    traced, calls = batches
    assert len(traced.report["cycles"]) == CYCLES
    for number, cycle in enumerate(traced.report["cycles"]):
        assert_between_clocks(cycle["duration_ns"], select(calls, name="run_batch", cycle=number))
        rows = rows_of(cycle)
        assert_between_clocks(rows["prepare"]["sum"], select(calls, name="prepare", cycle=number))
        scans = [value for value in rows["scan"]["workers"] if value is not None]
        assert len(scans) == (3 if number % 2 else 4)
        for worker, measured_ns in enumerate(scans, 10):
            assert_between_clocks(measured_ns,
                                  select(calls, name="scan", cycle=number, worker=worker))
        assert rows["scan"]["depth"] == rows["work"]["depth"] + 1
        assert rows["scan"]["diff"] == max(scans) - min(scans)


def test_work_items_are_a_row_of_counts(batches):
    traced, _ = batches
    (items,) = [row for row in traced.report["cycles"][0]["rows"] if row["unit"] == "count"]
    assert [value for value in items["workers"] if value is not None] == [13, 14, 15, 16]


def test_text_nests_phases_and_shows_the_table():
    text = run("time", "--cycle", "run_batch", *PHASES, "--", program("batches.c"), 2).stdout
    for word in ["Min", "Avg", "Max", "Diff", "Sum", "Workers", "Termination", "Other"]:
        assert word in text


def test_counts_are_exact_at_a_million_calls_on_eight_threads():
    traced = trace("time", "tick", "--", program("hot_calls.c"), 8, 125_000)
    tick = traced.phase("tick")
    assert (tick["count"], tick["unfinished"]) == (1_000_000, 0)
    assert [worker["count"] for worker in tick["workers"]] == [125_000] * 8
    assert traced.report["quality"]["events_lost"] == 0


def test_a_hot_phase_inside_a_cycle_loses_nothing_with_a_tiny_buffer():
    traced = trace("time", "--buffer-size", "256K", "--cycle", "run_all", "tick", "--",
                   program("hot_calls.c"), 8, 25_000)
    (cycle,) = traced.report["cycles"]
    assert traced.report["quality"]["events_lost"] == 0
    assert rows_of(cycle)["tick"]["sum"] == traced.phase("tick")["sum_ns"]


@pytest.mark.vm
def test_names_come_from_the_target_past_256():
    traced = trace("time", "step,name=arg0,items=ret", "--", program("named_steps.c"), 1000)
    counts = {phase["name"]: phase["count"] for phase in traced.report["phases"]}
    assert counts == {"outer": 1, **{f"step {i}": i % 3 + 1 for i in range(1000)}}
    outer = traced.phase("outer")
    assert outer["self_ns"] == 2 * outer["sum_ns"] - sum(
        phase["sum_ns"] for phase in traced.report["phases"])


def test_a_phase_that_never_runs_has_no_figures():
    tick = trace("time", "tick", "--", program("hot_calls.c"), 1, 0).phase("tick")
    assert (tick["count"], tick["min_ns"], tick["workers"]) == (0, None, [])


@pytest.mark.vm
def test_slow_calls_have_their_arguments_and_callers():
    traced = trace("time", "scan,slow=3500us", "--", program("batches.c"), 2)
    slow = traced.report["slow_calls"]
    assert [13, 3] in [call["arguments"][:2] for call in slow]
    for call in slow:
        assert call["duration_ns"] >= 3_500_000 and call["stack_end"] == "complete"
        assert [frame["function"] for frame in call["stack"][:2]] == ["work", "run_worker"]
