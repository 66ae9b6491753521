"""A function with no cheap site is timed from its callers, but only if they are all known."""

import json

import pytest

from harness import program, run
from untraced import WITH_BACKTRACE, counts, time_unharmed

ROUNDS = 16
NAP_NS = 1_000_000
OTHER_WAYS_IN = ["in_data", "in_code", "jumped_to_nearby", "jumped_to", "run_into"]


def private_calls(*flags):
    return program("private_calls.c", WITH_BACKTRACE, *flags)


def is_single_stepped(executable, function):
    listing = json.loads(run("list", "--format", "json", function, executable).stdout)
    (listed,) = listing["functions"]
    return any(site["kind"] == "stepped" for site in listed["sites"])


@pytest.mark.parametrize("flags", [
    pytest.param([], marks=pytest.mark.vm), ["-no-pie", "-fno-pie"], ["-static"],
    ["-Wl,-z,pack-relative-relocs"], ["-Wl,-z,noseparate-code"],
], ids=" ".join)
def test_every_call_counts_however_it_comes(flags):
    executable = private_calls(*flags)
    traced = time_unharmed(["triple", "naps", "may_leave", *OTHER_WAYS_IN], executable)

    assert counts(traced) == {
        "triple": (3 * ROUNDS, 0), "naps": (ROUNDS, 0), "may_leave": (ROUNDS // 2, ROUNDS // 2),
        **dict.fromkeys(OTHER_WAYS_IN, (2 * ROUNDS, 0)),
    }
    assert traced.phase("naps")["min_ns"] >= NAP_NS


def test_no_single_step_is_left():
    executable = private_calls()
    assert not any(is_single_stepped(executable, name) for name in ["triple", "naps", "may_leave"])
    assert all(is_single_stepped(executable, name) for name in OTHER_WAYS_IN)


@pytest.mark.parametrize("operand, factor", [("arg0", 1), ("ret", 3)])
def test_operands_are_read_in_the_caller(operand, factor):
    traced = time_unharmed([f"triple,items={operand}"], private_calls())
    assert traced.phase("triple")["items"] == factor * (1 + 1 + 3) * sum(range(ROUNDS))


@pytest.mark.parametrize("order", [1, -1])
def test_a_caller_that_shares_both_instructions_stays_outside(order):
    traced = time_unharmed(["wraps_triple", "triple"][::order], private_calls())
    outer, inner = traced.phase("wraps_triple"), traced.phase("triple")
    assert outer["self_ns"] < outer["sum_ns"] and inner["self_ns"] == inner["sum_ns"]


@pytest.mark.parametrize("flags", [[], ["-buildmode=pie"], ["-ldflags=-s -w"]], ids=" ".join)
def test_go_methods(flags):
    executable = program("private_calls.go", *flags)
    others = [f"main.(*counter).{name}" for name in ["byInterface", "byValue", "ByReflection"]]
    direct = "main.(*counter).direct"
    traced = time_unharmed([direct, *others], executable)

    assert counts(traced) == {direct: (ROUNDS, 0), **dict.fromkeys(others, (2 * ROUNDS, 0))}
    assert not is_single_stepped(executable, direct)
