"""The collector runs as root, and trusts no name, file or memory of a target."""

import csv
import gzip
import io
import json
import os
import random
import re
import shlex
import subprocess

import pytest

import harness
from stage import Stage, actor, assert_sampled, plugin, samples_in

pytestmark = pytest.mark.untimed

HOSTILE = b"\"'<i>&;\n\x1b[2J\xff\\"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """A run whose thread, file, process and function names are all hostile."""
    directory = tmp_path_factory.mktemp("hostile")
    text = os.fsdecode(HOSTILE)
    program = directory / f"p{text}"
    subprocess.run(["objcopy", "--redefine-sym", f"spin=spin{text}", actor(), program], check=True)
    with Stage(directory) as stage:
        target = stage.actor(f"pause thread [ name {shlex.quote('t' + text)} spin 60 ]",
                             program)
        collector = stage.collector("time", "spin*", "--sample", "--spans", "--slow", "1ms",
                                    "-w", directory / "run.ptr", "-p", target.pid)
        target.finish()
        collector.wait()
    return directory / "run.ptr"


def report(recording, format_):
    output = recording.with_suffix(f".{format_}")
    harness.run("report", "--format", format_, "-o", output, recording)
    return output.read_bytes()


def spelt_safely(name, prefix):
    """Whether it is all there, however the bytes that are not text are spelt."""
    return re.fullmatch(prefix + r""""'<i>&;.+\[2J.+\\""", name, re.DOTALL)


def test_json_has_every_name(recording):
    parsed = json.loads(report(recording, "json").decode())
    (phase,) = parsed["phases"]
    assert spelt_safely(phase["name"], "spin")
    assert spelt_safely(phase["workers"][0]["thread"], "t")
    assert spelt_safely(parsed["processes"][0]["name"], "p")
    assert any(spelt_safely(row["function"], "spin") and spelt_safely(row["object"], ".*p")
               for row in parsed["functions"])


@pytest.mark.parametrize("format_", ["text", "folded", "csv", "jsonl", "html"])
def test_no_format_passes_on_a_control_code_or_invalid_text(recording, format_):
    text = report(recording, format_).decode()
    assert "[2J" in text or format_ == "html"
    assert not CONTROL.search(text.replace("\r\n", "\n").replace("\t", ""))
    assert "\"'<i>" not in text or format_ != "html"


def test_lines_and_fields_keep_their_bounds(recording):
    for frames, _ in harness.parse_folded(report(recording, "folded").decode()):
        assert all(("<i>" in frame) == ("[2J" in frame) for frame in frames)
    assert all(json.loads(line) for line in report(recording, "jsonl").decode().splitlines())
    rows = list(csv.reader(io.StringIO(report(recording, "csv").decode(), newline="")))
    assert all(("<i>" in field) == ("[2J" in field) for row in rows for field in row)


def test_protobuf_strings_are_valid_text(recording):
    for encoded in (gzip.decompress(report(recording, "pprof")), report(recording, "perfetto")):
        assert b"[2J" in encoded and b"[2J\xff" not in encoded


def test_errors_and_listings_quote_names_as_text(recording):
    (program,) = recording.parent.glob("p*")
    missed = harness.run("time", "spin", "--", program, status=1).stderr
    for text in (missed, harness.run("list", "spin*", program).stdout):
        assert not CONTROL.search(text)
    assert len(missed.splitlines()) == 1


def damage(contents, chance, start, end):
    damaged = bytearray(contents)
    for _ in range(chance.randrange(1, 30)):
        damaged[chance.randrange(start, end)] = chance.choice([0, 127, 255, chance.randrange(256)])
    return damaged


def test_damaged_files_that_are_mapped_as_code(stage):
    chance, whole = random.Random(2), plugin().read_bytes()
    files = [whole[:size] for size in (0, 3, 64, 700, len(whole) - 9)]
    files += [damage(whole, chance, 4, chance.choice([64, 2000, len(whole)])) for _ in range(100)]
    script = []
    for number, contents in enumerate(files):
        (stage.directory / str(number)).write_bytes(contents)
        script += ["map", stage.directory / str(number)]
    trace = harness.trace("time", "*work", "--sample", "--", actor(), *script,
                          "load", plugin(), "work", 7, "spin", 60)
    assert trace.phase("work")["count"] == 7
    assert_sampled(trace.report, "spin", 60)


def section_range(path, name):
    headers = subprocess.check_output(["readelf", "--wide", "--sections", path], text=True)
    offset, size = re.search(rf"{name} +\w+ +\w+ (\w+) (\w+)", headers).groups()
    return int(offset, 16), int(offset, 16) + int(size, 16)


def test_running_code_whose_descriptions_are_damaged(stage):
    chance, whole = random.Random(3), plugin().read_bytes()
    ranges = [section_range(plugin(), name) for name in (".eh_frame", ".eh_frame_hdr", ".symtab")]
    section_headers = int.from_bytes(whole[40:48], "little")
    script = []
    for number, bounds in enumerate([*ranges, (section_headers, len(whole))] * 10):
        (stage.directory / str(number)).write_bytes(damage(whole, chance, *bounds))
        script += ["load", stage.directory / str(number), "call", "plugin_spin", 5]
    trace = harness.trace("sample", "--", actor(), *script, "say", "done")
    assert trace.stdout == "done\n"
    assert trace.report["quality"]["samples"] >= 200 / 5


def test_a_mapped_file_that_is_emptied_and_whose_path_becomes_a_fifo(stage):
    library = stage.copy(plugin(), "library.so")
    target = stage.actor(f"map {library} pause work 7 spin 60")
    os.truncate(library, 0)
    library.unlink()
    os.mkfifo(library)
    collector = stage.collector("time", "work", "--sample", "-p", target.pid)
    target.finish()
    assert collector.wait().phase("work")["count"] == 7


@pytest.mark.vm
def test_a_target_whose_memory_lies():
    trace = harness.trace("time", "named,name=arg0", "spin_on", "--slow", "1us", "--sample", "--",
                          harness.program("liar.c"))
    quality = trace.report["quality"]
    assert trace.stdout == "done\n"
    assert sum(phase["count"] for phase in trace.report["phases"]) == 6 + 8
    assert samples_in(trace.report, "spin_on") > 0
    assert sum(quality["stacks_incomplete"].values()) >= samples_in(trace.report, "spin_on") / 2
