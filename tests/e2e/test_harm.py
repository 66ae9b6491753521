"""Programs that unwind or switch stacks inside a timed function run unchanged."""

import pytest

from harness import program, trace
from untraced import expect_counts

pytestmark = pytest.mark.untimed

ROUNDS = 10
HALF = (ROUNDS // 2, ROUNDS // 2)
ALL = (ROUNDS, 0)


def trick(name, *flags):
    return program("stack_tricks.c", f"-DTRICK={name}", *flags)


@pytest.mark.parametrize("name, finished, unfinished", [
    ("long_jumps", ROUNDS, ROUNDS),
    ("backtraces", ROUNDS, 0),
    ("library_coroutines", 2 * ROUNDS - 1, 1),
    pytest.param("own_coroutines", 2 * ROUNDS - 1, 1, marks=pytest.mark.vm),
    ("alternate_stack", 2 * ROUNDS, 0),
    pytest.param("seccomp_filter", ROUNDS, 0, marks=pytest.mark.vm),
])
def test_stack_tricks(name, finished, unfinished):
    expect_counts({"through": (finished, unfinished)}, trick(name))


@pytest.mark.parametrize("name", ["cancellation", "thread_exits"])
def test_threads_that_end_inside_still_clean_up(name):
    expect_counts({"through": (0, ROUNDS)}, trick(name, "-fexceptions"))


@pytest.mark.parametrize("flags", [["-s", "-rdynamic"], ["-O0"], ["-static"]], ids=" ".join)
def test_own_coroutines_are_noticed_in_any_build(flags):
    expect_counts({"through": (2 * ROUNDS - 1, 1)}, trick("own_coroutines", *flags))


@pytest.mark.parametrize("name, function, calls", [
    ("symbol_lookups", "dlsym", ALL),
    ("vforks", "vfork", ALL),
    ("long_jumps", "_setjmp", (ROUNDS + 1, 0)),  # The C library calls it once before main().
])
def test_functions_that_use_their_return_address(name, function, calls):
    expect_counts({function: calls}, trick(name))


@pytest.mark.parametrize("flags", [[], ["-static"], ["-fcf-protection"], ["-O0"]], ids=" ".join)
def test_exceptions(flags):
    expected = {"thrower": HALF, "passes": HALF, "cleans_up": HALF, "catches": ALL, "sums": ALL}
    expect_counts(expected, program("throwing.cc", *flags))


def test_exceptions_from_a_signal_handler():
    expect_counts({"sums": HALF}, program("throwing.cc", "-DFROM_HANDLER", "-fnon-call-exceptions"))


def test_exceptions_from_a_library_that_arrives_later():
    library = program("throwing.cc", "-shared", "-fPIC")
    expect_counts({"through": (ROUNDS, ROUNDS)}, trick("late_exceptions"), library)


def test_rust_panics():
    expect_counts({"panicking::passes": HALF, "panicking::panics": HALF}, program("panicking.rs"))


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["symbols", "stripped"])
def test_go_stacks_that_grow(flags):
    goroutines, depth = 8, 200
    expected = {
        "main.descend": (goroutines * depth, 0),
        "main.huge": (goroutines, 0),
        "main.recovers": (goroutines, 0),
        "main.panics": (goroutines // 2, goroutines // 2),
        "crypto/sha256.block": (goroutines, 0),  # Assembly, which uses every register.
    }
    expect_counts(expected, program("growing_stacks.go", *flags))


def test_a_c_program_beside_it_gives_no_trampoline_to_one_that_throws():
    """The shell stays alive, with the same library and nothing against a trampoline."""
    script = f"{program('sort_throws.cc')}; exit $?"
    traced = trace("time", "libc:qsort_r", "--", "sh", "-c", script)
    assert traced.stdout == "caught 10\n"
    assert traced.phase("qsort_r")["unfinished"] == 10
