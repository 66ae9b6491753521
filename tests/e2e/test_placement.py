"""Times every function of real programs, and compares the counts with callgrind's."""

import collections
import re
import shutil
from pathlib import Path

import pytest

from harness import PROGRAMS, output_of, trace
from untraced import LIBRARIES, WITH_UNWINDER

pytestmark = pytest.mark.untimed

# main() and the like, which are still running when the process exits.
MAX_UNFINISHED = 8


def executions(file, prefix, command, directory):
    """How often callgrind saw each instruction of the file run, and the command's output."""
    profile = directory / "callgrind.out"
    output = output_of(
        *prefix, "valgrind", "--tool=callgrind", f"--callgrind-out-file={profile}",
        "--dump-instr=yes", "--dump-line=no", "--compress-pos=no", "--compress-strings=no",
        "--skip-plt=no", *command)
    runs = collections.Counter()
    in_file, previous = False, ""
    for line in profile.read_text().splitlines():
        if line.startswith("ob="):
            in_file = Path(line[3:]) == file
        # The line after "calls=" holds the callee's cost.
        elif in_file and line.startswith("0x") and not previous.startswith("calls="):
            address, count = line.split()
            runs[int(address, 16)] += int(count)
        previous = line
    return runs, output


def functions(file):
    """The addresses that have a name or are called, and those that their own code jumps to."""
    code = output_of("objdump", "--disassemble", "--no-show-raw-insn", "--section=.text", file)
    frames = output_of("readelf", "--debug-dump=frames,no-follow-links", file)
    ends = {int(start, 16): int(end, 16) for start, end in re.findall(r"pc=(\w+)\.\.(\w+)", frames)}
    instructions = re.findall(r"^ +(\w+):\t(call|j\w+) +([0-9a-f]+) (?!.*@plt>)", code, re.M)
    transfers = [(int(at, 16), kind, int(to, 16)) for at, kind, to in instructions]
    named = {int(at, 16) for at in re.findall(r"^(\w+) <(?!.*\.cold|.*[-+]0x).*>:$", code, re.M)}
    called = {to for _, kind, to in transfers if kind == "call"}
    looping = {to for at, kind, to in transfers if kind != "call" and to <= at < ends.get(to, 0)}
    return (named | called) & ends.keys(), looping


def take_files(directory):
    """The contents of each, which is then deleted."""
    contents = {path: path.read_bytes() for path in directory.glob("*")}
    for path in contents:
        path.unlink()
    return contents


def check_every_function(file, command, directory, prefix=()):
    """Returns how many of the functions ran. The command may write files in directory/out."""
    file = Path(file).resolve()
    (directory / "out").mkdir()
    runs, output = executions(file, prefix, command, directory)
    files = take_files(directory / "out")
    starts, looping = functions(file)
    phases = directory / "phases"
    phases.write_text("".join(f"f{start:x}={file}:{start:#x}\n" for start in sorted(starts)))

    traced = trace("time", "-f", phases, "--", *prefix, *command)

    assert (traced.stdout, take_files(directory / "out")) == (output, files)
    assert output or files
    timed = {int(phase["name"][1:], 16): phase for phase in traced.report["phases"]}
    calls = collections.Counter({start: phase["count"] + phase["unfinished"]
                                 for start, phase in timed.items()})
    wrong = {f"{start:#x}": (calls[start], runs[start]) for start in starts
             if calls[start] != runs[start]
             and not (start in looping and 0 < calls[start] < runs[start])}
    assert not wrong
    unfinished = {phase["name"]: phase["unfinished"]
                  for phase in timed.values() if phase["unfinished"]}
    assert sum(unfinished.values()) <= MAX_UNFINISHED, unfinished
    return sum(runs[start] > 0 for start in starts)


@pytest.mark.parametrize("prefix", [[], WITH_UNWINDER], ids=["trampoline", "direct"])
def test_every_function_of_sqlite(tmp_path, prefix):
    command = ["sqlite3", "-init", "/dev/null", ":memory:", f".read {PROGRAMS / 'queries.sql'}"]
    assert check_every_function(f"{LIBRARIES}/libsqlite3.so.0", command, tmp_path, prefix) > 500


def test_every_function_of_a_cxx_build_tool(tmp_path):
    steps = "".join(f"build out{i}: copy out{i // 2}\n" for i in range(1, 30))
    (tmp_path / "build.ninja").write_text(
        f"rule copy\n  command = cp $in $out\nbuild out0: phony\n{steps}")
    command = ["ninja", "-C", tmp_path, "-t", "commands"]
    assert check_every_function(shutil.which("ninja"), command, tmp_path) > 30


def test_every_function_of_a_cxx_code_generator(tmp_path):
    schema = Path(__file__).with_name("perfetto.proto")
    command = ["protoc", "-I", schema.parent, f"--cpp_out={tmp_path / 'out'}", schema.name]
    library = next(Path(LIBRARIES).glob("libprotoc.so.*"))
    assert check_every_function(library, command, tmp_path) > 400
