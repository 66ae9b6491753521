"""pprof, CSV, JSON Lines and Perfetto, as other people's readers see them."""

import ast
import csv
import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from exports import Recorded
from harness import output_of, run
from invented import ESCAPES_SHOWN, FORMULA, MARKUP, out_of_order
from synthetic import MS, Recording

pytestmark = pytest.mark.untimed

TOTALS = ("samples", "samples_lost", "stacks_complete", "events_lost")


def pprof(recorded, *options):
    return output_of("go", "tool", "pprof", *options, recorded.export(".pb.gz"))


def pprof_traces(recorded, sample_type):
    """Returns each sample's labels, its value, and its functions from the root."""
    unit = ["-unit=ns"] if sample_type == "cpu" else []
    text = pprof(recorded, "-traces", f"-sample_index={sample_type}", *unit)
    for block in re.split(r"^-+\+-+\n", text, flags=re.M)[1:-1]:
        labels = dict(re.findall(r"^ *(\w+):  (.*)$", block, re.M))
        value = re.search(r"^ *(\d+)(?:ns)?   ", block, re.M)
        frames = block[value.end():].splitlines()
        yield labels, int(value[1]), [frame.strip() for frame in reversed(frames)]


def test_pprof_has_our_stacks(recorded):
    stacks = Counter()
    for labels, count, functions in pprof_traces(recorded, "samples"):
        stacks[labels["process"], *functions] += count
    assert stacks == recorded.stacks
    assert stacks.total() == recorded.quality["samples"] > 0


def test_pprof_has_each_threads_cpu_time(recorded):
    cpu_ns = Counter()
    for labels, value, _ in pprof_traces(recorded, "cpu"):
        cpu_ns[int(labels["tid"]), labels["thread"]] += value
    assert cpu_ns == Counter({(t["tid"], t["thread"]): t["cpu_ns"] for t in recorded.threads})


def test_pprof_labels_phases_and_states_losses(invented_run):
    by_phase = Counter()
    for labels, count, _ in pprof_traces(invented_run, "samples"):
        by_phase[labels.get("phase")] += count
    assert by_phase == {"work": 180, FORMULA: 24, None: 38}
    raw = pprof(invented_run, "-raw")
    assert "samples/count cpu/nanoseconds" in raw
    assert "scan app.c:4" in raw
    assert "samples=242 samples_lost=7 stacks_complete=239 events_lost=2" in raw


def test_pprof_names_another_event(tmp_path):
    recording = Recording(sample_event="page-faults")
    recording.samples(recording.thread(1), 2, "touch")
    raw = pprof(Recorded(recording.save(tmp_path / "faults")), "-raw")
    assert "samples/count page-faults/count" in raw


def test_pprof_counts_time_off_the_cpu(waiting_run):
    assert "samples/count wall/nanoseconds" in pprof(waiting_run, "-raw")
    assert {stack[-1]: count for _, count, stack in pprof_traces(waiting_run, "samples")} == \
        {"work": 5, "[hog]": 2, "[holder]": 3}


def csv_tables(recorded):
    tables = defaultdict(list)
    with open(recorded.export(".csv"), newline="") as file:
        for row in csv.DictReader(file, strict=True):
            assert None not in row and None not in row.values()
            tables[row["table"]].append(row)
    return tables


def numbers(rows, *keys):
    return sorted(tuple(int(row[key]) for key in keys) for row in rows)


def test_csv_equals_json(recorded):
    tables, report = csv_tables(recorded), recorded.report
    workers = [worker for phase in report["phases"] for worker in phase["workers"]]
    for table, ours, keys in [
        ("phase", report["phases"], ("count", "sum_ns", "p50_ns", "max_ns")),
        ("phase_worker", workers, ("worker", "tid", "count", "sum_ns")),
        ("cycle", report["cycles"], ("start_ns", "duration_ns")),
        ("thread", recorded.threads, ("tid", "samples", "samples_lost")),
        ("quality", [recorded.quality], ("samples", "samples_lost", "events_lost")),
    ]:
        assert numbers(tables[table], *keys) == numbers(ours, *keys) != []
    assert [row["detail"] for row in tables["finding"]] == [f["text"] for f in report["findings"]]
    for table, key in ("pause", "pauses"), ("compilation", "compilations"):
        assert numbers(tables[table], "start_ns", "duration_ns") == \
            numbers(report[key], "start_ns", "duration_ns")
    assert numbers(tables["function"], "self_samples", "samples") == \
        numbers(report["functions"], "self", "total")
    assert numbers([row for row in tables["cycle_value"] if row["duration_ns"]],
                   "cycle", "duration_ns") == sorted(
        (cycle["id"], value) for cycle in report["cycles"] for row in cycle["rows"]
        for value in row["workers"] if value is not None and row["unit"] == "ns")


def test_csv_keeps_names_as_text(invented_run):
    names = {row["name"] for row in csv_tables(invented_run)["function"]}
    assert {"'" + FORMULA, MARKUP, ESCAPES_SHOWN} <= names
    counted = output_of("sqlite3", ":memory:", f".import --csv {invented_run.export('.csv')} t",
                        "select sum(self_samples) from t where \"table\" = 'function'")
    assert float(counted) == invented_run.quality["samples"]


def test_csv_splits_a_workers_time(waiting_run):
    assert numbers(csv_tables(waiting_run)["phase_worker"], "running_ns", "runqueue_ns",
                   "throttled_ns", "blocked_ns") == [(5 * MS, 2 * MS, 0, 3 * MS)]


def events_of(recorded):
    events = defaultdict(list)
    for line in recorded.export(".jsonl").read_text().splitlines():
        pairs = json.loads(line, object_pairs_hook=list)
        assert len(pairs) == len(dict(pairs)), line
        event = json.loads(line)
        events[event["kind"]].append(event)
    return events


def test_json_lines_add_up_to_json(recorded):
    events = events_of(recorded)
    stacks = Counter((sample["process"], *reversed(sample["stack"] or ["[unknown]"]))
                     for sample in events["sample"])
    assert sorted(stacks.values()) == sorted(recorded.stacks.values())
    assert Counter(span["nest"][-1] for span in events["span"]) == \
        {phase["name"]: phase["count"] for phase in recorded.report["phases"]
         if phase["name"] != "frame"}
    assert sorted(begin["time_ns"] for begin in events["cycle_begin"]) == \
        [cycle["start_ns"] for cycle in recorded.report["cycles"]]
    assert events["quality"] == [{"kind": "quality", **{k: recorded.quality[k] for k in TOTALS}}]


def test_json_lines_resolve_references(invented_run):
    events = events_of(invented_run)
    assert {
        "time_ns": 105 * MS, "process": "pool", "pid": 100, "tid": 103, "thread": MARKUP,
        "stack": [MARKUP, "work", "start"], "period": MS, "end": "complete", "state": "user",
        "nest": ["work"], "cycle": 1,
    }.items() <= [s for s in events["sample"] if s["tid"] == 103][2].items()
    assert ["red\x1b[31m\nline\\xff", "work", "start"] in [s["stack"] for s in events["sample"]]
    assert events["cycle_row"][0]["values"] == [3 * MS, 4 * MS]
    assert events["compilation"][0]["method"]["function"] == "app/Main.run"
    assert events["compilation"][0]["inlined_bytes"] is None


def test_json_lines_name_a_waits_kind(waiting_run):
    assert [wait["wait_kind"] for wait in events_of(waiting_run)["wait"]] == ["runqueue", "lock"]


def test_live_json_lines_equal_the_recordings(real_run):
    assert real_run.path.with_name("live.jsonl").read_text() == \
        real_run.export(".jsonl").read_text()


def test_merged_recordings_share_a_clock(tmp_path):
    paths = list(out_of_order(tmp_path))
    rows = csv.DictReader(run("report", "--format=csv", *paths).stdout.splitlines())
    events = map(json.loads, run("report", "--format=jsonl", *paths).stdout.splitlines())
    assert [int(row["start_ns"]) for row in rows if row["table"] == "cycle"] == \
        [event["time_ns"] for event in events if event["kind"] == "cycle_begin"] == \
        [MS, MS - 60_000 * MS]


def parse_protoc(lines):
    """Reads protoc's text form into dictionaries of lists."""
    message = defaultdict(list)
    for line in lines:
        key, _, value = line.strip().partition(" ")
        if key == "}":
            break
        assert not key[0].isdigit(), f"unknown field {line}"
        message[key.rstrip(":")].append(
            parse_protoc(lines) if value == "{" else ast.literal_eval(value))
    return message


def perfetto_parts(recorded, field):
    """Returns each packet that has the field, and that field."""
    with open(recorded.export(".pftrace"), "rb") as trace:
        text = output_of("protoc", "--decode=Trace", "-I", Path(__file__).parent, "perfetto.proto",
                         stdin=trace)
    packets = parse_protoc(iter(text.splitlines()))["packet"]
    return [(packet, packet[field][0]) for packet in packets if packet[field]]


def perfetto_slices(recorded):
    """Pairs ends with beginnings as Perfetto does: in order of time, on a stack for each track."""
    begin, end = 1, 2
    stacks, slices = defaultdict(list), defaultdict(list)
    events = perfetto_parts(recorded, "track_event")
    for packet, event in sorted(events, key=lambda pair: pair[0]["timestamp"]):
        (time_ns,), (kind,), (track,) = packet["timestamp"], event["type"], event["track_uuid"]
        if kind == end:
            begun = stacks[track].pop()
            begun["duration_ns"] = time_ns - begun["start_ns"]
            continue
        found = {"name": event["name"][0], "start_ns": time_ns, "depth": len(stacks[track])}
        found.update({note["name"][0]: (note["uint_value"] or note["string_value"])[0]
                      for note in event["debug_annotations"]})
        slices[event["categories"][0]].append(found)
        if kind == begin:
            stacks[track].append(found)
    assert not any(stacks.values())
    return slices


def test_perfetto_has_our_spans_and_cycles(recorded):
    slices, report = perfetto_slices(recorded), recorded.report
    sums = Counter()
    for span in slices["span"]:
        sums[span["name"]] += span["duration_ns"]
    assert sums == {p["name"]: p["sum_ns"] for p in report["phases"] if p["name"] != "frame"}
    assert numbers(slices["cycle"], "id", "duration_ns") == \
        numbers(report["cycles"], "id", "duration_ns")
    totals = [found for found in slices["quality"] if found["name"] == "Totals"]
    assert numbers(totals, *TOTALS) == numbers([recorded.quality], *TOTALS)


def test_perfetto_has_scheduling_states(waiting_run):
    states = perfetto_slices(waiting_run)["scheduling"]
    assert [(state["name"], state["duration_ns"]) for state in states] == \
        [("Waiting for a CPU", 2 * MS), ("Running", 2 * MS), ("Blocked", 3 * MS)]
    assert (states[0]["cpu_held_by"], states[2]["woken_by"]) == ("hog", "holder")


def test_perfetto_has_our_stacks(recorded):
    interned = defaultdict(dict)
    for _, data in perfetto_parts(recorded, "interned_data"):
        for table, entries in data.items():
            interned[table].update({entry["iid"][0]: entry for entry in entries})
    processes = {process["pid"][0]: process["process_name"][0]
                 for _, track in perfetto_parts(recorded, "track_descriptor")
                 for process in track["process"]}

    def function(frame_id):
        frame = interned["frames"][frame_id]
        assert frame["mapping_id"][0] in interned["mappings"]
        return interned["function_names"][frame["function_name_id"][0]]["str"][0]

    stacks = Counter(
        (processes[sample["pid"][0]],
         *map(function, interned["callstacks"][sample["callstack_iid"][0]]["frame_ids"]))
        for _, sample in perfetto_parts(recorded, "perf_sample"))
    assert stacks == recorded.stacks


@pytest.mark.parametrize("spans, depths", [
    ([(2, 3), (1, 9)], [1, 0]),
    ([(1, 5), (3, 5)], [0, 0]),  # They overlap.
    ([(1, 3), (1, 5)], [0, 0]),  # They begin together.
    ([(5, 1), (1, 2)], [0, 0]),  # The earlier comes last.
    ([(1, 2), (3, 2), (5, 0)], [0, 0, 0]),
    ([(10 + 2 * i, 1) for i in range(3000)] + [(1, 7000)], [1] * 3000 + [0]),
])
def test_perfetto_keeps_spans_that_do_not_nest(tmp_path, spans, depths):
    recording = Recording()
    thread = recording.thread(1)
    for number, (start, length) in enumerate(spans):
        recording.span(thread, str(number), start, length, cycle=0)
    slices = perfetto_slices(Recorded(recording.save(tmp_path / "spans")))["span"]
    assert numbers(slices, "name", "duration_ns", "depth") == \
        [(number, spans[number][1], depth) for number, depth in enumerate(depths)]
