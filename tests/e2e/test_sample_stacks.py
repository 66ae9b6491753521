"""Stacks are complete and right, however awkward the code."""

import pytest

from harness import program
from sampling import sample, sample_while_collector_sleeps

MAIN = ("_start", "main")

SHAPES = {
    "qsort": ("compare", *MAIN, "shape_qsort"),
    "signal": ("spin", *MAIN, "shape_signal", "raise", "handler"),
    "altstack": ("spin", *MAIN, "shape_altstack", "shape_signal", "raise", "handler"),
    "vfork": ("kernel_clone", *MAIN, "shape_vfork"),
    "thread": ("spin", "thread_main"),
    "realigned": ("spin", *MAIN, "shape_realigned"),
    "hollow": ("spin", *MAIN, "shape_hollow"),
    "assembly": ("spin", *MAIN, "shape_assembly", "call_without_cfi"),
}
ON_OTHER_KERNELS = {"altstack", "vfork"}


def shapes(*flags, **options):
    return program("stack_shapes.c", *flags, **options)


@pytest.mark.parametrize("shape", [
    pytest.param(shape, marks=[pytest.mark.vm] * (shape in ON_OTHER_KERNELS)) for shape in SHAPES
])
def test_shape(shape):
    sample(shapes(), shape, 200).assert_callers(*SHAPES[shape], at_least=5)


@pytest.mark.parametrize("shape", ["altstack", "hollow", "realigned", "thread"])
def test_shape_before_any_table_is_loaded(shape):
    profile = sample_while_collector_sleeps(shapes(), shape, 40)
    profile.assert_callers(*SHAPES[shape])


def test_plt():
    profile = sample(shapes("-Wl,-z,lazy"), "plt", 200)
    profile.assert_callers("at_each_step", *MAIN, "shape_plt")
    assert profile.count("getppid@plt") > 0


def test_kernel_frames_stand_on_user_frames():
    profile = sample(shapes(), "faults", 100)
    profile.assert_callers("shape_faults", *MAIN)
    assert any("handle_mm_fault" in frames[frames.index("shape_faults"):]
               for frames, _ in profile.through("shape_faults"))


def test_vdso():
    profile = sample(shapes(), "vdso", 100)
    profile.assert_callers("shape_vdso", *MAIN)
    assert any(row["object"] == "[vdso]" for row in profile.functions)


@pytest.mark.parametrize("shape", ["qsort", "altstack", "thread"])
def test_static(shape):
    sample(shapes("-static"), shape, 60).assert_callers(*SHAPES[shape])


@pytest.mark.parametrize("linking", ["-static", "-pie"])
@pytest.mark.parametrize("shape", ["qsort", "altstack", "thread"])
def test_musl_has_no_unwind_tables(linking, shape):
    profile = sample(shapes(linking, compiler="musl-gcc"), shape, 400)
    function, *callers = [name for name in SHAPES[shape] if name != "_start"]
    profile.assert_callers(function, *callers, root=None)
    assert profile.complete_share >= 0.98


@pytest.mark.vm
def test_a_thousand_frames():
    profile = sample(shapes(), "deep", 300, 1100, options=("-F", 200))
    profile.assert_callers("spin", *MAIN, at_least=5)
    assert {frames.count("descend") for frames, _ in profile.through("spin")} == {1100}


def test_a_stack_too_deep_says_so():
    profile = sample(shapes(), "deep", 50, 5000)
    assert profile.quality["stacks_incomplete"]["too-deep"] >= profile.count("spin") > 0
    assert all(frames.count("descend") > 2000 for frames, _ in profile.through("spin"))


def test_code_that_cannot_be_unwound_says_so():
    profile = sample(shapes(), "lost", 50)
    assert profile.quality["stacks_incomplete"]["no-rule"] >= profile.count("spin") > 0
    assert {frames[1] for frames, _ in profile.through("spin")} == {"call_on_other_stack"}


def test_new_threads():
    assert sample(shapes(), "thread_storm", 200).complete_share >= 0.995


@pytest.mark.vm
def test_pending_return_trampolines():
    profile = sample(program("under_uprobes.c"), "pending", 300)
    profile.assert_callers("spin", *MAIN, *["pending"] * 5, at_least=5)


@pytest.mark.parametrize("shape, function", [
    ("emulated", "starts_with_push"),
    pytest.param("stepped", "starts_with_sub", marks=pytest.mark.vm),
])
def test_inside_a_uprobe(shape, function):
    profile = sample(program("under_uprobes.c"), shape, 300)
    profile.assert_callers(function, *MAIN, "call_often", at_least=5)
    assert profile.complete_share >= 0.995


def test_go():
    profile = sample(program("go_stacks.go", "-ldflags=-s -w"), options=("-F", 5000))
    profile.assert_callers("main.compute", "runtime.goexit", "main.repeat")
    assert profile.complete_share >= 0.995
    for switch, goroutine_function in [("runtime.systemstack", "main.allocate"),
                                       ("runtime.mcall", "main.yield"),
                                       ("runtime.morestack", "main.recurse"),
                                       ("time.now", "main.repeat")]:
        crossing = [frames for frames, _ in profile.through(switch)
                    if goroutine_function in frames[:frames.index(switch)] and frames[-1] != switch]
        assert crossing and all(frames[1] == "runtime.goexit" for frames in crossing), switch


@pytest.mark.parametrize("sampler", [sample, sample_while_collector_sleeps])
def test_cgo(sampler):
    profile = sampler(program("go_calls_c.go"))
    profile.assert_callers("spin_in_c", "main.main", "main.callC", "runtime.cgocall", root=None)
    assert profile.complete_share >= 0.99


def test_c_that_gos_scheduler_calls():
    profile = sample(program("go_calls_c.go"), "threads")
    profile.assert_callers("_cgo_sys_thread_start", "runtime.newm1", root=None)


SQL = """CREATE TABLE t(a, b);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 150000)
INSERT INTO t SELECT i, hex(randomblob(16)) FROM n; CREATE INDEX i ON t(b);"""
PYTHON = """import json, zlib
for i in range(8000): json.loads(zlib.decompress(zlib.compress(json.dumps([i] * 50).encode())))"""
DEBIAN_PROGRAMS = {
    "sqlite3": (["sqlite3", ":memory:", SQL], "sqlite3BtreeInsert"),
    "zstd": (["sh", "-c", "zstd -T2 -12 </usr/bin/python3 | zstd -d >/dev/null"], "libc:fwrite"),
    "python3": (["/usr/bin/python3", "-c", PYTHON], "PyBytes_FromStringAndSize"),
}


@pytest.mark.parametrize("timed", [False, True], ids=["sampled", "timed"])
@pytest.mark.parametrize("name", DEBIAN_PROGRAMS)
def test_stripped_debian_program(name, timed):
    command, function = DEBIAN_PROGRAMS[name]
    profile = sample(*command, subcommand="time" if timed else "sample",
                     options=["-F", 10000, *[function] * timed])
    assert profile.quality["samples"] > 1000, profile.report
    assert profile.complete_share >= 0.999
    assert not timed or profile.report["phases"][0]["count"] > 0
