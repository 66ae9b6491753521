"""The collections that `jvm` reports, against the log that the same JVM writes."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

import jvm_logs
from harness import run, trace
from jvm_logs import assert_g1_table_equal, assert_row_equal

WORKERS = 3
HEAP = ["-Xms40m", "-Xmx40m", f"-XX:ParallelGCThreads={WORKERS}",
        "-XX:-UseDynamicNumberOfGCThreads"]
# Marking starts at once, so that every kind of pause occurs.
G1 = ["-XX:+UseG1GC", "-Xmn8m", "-XX:InitiatingHeapOccupancyPercent=5", "-XX:G1HeapWastePercent=0",
      "-XX:+ParallelRefProcEnabled", *HEAP]
SELECTION = "gc=info,gc+phases*=trace,gc+stats=info"


@dataclass
class Logged:
    report: dict
    log: Path
    recording: Path

    def cycle(self, gc_id):
        (found,) = [cycle for cycle in self.report["cycles"] if cycle["id"] == gc_id]
        return found


def logged(jdk, directory, flags, megabytes=400, selection=SELECTION):
    log, recording = directory / "gc.log", directory / "run.ptr"
    if jdk.version == 8:
        logging = [f"-Xloggc:{log}", "-XX:+PrintGCID"]
    else:
        logging = [jvm_logs.log_flag(log, selection)]
    result = trace("jvm", "-w", recording, "--",
                   *jdk.java("Churn", megabytes, flags=[*flags, *logging]))
    assert result.stdout.endswith("done\n")
    assert result.report["quality"]["events_lost"] == 0
    return Logged(result.report, log, recording)


@pytest.fixture(scope="module")
def g1(jdk, tmp_path_factory):
    return logged(jdk, tmp_path_factory.mktemp("g1"), G1)


@pytest.fixture(scope="module")
def shenandoah(jdk, tmp_path_factory):
    flags = ["-XX:+UseShenandoahGC", "-XX:ConcGCThreads=2", *HEAP]
    return logged(jdk, tmp_path_factory.mktemp("shenandoah"), flags, 150)


@pytest.mark.since(11)
def test_every_g1_row_equals_the_log(g1):
    tables = jvm_logs.g1_tables(g1.log)
    assert len(tables) >= 30
    for gc_id, rows in tables.items():
        assert len(rows) >= 40
        assert_g1_table_equal(g1.cycle(gc_id), rows)
    assert g1.report["quality"]["notes"] == []


def assert_pauses_equal(result, with_cause):
    """The log's timer and the one that we read start a few statements apart."""
    theirs = jvm_logs.pauses(result.log)
    ours = sorted(result.report["pauses"], key=lambda pause: pause["start_ns"])
    assert len(ours) == len(theirs) >= 3
    differences = []
    for pause, (gc_id, title, milliseconds) in zip(ours, theirs):
        cause = f" ({pause['cause']})" if with_cause and pause["cause"] else ""
        assert pause["id"] == gc_id and title.startswith(pause["name"] + cause), (pause, title)
        differences.append(abs(pause["duration_ns"] / 1e6 - float(milliseconds)))
    assert sorted(differences)[len(differences) // 2] < 0.5


def assert_pauses_equal_old_log(result):
    pattern = r"#(\d+): \[(GC|Full GC) (pause |remark|cleanup)?(\(.*?\)+)?"
    theirs = [line for line in re.findall(pattern, result.log.read_text()) if line[2] or line[3]]
    ours = sorted(result.report["pauses"], key=lambda pause: pause["start_ns"])
    assert len(ours) == len(theirs) >= 3
    for pause, (gc_id, extent, kind, cause) in zip(ours, theirs):
        assert pause["id"] == int(gc_id)
        assert (pause["name"] == "Pause Full") == (extent == "Full GC")
        assert f"({pause['cause']})" == cause if cause else pause["name"] == f"GC {kind}"


def test_g1_pauses_have_the_logs_ids_kinds_and_causes(jdk, g1):
    if jdk.version == 8:
        assert_pauses_equal_old_log(g1)
    else:
        assert_pauses_equal(g1, with_cause=True)
    names = {pause["name"] for pause in g1.report["pauses"]}
    assert {"Pause Young (Normal)", "Pause Young (Concurrent Start)", "Pause Full"} <= names
    (jvm,) = g1.report["jvms"]
    assert (jvm["version"], jvm["collector"]) == (jdk.version, "G1")
    assert jvm["pauses"]["sum_ns"] == sum(pause["duration_ns"] for pause in g1.report["pauses"])


def assert_phases_equal(result, pattern, least):
    """Each phase that the log times is a row of the cycle with its id."""
    differences = []
    for _, gc_id, text in jvm_logs.lines(result.log):
        phase = re.fullmatch(rf"(?:[yYoO]: )?({pattern}) ([\d.]+)ms", text)
        cycles = [cycle for cycle in result.report["cycles"] if cycle["id"] == gc_id]
        if phase and cycles:
            times = [row["max"] / 1e6 for row in cycles[0]["rows"] if row["name"] == phase[1]]
            assert times, (gc_id, text)
            differences.append(min(abs(time - float(phase[phase.lastindex])) for time in times))
    assert len(differences) >= least
    assert sorted(differences)[len(differences) // 2] < 0.1


@pytest.mark.since(11)
def test_g1_concurrent_cycles_and_full_collections_have_their_phases(g1):
    assert_phases_equal(g1, r"Phase \d: [A-Za-z ]+", 4)
    cycles = [cycle for cycle in g1.report["cycles"] if cycle["name"] == "Concurrent Cycle"]
    names = {row["name"] for cycle in cycles for row in cycle["rows"]}
    assert {"Pause Remark", "Pause Cleanup", "Concurrent Scan Root Regions"} <= names
    assert not any(cycle["pause"] for cycle in cycles)


@pytest.mark.since(11)
def test_each_g1_worker_has_its_thread_and_its_span(g1):
    for cycle in g1.report["cycles"]:
        totals = [row for row in cycle["rows"] if row["name"] == "GC Worker Total"]
        if not totals:
            continue
        end_ns = cycle["start_ns"] + cycle["duration_ns"]
        spans = [span for span in g1.report["gc_workers"]
                 if cycle["start_ns"] <= span["start_ns"] <= end_ns - span["duration_ns"]]
        assert [span["worker"] for span in spans] == list(range(WORKERS))
        for span, total in zip(spans, totals[0]["workers"]):
            assert abs(span["duration_ns"] - total) <= 2
            assert span["thread"].startswith("GC Thread#")


@pytest.mark.since(11)
def test_a_jvm_without_flags_gives_the_same_rows(jdk, g1):
    def rows_of_every_pause(report):
        young = [cycle for cycle in report["cycles"] if cycle["name"].startswith("Pause Young")]
        return set.intersection(*({row["name"] for row in cycle["rows"]} for cycle in young))

    def rows_of_any_pause(report):
        return {row["name"] for cycle in report["cycles"] for row in cycle["rows"]}

    silent = trace("jvm", "--", *jdk.java("Churn", 400, flags=G1)).report
    assert len(rows_of_every_pause(silent)) >= 40
    assert rows_of_every_pause(silent) <= rows_of_any_pause(g1.report)
    assert rows_of_every_pause(g1.report) <= rows_of_any_pause(silent)


@pytest.mark.since(11)
def test_text_has_three_levels_of_detail(g1):
    info, debug, everything = (run("report", "--detail", level, g1.recording).stdout
                               for level in ["info", "debug", "trace"])
    assert "Evacuate Collection Set" in info and "GC Worker Total" not in info
    assert "GC Worker Total" in debug and "GC Worker Start" not in debug
    assert "GC Worker Start" in everything and "Thread Roots" in everything


@pytest.mark.since(11)
def test_the_default_report_fits_a_screen(g1):
    text = run("report", g1.recording).stdout
    worst = max(g1.report["pauses"], key=lambda pause: pause["duration_ns"])
    assert re.search(rf"Paused [\d.]+% of the time in {len(g1.report['pauses'])} GC pauses", text)
    assert f"Cycle {worst['id']}: " in text
    for heading in ["Most unbalanced phases", "Slowest", "Costliest"]:
        assert heading in text
    assert len(text.splitlines()) <= 66


@pytest.mark.since(17)
def test_every_shenandoah_row_equals_the_log(shenandoah):
    tables = jvm_logs.shenandoah_tables(shenandoah.log)
    cycles = shenandoah.report["cycles"]
    assert len(tables) == len(cycles) >= 3
    for cycle, theirs in zip(cycles, tables):
        ours = [row for row in cycle["rows"] if not row["name"].startswith("Termination")]
        assert [(row["name"], row["depth"]) for row in ours] == [(r.name, r.depth) for r in theirs]
        for our_row, their_row in zip(ours, theirs):
            assert_row_equal(our_row, their_row, cycle["id"])
    assert any(not row.serial for table in tables for row in table)
    assert_pauses_equal(shenandoah, with_cause=False)
    assert shenandoah.report["quality"]["notes"] == []


@pytest.mark.since(17)
def test_shenandoah_termination_lies_inside_its_phase(shenandoah):
    enclosing = set()
    for cycle in shenandoah.report["cycles"]:
        for phase, row, attempts in zip(cycle["rows"], cycle["rows"][1:], cycle["rows"][2:]):
            if row["name"] == "Termination":
                enclosing.add(phase["name"])
                assert row["depth"] == phase["depth"] + 1
                assert 0 < row["min"] <= row["avg"] <= row["max"] <= phase["max"]
                assert attempts["name"] == "Termination Attempts" and attempts["min"] >= 1
                assert sum(value is not None for value in row["workers"]) >= 2
    assert {"Concurrent Marking", "Finish Mark"} <= enclosing


@pytest.mark.parametrize("collector", ["Parallel", "Serial"])
def test_pauses_of_the_stop_the_world_collectors(jdk, collector, tmp_path):
    result = logged(jdk, tmp_path, [f"-XX:+Use{collector}GC", *HEAP], 100, "gc=info,gc+phases=info")
    assert result.report["jvms"][0]["collector"] == collector
    assert len(result.report["cycles"][-1]["rows"]) >= 4
    if jdk.version == 8:
        assert_pauses_equal_old_log(result)
    else:
        assert_pauses_equal(result, with_cause=True)
        assert_phases_equal(result, r"Phase \d: [A-Za-z ]+|[A-Z][a-z]+ Phase", 3)


@pytest.mark.since(11)
def test_pauses_and_phases_of_zgc(jdk, tmp_path):
    flags = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC", "-Xmx192m"]
    result = logged(jdk, tmp_path, flags, 200, "gc=info,gc+phases=info")
    assert_pauses_equal(result, with_cause=False)
    assert_phases_equal(result, "Concurrent [A-Za-z -]+", 6)
    assert "System.gc()" in {cycle["cause"] for cycle in result.report["cycles"]}
