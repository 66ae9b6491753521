"""Reads what a JVM says of itself: its log and its flight recording. Compares tables."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from harness import output_of

LINE = re.compile(r"\[([\w,]+) *\] (?:GC\((\d+)\) )?(.*)")
NUMBER = r"-?[\d.]+"


@dataclass
class Row:
    name: str
    depth: int
    unit_ns: int  # What the log's 1 stands for. 0 in a row of counts.
    values: list  # As printed, with None for a worker that has none.
    serial: bool = False
    summary: dict = field(default_factory=dict)


def log_flag(path, selection):
    return f"-Xlog:{selection}:file={path}:tags:filecount=0"


def lines(path):
    """Returns (tags, GC id or None, text) for each line."""
    found = [LINE.fullmatch(line) for line in path.read_text().splitlines()]
    return [(line[1], line[2] and int(line[2]), line[3]) for line in found if line]


def equal_as_printed(value, printed, unit_ns):
    """Whether our figure rounds to the log's."""
    if value is None or printed is None:
        return value is printed
    decimals = len(printed.partition(".")[2])
    return abs(value / (unit_ns or 1) - float(printed)) <= 0.5 * 10 ** -decimals + 1e-5


def g1_tables(path):
    """Returns the rows of each young pause by GC id, from gc+phases*=trace."""
    tables = defaultdict(list)
    for tags, gc_id, text in lines(path):
        if tags not in ("gc,phases", "gc,phases,task", "gc,phases,ref"):
            continue
        rows, words = tables[gc_id], text.split()
        depth = (len(text) - len(text.lstrip())) // 2 - 1
        if parallel := re.fullmatch(r" *(.*?)(?: \(ms\))?:? +(Min: .*)", text):
            summary = dict(re.findall(rf"(\w+): +({NUMBER})", parallel[2]))
            unit_ns = 10**6 if "." in summary["Min"] else 0
            rows.append(Row(parallel[1], depth, unit_ns, [], False, summary))
        elif all(re.fullmatch(f"-|{NUMBER}", word) for word in words):
            if set(words) != {"-"}:
                rows[-1].values = [None if word == "-" else word for word in words]
        elif serial := re.fullmatch(rf" *(.*?) *: ({NUMBER})(ms)?", text):
            # Without workers, reference processing prints their rows in another form.
            if tags == "gc,phases" or serial[1].startswith(("Notify", "Reconsider")):
                rows.append(Row(serial[1], depth, 10**6 if serial[3] else 0, [serial[2]], True))
    return {gc_id: rows for gc_id, rows in tables.items()
            if any(row.name == "Object Copy" for row in rows)}


def numbered(names):
    """Tells apart the rows of one name by their order."""
    seen = Counter()
    for name in names:
        seen[name] += 1
        yield name, seen[name]


def assert_row_equal(ours, theirs, where):
    where = (where, ours, theirs)
    assert ours["unit"] == ("ns" if theirs.unit_ns else "count"), where
    assert ours["serial"] == theirs.serial, where
    assert len(ours["workers"]) == len(theirs.values), where
    for value, printed in zip(ours["workers"], theirs.values):
        assert equal_as_printed(value, printed, theirs.unit_ns), where
    for key in ["Min", "Avg", "Max", "Diff", "Sum"]:
        if key in theirs.summary:
            assert equal_as_printed(ours[key.lower()], theirs.summary[key], theirs.unit_ns), where


def split_references(rows, name_and_is_time):
    """Returns the rows of reference processing, and the others."""
    references, others = [], []
    for row in rows:
        name, is_time = name_and_is_time(row)
        found = re.fullmatch(r"(Soft|Weak|Final|Phantom)Ref|Total|(Notify|Reconsider) .*", name)
        (references if found and is_time else others).append(row)
    return references, others


def assert_g1_table_equal(cycle, logged_rows):
    our_references, ours = split_references(cycle["rows"], lambda r: (r["name"], r["unit"] == "ns"))
    their_references, theirs = split_references(logged_rows, lambda r: (r.name, r.unit_ns))
    # After a failed evacuation, the log has this one twice.
    again = [row for row in theirs if row.name == "Recalculate Used Memory"][1:]
    theirs = [row for row in theirs if not any(row is other for other in again)]

    by_name = dict(zip(numbered(row["name"] for row in ours), ours))
    unmatched = by_name.keys() ^ set(numbered(row.name for row in theirs))
    assert not unmatched, (cycle["id"], unmatched)
    for key, row in zip(numbered(row.name for row in theirs), theirs):
        assert_row_equal(by_name[key], row, cycle["id"])
        assert by_name[key]["depth"] == row.depth, (cycle["id"], row)
    assert [row["name"] for row in ours if row["serial"]] == [r.name for r in theirs if r.serial]

    remaining = iter(our_references)
    for row in their_references:
        assert_row_equal(next(o for o in remaining if o["name"] == row.name), row, cycle["id"])


def shenandoah_tables(path):
    """Returns the rows of each cycle in order, from gc+stats."""
    tables = []
    for tags, _, text in lines(path):
        row = re.fullmatch(r"( *)(\S.*?) +(\d+) us(?:, parallelism: [^,]*)?(?:, workers .*?:(.*))?",
                           text)
        if text.startswith("all workers. Dividing"):
            tables.append([])
        elif tags == "gc,stats" and row and "=" not in text:
            words = (row[4] or "").replace(",", " ").split()
            # JDK 25 prints a stray, empty list of workers after some serial rows.
            workers = set(words) - {"---"} and [None if word == "---" else word for word in words]
            tables[-1].append(Row(row[2], len(row[1]) // 2, 1000, workers or [row[3]], not workers))
    return [table for table in tables if table]


def pauses(path):
    """Returns (GC id, title, milliseconds) for each pause."""
    pattern = re.compile(r"(?:[yYoO]: )?(Pause .*?)(?: \d+M->\S+)? ([\d.]+)ms")
    found = [(gc_id, pattern.fullmatch(text))
             for tags, gc_id, text in lines(path) if tags in ("gc", "gc,phases")]
    return [(gc_id, pause[1], pause[2]) for gc_id, pause in found if pause]


def jfr_flag(directory, events):
    """Makes a JVM record exactly these events, into `directory`."""
    settings = "".join(f'<event name="jdk.{name}"><setting name="enabled">true</setting>'
                       '<setting name="threshold">0 ms</setting>'
                       '<setting name="stackTrace">false</setting></event>' for name in events)
    path = directory / "events.jfc"
    path.write_text(f'<configuration version="2.0">{settings}</configuration>')
    return f"-XX:StartFlightRecording=settings={path},filename={directory}/flight.jfr"


def jfr_events(jdk, directory):
    """Returns the fields of the recorded events, by their short name."""
    printed = output_of(jdk.tool("jfr"), "-J-XX:TieredStopAtLevel=1", "print", "--json",
                        directory / "flight.jfr")
    events = defaultdict(list)
    for event in json.loads(printed)["recording"]["events"]:
        events[event["type"].removeprefix("jdk.")].append(event["values"])
    return events
