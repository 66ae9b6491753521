"""Writes recordings of made-up events, from docs/recording-format.md and the schema alone."""

import json
import re
import struct
import zlib

from harness import ROOT, report_of, run

MS = 1_000_000
SECOND = 1_000_000_000
START = 5_000 * SECOND  # On the monotonic clock.
WALL = 1_700_000_000 * SECOND
MAGIC = b"\x89PTR\r\n\x1a\n"
FROM_RUNTIME = 1
ROW_SERIAL, ROW_COUNT, ROW_INSTANT = 1, 2, 4


def read_schema():
    """Returns each kind's number, and its fields as (type, name) pairs."""
    text = "".join(path.read_text() for path in ROOT.glob("user/events/*schema.h"))
    text = text.replace("\\\n", " ")
    fields = dict(re.findall(r"#define (\w+)_FIELDS\(F\)(.*)", text))
    return {
        name: (int(number), re.findall(r"F\((\w+), (\w+)\)", fields[upper]))
        for number, upper, name in re.findall(r"K\((\d+), (\w+), (\w+)\)", text)
    }


SCHEMA = read_schema()


def varints(*numbers):
    encoded = bytearray()
    for number in numbers:
        while number >= 0x80:
            encoded.append(number & 0x7F | 0x80)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def bucket(ns):
    shift = max(ns.bit_length() - 6, 0)
    return shift * 32 + (ns >> shift)


class Recording:
    """Definitions return references. Times count from the start of the capture."""

    def __init__(self, host="box", start=START, wall=WALL, sample_event=None, **capture):
        self.host, self.start = host, start
        self.chunks, self.records = [], bytearray()
        self.references, self.counts = {}, {}
        self.clock = self.latest = 0
        self.event("capture_begin", 0, 0, wall_ns=wall, host=host, kernel="6.1", target="demo",
                   cpus=4, sample_event=sample_event, **capture)

    def _define(self, kind, record):
        if record not in self.references:
            self.records += record
            self.counts[kind] = self.counts.get(kind, 0) + 1
            self.references[record] = self.counts[kind] + 1
        return self.references[record]

    def _fields(self, kind, given, has_values=False):
        numbers = []
        for field_type, name in SCHEMA[kind][1]:
            value = given.pop(name, None)
            if value is not None and field_type == "STRING":
                text = value if isinstance(value, bytes) else value.encode()
                value = self._define("string", varints(1, len(text)) + text)
            elif value is not None and field_type == "OPTIONAL":
                value += 1
            numbers.append(value or 0)
        assert not given, given
        return varints(2 * len(numbers) + has_values, *numbers)

    def define(self, kind, /, **fields):
        return self._define(kind, varints(SCHEMA[kind][0]) + self._fields(kind, fields))

    def event(self, kind, thread, time, values=(), /, **fields):
        body = self._fields(kind, fields, bool(values))
        delta = self.start + time - self.clock
        self.clock += delta
        self.latest = max(self.latest, time)
        self.records += varints(SCHEMA[kind][0], thread, 2 * delta if delta >= 0 else ~(2 * delta))
        self.records += body + (varints(len(values), *values) if values else b"")

    def thread(self, tid, name="work", pid=100, process="app", **fields):
        owner = self.define("process", pid=pid, name=process, host=self.host, **fields)
        return self.define("thread", process=owner, tid=tid, name=name)

    def phase(self, path):
        """`NAME#ITEMS` gives the phase a work-item row."""
        name, _, items = path.partition("#")
        return self.define("phase", name=name, items_name=items or None)

    def nest(self, path):
        """From `outer>inner`."""
        nest = 0
        for name in path.split(">") if path else []:
            nest = self.define("nest", parent=nest, phase=self.phase(name))
        return nest

    def stack(self, *functions):
        """The root first."""
        stack = 0
        for function in functions:
            fields = function if isinstance(function, dict) else {"function": function}
            stack = self.define("stack", caller=stack, frame=self.define("frame", **fields))
        return stack

    def samples(self, thread, count, *functions, time=0, nest="", **fields):
        stack, nest = self.stack(*functions), self.nest(nest)
        for _ in range(count):
            self.event("sample", thread, time, stack=stack, nest=nest, **{"period": MS, **fields})

    def summary(self, thread, path, durations, time=0, **fields):
        pairs = [number for ns in durations for number in (bucket(ns), 1)]
        totals = dict(count=len(durations), sum_ns=sum(durations), self_ns=sum(durations),
                      min_ns=min(durations, default=0), max_ns=max(durations, default=0))
        self.event("summary", thread, time, pairs, nest=self.nest(path), **{**totals, **fields})

    def span(self, thread, path, start, duration, cycle=1, **fields):
        self.event("span", thread, start, nest=self.nest(path), duration_ns=duration, cycle=cycle,
                   **fields)

    def begin_cycle(self, thread, time, cycle=1, name="batch", **fields):
        self.event("cycle_begin", thread, time, cycle=cycle, phase=self.phase(name), **fields)

    def end_cycle(self, thread, time, cycle=1, **fields):
        self.event("cycle_end", thread, time, cycle=cycle, **fields)

    def row(self, thread, name, values, cycle=1, **fields):
        values = [0 if value is None else value + 1 for value in values]
        self.event("cycle_row", thread, self.latest, values, cycle=cycle, name=name, **fields)

    def flush(self):
        self.chunks.append(bytes(self.records))
        self.records.clear()

    def save(self, path, exit_status=0):
        self.event("capture_end", 0, self.latest, exit_status=exit_status)
        self.records.append(0)
        self.flush()
        deflater = zlib.compressobj(wbits=-15)
        with open(path, "wb") as file:
            file.write(MAGIC + struct.pack("<I", 1))
            for chunk in self.chunks:
                stored = deflater.compress(chunk) + deflater.flush(zlib.Z_SYNC_FLUSH)
                header = struct.pack("<II", len(stored), zlib.crc32(stored))
                file.write(header + struct.pack("<I", zlib.crc32(header)) + stored)
        return path


def validate(document, schema_name):
    import jsonschema  # Slow to load, and few tests need it.

    schema = json.loads((ROOT / "docs/report.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    if schema_name != "report":
        schema = {"definitions": schema["definitions"], **schema["definitions"][schema_name]}
    jsonschema.Draft7Validator(schema).validate(document)


def report(*arguments):
    """The JSON report of recordings, which must fit its schema."""
    document = report_of(*arguments)
    validate(document, "report")
    return document


def text(*arguments):
    """The text report, with each run of spaces as one."""
    return re.sub(" +", " ", run("report", *arguments).stdout)


def named(items):
    return {item["name"]: item for item in items}
