"""Every call counts once, whatever the shape of the function and however its exit is timed."""

import pytest

from harness import program
from untraced import WITH_BACKTRACE, WITH_UNWINDER, counts, expect_counts, time_unharmed

ROUNDS = 16
DEPTH = 200
NAP_NS = 1_000_000
CALLS = {
    "recurses": DEPTH,
    "is_even": DEPTH // 2,
    "is_odd": DEPTH // 2,
    "has_alias": 2 * ROUNDS,
    "alias": 2 * ROUNDS,
    **dict.fromkeys(["naps", "hands_over", "hands_to_library", "hands_to_pointer", "switches",
                     "interprets", "has_cold_part", "moves_sp", "loops_to_start", "joins",
                     "joined"], ROUNDS),
}
BUILDS = {
    "gcc": ("gcc", []),
    "hardened": ("gcc", ["-fcf-protection", "-fstack-protector-all", "-fno-plt"]),
    "fixed": ("gcc", ["-no-pie", "-fno-pie", "-fno-asynchronous-unwind-tables"]),
    "unoptimised": ("gcc", ["-O0"]),
    "clang": ("clang-22", ["-Os"]),
    "musl": ("musl-gcc", ["-static"]),
}


def check_shapes(build, prefix):
    compiler, flags = BUILDS[build]
    shapes = program("shapes.c", *flags, compiler=compiler)
    traced = time_unharmed([f"{shapes}:{name}" for name in [*CALLS, "never_ends"]], *prefix, shapes)

    finished = {name: (calls, 0) for name, calls in CALLS.items()}
    assert counts(traced) == {**finished, "never_ends": (0, 1)}
    for name in ["naps", "hands_over", "hands_to_library"]:
        assert traced.phase(name)["min_ns"] >= NAP_NS, name


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("prefix", [[], WITH_UNWINDER], ids=["trampoline", "direct"])
def test_shapes(build, prefix):
    check_shapes(build, prefix)


@pytest.mark.vm
def test_shapes_on_each_kernel():
    check_shapes("hardened", [])


def test_a_tail_call_into_the_c_library_is_timed_in_cxx():
    assert time_unharmed(["naps"], program("throwing.cc")).phase("naps")["min_ns"] >= NAP_NS


@pytest.mark.parametrize("prefix", [[], WITH_UNWINDER], ids=["trampoline", "direct"])
def test_recursion_that_only_shows_at_run_time(prefix):
    expect_counts({"calls_back": (DEPTH, 0)}, *prefix, program("shapes.c"))


def test_a_virtual_tail_call_is_timed_to_its_return():
    rounds = 8
    phases = ["wraps", "naps,items=ret", "throws", "comes_back", "called_by_pointer"]
    # GCC would guess each target, inline it, and make a loop of the recursion.
    traced = time_unharmed(phases, program("virtual_tails.cc", "-fno-devirtualize-speculatively"))

    assert counts(traced) == {
        "wraps": (rounds, 0), "naps": (rounds, 0), "throws": (rounds // 2, rounds // 2),
        "comes_back": (3 * rounds, 0), "called_by_pointer": (rounds, 0),
    }
    naps, wraps = traced.phase("naps"), traced.phase("wraps")
    assert naps["min_ns"] >= NAP_NS
    assert naps["items"] == sum(range(rounds))
    assert wraps["self_ns"] <= wraps["sum_ns"] - rounds * NAP_NS


def test_the_cost_of_probing_is_that_of_the_hits_that_a_call_had():
    traced = time_unharmed(["leaves_at,by=arg0"], program("early_exits.c", WITH_BACKTRACE))
    two_hits, eight_hits = (traced.phase(f"leaves_at[{n}]")["probe_cost_ns"] for n in (1, 7))
    assert eight_hits == 4 * two_hits > 0
