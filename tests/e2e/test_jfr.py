"""JFR files, as the JDK's own `jfr` tool reads them."""

import functools
import json
import re
import subprocess
from collections import Counter, defaultdict
from datetime import datetime

import pytest

from exports import Recorded
from harness import PHASETRACE, output_of, run
from invented import ESCAPES_SHOWN, FORMULA, MARKUP, out_of_order
from synthetic import MS, WALL, Recording

# Earlier releases need not ship the tool.
pytestmark = pytest.mark.since(11)


def jfr(jdk, *arguments):
    return output_of(jdk.tool("jfr"), "-J-XX:TieredStopAtLevel=1", *arguments)


@functools.cache
def events_of(jdk, path, *options):
    events = defaultdict(list)
    text = jfr(jdk, "print", "--json", "--stack-depth", 2000, *options, path)
    for event in json.loads(text)["recording"]["events"]:
        events[event["type"].split(".")[1]].append(event["values"])
    return events


def ns(duration):
    return round(float(re.fullmatch(r"PT([\d.]+)S", duration)[1]) * 1e9)


def function(method):
    """As we spell it: native code has its file for a class."""
    owner = method["type"]["name"]
    return f"{owner}.{method['name']}" if "/" in owner else method["name"]


def functions(event):
    frames = event["stackTrace"]["frames"] if event["stackTrace"] else []
    return [function(frame["method"]) for frame in reversed(frames)] or ["[unknown]"]


def test_every_sample_is_a_cpu_time_sample(jdk, recorded):
    events = events_of(jdk, recorded.export(".jfr"))
    samples = events["CPUTimeSample"]
    assert recorded.stacks == Counter(
        (sample["eventThread"]["group"]["name"].split(" (pid")[0], *functions(sample))
        for sample in samples)
    cpu_ns = Counter()
    for sample in samples:
        cpu_ns[sample["eventThread"]["osThreadId"]] += ns(sample["samplingPeriod"])
    assert cpu_ns == Counter({thread["tid"]: thread["cpu_ns"] for thread in recorded.threads})
    assert len(events["ExecutionSample"]) + len(events["NativeMethodSample"]) == len(samples)
    (quality,) = events["Quality"]
    assert quality["samples"] == len(samples) == recorded.quality["samples"]
    assert quality["eventsLost"] == recorded.quality["events_lost"]
    assert sum(lost["lostSamples"] for lost in events["CPUTimeSamplesLost"]) == \
        quality["samplesLost"] == recorded.quality["samples_lost"]


def test_phases_add_up(jdk, recorded):
    events = events_of(jdk, recorded.export(".jfr"))
    for phase in recorded.report["phases"]:
        spans = [span for span in events["Span"] + events["Cycle"]
                 if span["phase"] == phase["name"]]
        summaries = [row for row in events["PhaseSummary"] if row["phase"] == phase["name"]]
        assert len(spans) == sum(row["count"] for row in summaries) == phase["count"]
        assert sum(ns(row["sum"]) for row in summaries) == phase["sum_ns"]


def test_java_frames_and_jvm_events(jdk, invented_run):
    events = events_of(jdk, invented_run.export(".jfr"))
    assert [(f["method"]["name"], f["lineNumber"], f["bytecodeIndex"], f["type"])
            for f in events["NativeMethodSample"][0]["stackTrace"]["frames"][:2]] == \
        [("read", -1, 0, "Native"), ("run", 12, 3, "Interpreted")]
    assert {"osThreadId": 201, "javaThreadId": 77, "virtual": True}.items() <= \
        events["NativeMethodSample"][0]["sampledThread"].items()
    assert sum(sample["biased"] for sample in events["CPUTimeSample"]) == 5
    assert sum(sample["failed"] for sample in events["CPUTimeSample"]) == 3
    assert [(gc["gcId"], gc["cause"], ns(gc["sumOfPauses"])) for gc in events["GarbageCollection"]
            ] == [(11, "G1 Evacuation Pause", 6 * MS), (12, "G1 Evacuation Pause", 6 * MS)]
    assert [ns(pause["duration"]) for pause in events["GCPhasePause"]] == [6 * MS] * 2
    assert events["GCPhasePause"][0]["startTime"].startswith("2023-11-1")
    assert {(p["name"], p["gcWorkerId"], p["eventThread"]["osName"], ns(p["duration"]))
            for p in events["GCPhaseParallel"] if p["gcId"] == 11} == {
        ("GC Worker", 0, "GC Thread#0", 5 * MS), ("Object Copy", 0, "GC Thread#0", 3 * MS),
        ("GC Worker", 1, "GC Thread#1", 5 * MS), ("Object Copy", 1, "GC Thread#1", 4 * MS)}
    for name, expected in {
        "Compilation": {"compileId": 9, "compiler": "c2", "compileLevel": 4, "succeded": True,
                        "isOsr": True, "codeSize": 640, "duration": "PT0.008S"},
        "CompilationFailure": {"compileId": 9, "failureMessage": "retry"},
        "CompilerPhase": {"compileId": 9, "phase": "parse", "phaseLevel": 1},
        "CompilerInlining": {"message": "inline (hot)", "bci": 3, "succeeded": True, "callee": {
            "type": "java/util/HashMap", "name": "get",
            "descriptor": "(Ljava/lang/Object;)Ljava/lang/Object;"}},
        "Deoptimization": {"reason": "unstable_if", "action": "reinterpret", "lineNumber": 12},
        "SafepointLatency": {"threadState": "_thread_in_Java", "duration": "PT0.002S"},
        "ExecuteVMOperation": {"operation": "G1CollectForAllocation", "duration": "PT0.007S"},
    }.items():
        assert expected.items() <= events[name][0].items()


def test_real_jvm(jdk, tmp_path):
    recorded = Recorded(tmp_path / "churn.ptr")
    run("jvm", "--sample", "-w", recorded.path, "-o", tmp_path / "live.jfr", "--",
        *jdk.java("Churn", 100, flags=["-Xmx64m", "-XX:+UseG1GC"]))
    assert (tmp_path / "live.jfr").read_bytes() == recorded.export(".jfr").read_bytes()
    events, report = events_of(jdk, recorded.export(".jfr"), "--stack-depth", 1), recorded.report
    assert len(events["CPUTimeSample"]) == recorded.quality["samples"] > 0
    for name, id_key, ours in [("GarbageCollection", "gcId", "cycles"),
                               ("GCPhasePause", "gcId", "pauses"),
                               ("Compilation", "compileId", "compilations")]:
        assert sorted((event[id_key], ns(event["duration"])) for event in events[name]) == \
            sorted((event["id"], event["duration_ns"]) for event in report[ours]) != []
    assert "Object Copy" in {phase["name"] for phase in events["GCPhaseParallel"]}


def test_waits_are_not_cpu_samples(jdk, waiting_run):
    events = events_of(jdk, waiting_run.export(".jfr"))
    assert len(events["CPUTimeSample"]) == 5
    assert [(wait["reason"], wait["other"], ns(wait["duration"]), wait["samples"])
            for wait in events["Wait"]] == \
        [("runqueue", "hog", 2 * MS, 2), ("lock", "holder", 3 * MS, 3)]


def test_merged_recordings_keep_their_wall_times(jdk, tmp_path):
    run("report", "-o", tmp_path / "merged.jfr", *out_of_order(tmp_path))
    starts = {cycle["phase"]: datetime.fromisoformat(cycle["startTime"]).timestamp() - WALL / 1e9
              for cycle in events_of(jdk, tmp_path / "merged.jfr")["Cycle"]}
    assert starts == pytest.approx({"early": 0.001, "late": 60.001}, abs=1e-5)


def test_text_form_shows_names_and_units(jdk, invented_run):
    text = jfr(jdk, "print", invented_run.export(".jfr"))
    for expected in [MARKUP, FORMULA, ESCAPES_SHOWN, "java.util.HashMap.get(Object)"]:
        assert expected in text
    assert re.search(r"duration = 6\.00+ ms", text)


@pytest.mark.since(21)
def test_views(jdk, invented_run):
    def view(name):
        return jfr(jdk, "view", "--width", 200, name, invented_run.export(".jfr"))

    assert re.search(r"java.util.HashMap.get\(Object\) +30 ", view("hot-methods"))
    assert re.search(r"Number of Pauses: 2", view("gc-pauses"))
    assert re.search(r"app.Main.run\(int\) +4 +true", view("longest-compilations"))
    if jdk.version >= 25:
        assert re.search(r"Lost Samples: 7", view("cpu-time-statistics"))


def test_chunks_stand_alone_in_a_pipe(jdk, tmp_path):
    """Long phase names fill a chunk with few events."""
    recording = Recording()
    thread = recording.thread(1)
    nest = recording.nest("x" * 4000)
    for step in range(30_000):
        recording.event("span", thread, step * 1000, nest=nest, duration_ns=1)
        if step % 1000 == 0:
            recording.samples(thread, 1, "main", f"f{step % 7}", time=step * 1000)
    recorded, path = Recorded(recording.save(tmp_path / "long")), tmp_path / "piped.jfr"
    path.write_bytes(subprocess.check_output([PHASETRACE, "report", "--format=jfr", recorded.path]))
    assert "Chunks: 2" in jfr(jdk, "summary", path)
    samples = events_of(jdk, path, "--events", "CPUTimeSample")["CPUTimeSample"]
    assert Counter(("app", *functions(sample)) for sample in samples) == recorded.stacks
    path.unlink()
