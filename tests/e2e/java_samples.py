"""Reads the events of a recording, and checks Java stacks against the bytecode that they ran."""

import functools
import re
import struct
import zlib
from collections import Counter, defaultdict
from types import SimpleNamespace

from harness import output_of
from synthetic import MAGIC, SCHEMA

KINDS = ["native", "kernel", "native inlined", "jit", "marker", "interpreted", "c1", "c2",
         "inlined", "deoptimised", "java native", "stub"]
COMPLETE = 0
IN_JAVA, IN_NATIVE, IN_VM = 2, 3, 4
APPROXIMATE = 1
STRING, FIRST_EVENT = 1, 16
CHUNK_HEADER = struct.Struct("<III")


class Record(SimpleNamespace):
    __hash__ = object.__hash__
    __eq__ = object.__eq__


def payload_of(path):
    """Of a recording that may still be growing."""
    data, inflater, payload = path.read_bytes(), zlib.decompressobj(wbits=-15), b""
    position = len(MAGIC) + 4
    while position + CHUNK_HEADER.size < len(data):
        size = CHUNK_HEADER.unpack_from(data, position)[0]
        position += CHUNK_HEADER.size
        payload += inflater.decompress(data[position:position + size])
        position += size
    return payload


def read_events(path):
    """Lists of events by kind. References are followed, and threads have their last name."""
    stream = iter(payload_of(path))
    kinds = {number: (name, fields) for name, (number, fields) in SCHEMA.items()}
    defined, events, clock = defaultdict(list), defaultdict(list), 0

    def number():
        value = shift = 0
        while (byte := next(stream)) & 0x80:
            value, shift = value | (byte & 0x7F) << shift, shift + 7
        return value | byte << shift

    def typed(field_type, value):
        if field_type in ("NUMBER", "OPTIONAL"):
            return value if field_type == "NUMBER" else value - 1 if value else None
        return defined[field_type.lower()][value - 2] if value else None

    def body(fields):
        count, has_values = divmod(number(), 2)
        values = [number() for _ in range(count)] + [0] * len(fields)
        for _ in range(number() if has_values else 0):
            number()
        return Record(**{name: typed(kind, value) for (kind, name), value in zip(fields, values)})

    while kind := number():
        if kind == STRING:
            text = bytes(next(stream) for _ in range(number()))
            defined["string"].append(text.decode(errors="replace"))
        elif kind < FIRST_EVENT:
            defined[kinds[kind][0]].append(body(kinds[kind][1]))
        else:
            thread, zigzag = typed("THREAD", number()), number()
            clock += ~(zigzag >> 1) if zigzag & 1 else zigzag >> 1
            event = body(kinds[kind][1])
            event.thread, event.time_ns = thread, clock
            events[kinds[kind][0]].append(event)
    for renaming in events["thread_name"]:
        renaming.thread.name = renaming.name
    return events


@functools.cache
def frames(stack):
    """The leaf first."""
    found = []
    while stack:
        found.append(stack.frame)
        stack = stack.caller
    return found


def functions(stack):
    return [frame.function for frame in frames(stack)]


def java_frames(stack):
    return [frame for frame in frames(stack) if frame.descriptor]


def java_samples(samples):
    """Those of a thread that is in Java code or has called out of it, even with no such frame."""
    return [sample for sample in samples
            if sample.state in (IN_JAVA, IN_NATIVE) or java_frames(sample.stack)]


def complete_share(samples):
    return sum(sample.end == COMPLETE for sample in samples) / len(samples)


def calls_in(javap_output):
    """The method that each call names, by its method, descriptor and bci."""
    calls, owner, method, descriptor = {}, None, None, None
    for line in javap_output.splitlines():
        if found := re.match(r"(?!\s).*?(?:class|interface) ([\w.$]+)", line):
            owner = found[1]
        elif found := re.match(r"  (?!\s).*?([\w.$]+)\(", line):
            method = "<init>" if found[1] == owner else found[1]
        elif line.startswith("  static {}"):
            method = "<clinit>"
        elif found := re.match(r"    descriptor: (\S+)", line):
            descriptor = found[1]
            calls[f"{owner.replace('.', '/')}.{method}", descriptor] = {}
        elif found := re.match(r' +(\d+): invoke.*?"?([\w$<>]+)"?:\(', line):
            calls[f"{owner.replace('.', '/')}.{method}", descriptor][int(found[1])] = found[2]
    return calls


def disassemble(jdk, *classes):
    command = [jdk.tool("javap"), "-J-XX:TieredStopAtLevel=1", "-c", "-p", "-s", *classes]
    return calls_in(output_of(*command))


def impossible_calls(samples, calls):
    """Counts the samples with a frame whose caller, at its bci, calls something else."""
    wrong = Counter()
    for stack, count in Counter(sample.stack for sample in samples).items():
        for callee, caller in zip(frames(stack), frames(stack)[1:]):
            sites = calls.get((caller.function, caller.descriptor))
            if (sites is not None and callee.descriptor
                    and not callee.function.startswith("java/lang/invoke/")
                    and sites.get(caller.bci) != callee.function.rpartition(".")[2]):
                wrong[caller.function, caller.bci, callee.function] += count
                break
    return wrong
