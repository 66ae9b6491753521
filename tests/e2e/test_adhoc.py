"""Attributes, pairs of points, USDT probes and phase files."""

import re

import pytest

from harness import output_of, program, run, trace

ROUNDS = 12


def timed(*arguments, flags=(), command=()):
    return trace("time", *arguments, "--", program("operands.c", *flags), *command)


def counts(*arguments, **options):
    return {phase["name"]: phase["count"] for phase in timed(*arguments, **options).report["phases"]
            if phase["count"]}


def refusal(*arguments, status=1):
    result = run("time", *arguments, "--", program("operands.c"), status=status)
    (line,) = result.stderr.splitlines()
    return line


def test_int_arguments_ignore_the_upper_half_of_their_register():
    phase = timed('takes_int,worker=arg0,items=arg1 "buffers processed"').phase("takes_int")
    assert phase["items_name"] == "buffers processed"
    assert [(worker["worker"], worker["items"]) for worker in phase["workers"]] == [
        (0, 40), (1, 40), (2, 40)]


def test_grouping():
    found = counts("result=takes_int,by=ret", "byte=takes_int,by=ret:u8",
                   "wide=takes_long,by=arg0:s64", "stack=takes_eight,by=arg6")
    assert found == {"result[-10]": 12, "byte[246]": 12, "wide[5]": 6, "wide[5000000000]": 6,
                     "stack[0]": 6, "stack[1]": 6}


def test_dwarf_gives_the_types():
    found = counts("takes_long,by=arg0", "takes_int,by=arg1", flags=["-g"])
    assert found == {"takes_long[5]": 6, "takes_long[5000000000]": 6, "takes_int[10]": 12}


@pytest.mark.vm
def test_pointers_are_followed():
    found = counts("kind=takes_request,by=*(arg0+8):s16", "parent=takes_request,by=**(arg0+24)",
                   "takes_request,name=*(arg0+16)", "takes_eight,name=arg7")
    assert found == {"kind[-2]": 12, "parent[77]": 12, "read": 8, "write": 4, "eighth": 12}


def test_predicates():
    expected = {"==3": 1, "!=3": 11, "<3": 3, "<=3": 4, ">3": 8, ">=3": 9, "&5": 8, ">-1": 12}
    phases = [f'"{test}"=open_section,if=arg0{test}' for test in expected]
    found = counts(*phases, "large=takes_long,if=arg0>4000000000", "fails=takes_int,if=ret<0")
    assert found == {**expected, "large": 6, "fails": 12}


def test_slow_calls_show_their_arguments_and_result():
    calls = timed("slow_when_odd,slow=20ms", flags=["-g"]).report["slow_calls"]
    seen = [(call["arguments"], -call["result"] % 2**64) for call in calls]
    assert ([1, 99], 1) in seen and ([3, 99], 3) in seen
    assert all(call["duration_ns"] >= 20_000_000 for call in calls)


def test_pairs_of_entries_and_returns():
    result = timed("section=open_section..close_section%return,items=ret",
                   "gap=open_section%return..close_section,items=end.arg0",
                   "period=open_section..open_section")
    section, gap, period = map(result.phase, ["section", "gap", "period"])
    assert section["count"] == gap["count"] == ROUNDS
    assert section["items"] == gap["items"] == sum(range(ROUNDS))
    assert section["sum_ns"] > gap["sum_ns"]
    assert (period["count"], period["unfinished"]) == (ROUNDS - 1, 1)


def test_a_point_inside_a_function_must_begin_an_instruction():
    listing = output_of("objdump", "--disassemble=open_section", "--no-show-raw-insn",
                        program("operands.c"))
    first, second = [int(at, 16) for at in re.findall(r"^ +(\w+):", listing, re.MULTILINE)[:2]]
    assert second - first > 1
    found = counts(f"a=open_section+{second - first}..close_section",
                   f"b={second:#x}..close_section")
    assert found == {"a": ROUNDS, "b": ROUNDS}
    assert "no instruction" in refusal("a=open_section+1..close_section")
    assert "outside open_section" in refusal("a=open_section+0x1000..close_section")


@pytest.mark.parametrize("key, options", [
    ("arg0..arg1", {}),
    ("arg0:u64..arg1", {"command": ["wide"]}),
    ("arg0..arg1", {"command": ["wide"], "flags": ["-g"]}),
], ids=["default", "typed", "dwarf"])
def test_a_key_pairs_points_across_threads(key, options):
    wait = timed(f"wait=enqueue..dequeue,key={key}", **options).phase("wait")
    assert (wait["count"], wait["unfinished"]) == (ROUNDS, 0)
    assert wait["min_ns"] >= 60_000_000  # The program pauses between the last push and first pop.


@pytest.mark.vm
@pytest.mark.parametrize("flags", [(), ("-O0",), ("-no-pie", "-fno-pie")], ids=str)
def test_usdt_semaphores_and_arguments(flags):
    pair = "usdt:app:job__begin..operands:usdt:app:job-end"
    found = counts(f"first={pair},if=arg0>-2", f"constant={pair},by=arg1", f"global={pair},by=arg2",
                   f"element={pair},by=arg3", f"odd={pair},by=end.arg1",
                   f"named={pair},name=end.arg0", flags=flags)
    assert found == {"first": 2, "constant[42]": 12, "global[5]": 12, "element[3]": 12,
                     "odd[0]": 6, "odd[1]": 6, "finished": 12}


@pytest.mark.parametrize("operand", ["arg1", "end.arg1"])
def test_a_grouped_pair_has_no_empty_row_of_its_own(operand):
    phases = timed(f"job=usdt:app:job__begin..usdt:app:job__end,by={operand}").report["phases"]
    assert phases and all(phase["count"] for phase in phases)


def test_a_functions_ends_stay_on_their_side_of_a_point_inside_it():
    result = timed("head=announce..usdt:app:announce", "tail=usdt:app:announce..announce%return")
    for phase in map(result.phase, ["head", "tail"]):
        assert (phase["count"], phase["unfinished"]) == (ROUNDS, 0)


def test_usdt_mistakes_are_explained():
    assert "did you mean usdt:app:job__begin" in refusal("a=usdt:app:job__begn..takes_int")
    assert "whose 4 arguments" in refusal("a=usdt:app:job__begin..takes_int,by=arg4")
    assert "NAME=BEGIN..END" in refusal("usdt:app:job__begin", status=2)


def test_a_phase_file_as_people_save_it(tmp_path):
    path = tmp_path / "phases"
    path.write_bytes(b"\xef\xbb\xbf# Ours\r\n\r\n  takes_long \t# twice\r\ntakes_long\r\n"
                     b"my section = open_section .. close_section , if = arg0 < 5")
    assert counts("-f", path) == {"takes_long": ROUNDS, "my section": 5}
    path.write_text("takes_long\n\ntakes_int,wroker=arg0\n")
    assert f"{path}, line 3" in refusal("-f", path, status=2)
