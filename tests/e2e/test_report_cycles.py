"""The tables of cycles, from made-up recordings whose right answers are plain."""

import re
import subprocess

import pytest

from harness import PHASETRACE
from synthetic import (FROM_RUNTIME, MS, ROW_COUNT, ROW_INSTANT, ROW_SERIAL, SECOND, Recording,
                       named, report, text)

pytestmark = pytest.mark.untimed


def table(cycle):
    """Each row's name, indented by its depth, and its values in milliseconds or items."""
    return [
        (" " * row["depth"] + row["name"],
         [value and value / (MS if row["unit"] == "ns" else 1) for value in row["workers"]])
        for row in cycle["rows"]
    ]


def test_a_cycle_has_workers_serial_phases_and_a_remainder(path):
    made = Recording()
    main, one, two = made.thread(1), made.thread(3), made.thread(2)
    made.begin_cycle(main, 100 * MS)
    made.span(main, "batch>prepare", 101 * MS, 4 * MS)
    made.span(one, "scan#roots", 106 * MS, 2 * MS, items=3)
    made.span(one, "scan#roots", 109 * MS, 1 * MS, items=4)
    made.span(two, "scan#roots", 105 * MS, 5 * MS, items=0)
    made.span(two, "copy>trim", 111 * MS, 1 * MS)
    made.span(two, "copy", 110 * MS, 6 * MS)
    made.span(main, "batch>publish", 117 * MS, 2 * MS)
    made.end_cycle(main, 120 * MS)
    (cycle,) = report(made.save(path))["cycles"]

    assert (cycle["id"], cycle["start_ns"], cycle["duration_ns"]) == (1, 100 * MS, 20 * MS)
    assert [worker["tid"] for worker in cycle["workers"]] == [2, 3]
    assert table(cycle) == [
        ("prepare", [4]), ("Start", [5, 6]), ("scan", [5, 3]), (" roots", [0, 7]),
        ("copy", [6, None]), (" trim", [1, None]), ("Other", [0, 1]), ("Total", [11, 4]),
        ("End", [16, 10]), ("Termination", [0, 6]), ("publish", [2]), ("Unaccounted", [3]),
    ]
    rows = named(cycle["rows"])
    assert [rows["scan"][key] / MS for key in ("min", "avg", "max", "diff", "sum")] == [
        3, 4, 5, 2, 8]
    assert (rows["copy"]["avg"], rows["Termination"]["avg"]) == (6 * MS, 3 * MS)
    assert "copy 6.00 6.00 6.00 0.00 6.00 1 6.00 -\n" in text(path)


def test_the_cycles_thread_can_be_a_worker_too(path):
    made = Recording()
    main, helper = made.thread(1), made.thread(2)
    made.begin_cycle(main, 0)
    made.span(main, "batch>region>work", 1 * MS, 3 * MS)
    made.span(helper, "thread_main>work", 2 * MS, 5 * MS)
    made.span(main, "batch>region", 0, 8 * MS)
    made.end_cycle(main, 10 * MS)
    rows = dict(table(report(made.save(path))["cycles"][0]))
    assert (rows["work"], rows["region"], rows["Unaccounted"]) == ([3, 5], [8], [2])
    assert "thread_main" not in rows


def test_recursion_counts_once_and_an_id_covers_its_thread(path):
    made = Recording()
    main, helper = made.thread(1), made.thread(2)
    made.begin_cycle(main, 0)
    made.span(helper, "walk", 1 * MS, 2 * MS, worker=5)
    made.span(helper, "walk>visit", 3 * MS, 1 * MS)
    made.span(helper, "walk", 0, 6 * MS, worker=5, recursive_ns=2 * MS)
    made.end_cycle(main, 6 * MS)
    (cycle,) = report(made.save(path))["cycles"]
    rows = dict(table(cycle))
    assert [worker["worker"] for worker in cycle["workers"]] == [5]
    assert (rows["walk"], rows[" visit"], rows["Other"]) == ([6], [1], [0])


def test_the_gaps_in_merged_spans_are_nobodys_time(path):
    made = Recording()
    made.begin_cycle(made.thread(1), 0)
    made.span(made.thread(2), "tiny", 0, 8 * MS, merged=1000, gaps_ns=5 * MS)
    made.end_cycle(made.thread(1), 10 * MS)
    result = report("--only-cycle", "1", made.save(path))
    rows = dict(table(result["cycles"][0]))
    assert (rows["tiny"], rows["Other"], rows["Unaccounted"]) == ([3], [5], [7])
    assert [(phase["count"], phase["sum_ns"]) for phase in result["phases"]] == [(1000, 3 * MS)]


def many_cycles(path, count=20):
    """Worker 3 is always last, cycle 7 is the longest, and worker 1 only joins even ones."""
    made = Recording(sample_event="cpu-clock")
    main = made.thread(1)
    for cycle in range(1, count + 1):
        start, slowest = cycle * SECOND, (50 if cycle == 7 else 10) * MS
        made.begin_cycle(main, start, cycle)
        for worker, duration in (0, MS), (1, 2 * MS), (3, slowest):
            if worker != 1 or cycle % 2 == 0:
                made.span(made.thread(10 + worker), "work", start, duration, cycle, worker=worker)
                made.summary(made.thread(10 + worker), "work", [duration], start, worker=worker)
        made.samples(main, 1, f"in_{cycle}", time=start, cycle=cycle)
        made.end_cycle(main, start + slowest, cycle)
    return made.save(path)


def test_columns_are_the_same_in_every_cycle(path):
    cycles = report(many_cycles(path))["cycles"]
    assert [cycle["id"] for cycle in cycles] == list(range(1, 21))
    assert {tuple(w["worker"] for w in cycle["workers"]) for cycle in cycles} == {(0, 1, 2, 3)}
    assert [dict(table(cycle))["work"] for cycle in cycles[:2]] == [
        [1, None, None, 10], [1, 2, None, 10]]


def test_text_has_a_summary_and_the_worst_cycles(path):
    def shown(*options):
        return [int(number) for number in re.findall(r"Cycle (\d+):", text(*options, path))]

    summary = text(many_cycles(path))
    assert "20 cycles of batch, 240 ms in all" in summary
    assert "Last to end in 20 of 20 cycles: worker 3" in summary
    assert (shown(), shown("--worst", "1")) == ([7, 1, 2], [7])
    assert shown("--each-cycle") == list(range(1, 21))


@pytest.mark.unsanitized("bounds memory")
def test_text_takes_no_more_memory_for_more_cycles(path):
    def peak_kb(count):
        made = Recording()
        main, helper = made.thread(1), made.thread(2)
        for cycle in range(1, count):
            made.begin_cycle(main, cycle * SECOND, cycle)
            made.span(helper, "work", cycle * SECOND, MS, cycle)
            made.end_cycle(main, cycle * SECOND + MS, cycle)
            if cycle % 500 == 0:
                made.flush()
        # A child of Python would start with Python's peak.
        timed = ["/usr/bin/time", "-f", "%M", PHASETRACE, "report", made.save(path)]
        return int(subprocess.run(timed, capture_output=True, check=True).stderr)

    assert peak_kb(20_000) < peak_kb(1000) + 1024


def test_filters_keep_the_numbers_of_cycles(path):
    result = report("--only-cycle", "7-8", many_cycles(path))
    assert [cycle["id"] for cycle in result["cycles"]] == [7, 8]
    assert named(result["phases"])["work"]["sum_ns"] == (1 + 50 + 1 + 2 + 10) * MS
    assert [function["function"] for function in result["functions"]] == ["in_7", "in_8"]
    assert [cycle["id"] for cycle in report("--from", "19s", path)["cycles"]] == [19, 20]


def test_late_spans_join_their_cycle_or_are_counted(path):
    made = Recording()
    main, helper = made.thread(1), made.thread(2)
    made.begin_cycle(main, 0, 1)
    made.end_cycle(main, 2 * MS, 1)
    made.begin_cycle(main, 3 * MS, 2)
    made.span(helper, "work", MS, 5 * MS, 1)
    made.event("tick", 0, 100 * SECOND)
    made.span(helper, "work", MS, 100 * SECOND, 1)
    result = report(made.save(path))
    (cycle,) = result["cycles"]
    assert (dict(table(cycle))["work"], dict(table(cycle))["Unaccounted"]) == ([5], [1])
    assert (result["quality"]["spans_late"], result["quality"]["cycles_unfinished"]) == (1, 1)


def test_a_table_of_millions_of_cells_keeps_only_its_totals(path):
    made = Recording()
    made.begin_cycle(made.thread(1), 0)
    for task in range(2, 1100):
        made.span(made.thread(task), f"task {task}", 0, MS)
    made.end_cycle(made.thread(1), MS)
    result = report(made.save(path))
    assert result["quality"]["cycles_oversized"] == 1
    assert list(named(result["cycles"][0]["rows"])) == [
        "Start", "Other", "Total", "End", "Termination", "Unaccounted"]


def test_cycles_of_two_processes_stay_apart(path):
    made = Recording()
    threads = [made.thread(pid, pid=pid) for pid in (1, 2)]
    for thread in threads:
        made.begin_cycle(thread, 0)
    for number, thread in enumerate(threads, 1):
        made.span(thread, "step", 0, number * MS)
        made.end_cycle(thread, 5 * MS)
    assert [dict(table(cycle))["step"] for cycle in report(made.save(path))["cycles"]] == [[1], [2]]


def test_a_runtimes_rows_print_as_given(path):
    made = Recording()
    thread = made.thread(1)
    made.begin_cycle(thread, 0, name="Pause", id=0, cause="Allocation", flags=FROM_RUNTIME)
    made.row(thread, "Evacuate", [9 * MS], flags=ROW_SERIAL)
    made.row(thread, "Worker Start", [501 * MS, 503 * MS], depth=1, detail=1, flags=ROW_INSTANT)
    made.row(thread, "Copy", [4 * MS, None, 6 * MS], depth=1, detail=1)
    made.row(thread, "Bytes", [7], depth=2, detail=2, flags=ROW_COUNT)
    made.end_cycle(thread, 10 * MS, phase=made.phase("Pause Mixed"))
    (cycle,) = report("--detail", "info", made.save(path))["cycles"]

    assert (cycle["id"], cycle["name"], cycle["cause"]) == (0, "Pause Mixed", "Allocation")
    assert table(cycle) == [("Evacuate", [9]), (" Worker Start", [501, 503, None]),
                            (" Copy", [4, None, 6]), ("  Bytes", [7, None, None])]
    for level, rows in ("info", 1), ("debug", 3), ("trace", 4):
        shown = text("--detail", level, path)
        assert [row["name"] in shown for row in cycle["rows"]] == [i < rows for i in range(4)]
    assert "Worker Start 0.00 1.00 2.00" in shown


def test_the_usual_straggler_is_found_after_thousands_of_others(path):
    made = Recording()
    main, quick = made.thread(1), made.thread(2)
    for cycle, tid in enumerate([*range(10, 5010), *[3] * 20_000], start=1):
        start = 10 * MS * cycle
        made.begin_cycle(main, start, cycle)
        made.span(quick, "work", start, MS, cycle)
        made.span(made.thread(tid, "late"), "work", start, 2 * MS, cycle)
        made.end_cycle(main, start + 3 * MS, cycle)
    assert "Last to end in 20,000 of 25,000 cycles" in text(made.save(path))
