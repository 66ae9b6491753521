"""Frames are named from the code that really ran."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from harness import PROGRAMS, output_of, program, started
from sampling import sample
from stage import samples_in

MAIN = ("_start", "main")


def copy_of(executable, directory):
    return Path(shutil.copy(executable, directory))


def test_a_short_process_that_deletes_its_binary(tmp_path):
    path = copy_of(program("stack_shapes.c"), tmp_path)
    profile = sample(path, "qsort", 15, env={"DELETE_SELF": "1"})
    assert not path.exists()
    profile.assert_callers("compare", *MAIN, "shape_qsort", at_least=5)
    assert profile.complete_share == 1


def sample_unseen(stage, script):
    """Returns the report and output of a script that is over before the collector can look."""
    with started("sh", "-c", f"echo; read line; {script}; true") as shell:
        shell.stdout.readline()
        collector = stage.collector("sample", "-p", shell.pid)
        collector.process.send_signal(signal.SIGSTOP)
        os.waitpid(collector.pid, os.WUNTRACED)
        output, _ = shell.communicate("\n")
    collector.process.send_signal(signal.SIGCONT)
    return collector.wait().report, output


def test_a_process_that_is_gone_with_its_parent(stage):
    report, _ = sample_unseen(stage, f"{program('stack_shapes.c')} qsort 100")
    assert samples_in(report, "shape_qsort") > 0


def test_a_binary_that_is_replaced(tmp_path):
    path = copy_of(program("stack_shapes.c"), tmp_path)
    other = program("many_stacks.c")
    profile = sample("sh", "-c", f"{path} qsort 50; cp --remove-destination {other} {path}; "
                                 f"{path} 1500")
    profile.assert_callers("compare", *MAIN, "shape_qsort")
    profile.assert_callers("leaf", *MAIN)


@pytest.mark.unsanitized("needs a collector that keeps up")
def test_five_hundred_short_processes():
    profile = sample("sh", "-c", f"yes 20 | head -500 | xargs -P2 -n1 {program('stack_shapes.c')} "
                                 "signal", options=("-F", 499))
    profile.assert_callers("spin", *MAIN, "shape_signal", "handler", at_least=4500)
    assert profile.quality["samples_lost"] == 0
    assert profile.complete_share >= 0.999
    assert profile.count("do_exit") and profile.count("load_elf_binary")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_where_another_has_been(build_id):
    first, second = [
        program("swapped_library.c", "-shared", "-fPIC", f"-DWORK={name}", f"-DFRAME_BYTES={size}",
                f"-Wl,--build-id={build_id}")
        for name, size in [("first_work", 256), ("other_work", 512)]
    ]
    profile = sample(program("swapped_library.c"), first, second,
                     options=("-F", 3000, "--buffer-size", "64M"))
    assert int(profile.stdout) > 20
    for work, caller in [("first_work", "call_first"), ("other_work", "call_second")]:
        whole = sum(count for frames, count in profile.through(work) if frames[1] == "_start")
        assert whole > 50
        # A walk that had no build id to check, or found it paged out, is cut at the library.
        assert all(caller in frames or frames[1] == work for frames, _ in profile.through(work))
        assert build_id == "none" or whole >= 0.9 * profile.count(work)


def test_unnamed_code_goes_by_the_start_of_its_function(tmp_path):
    path = copy_of(program("stack_shapes.c"), tmp_path)
    addresses = {line.split()[-1]: line.split()[0] for line in output_of("nm", path).splitlines()}
    output_of("strip", path)
    start, main, compare = [f"{path.name}+{int(addresses[name], 16):#x}"
                            for name in (*MAIN, "compare")]
    sample(path, "qsort", 50).assert_callers(compare, main, root=start)


def test_a_separate_debug_file(tmp_path):
    path = copy_of(program("stack_shapes.c", "-g"), tmp_path)
    output_of("objcopy", "--only-keep-debug", path, f"{path}.debug")
    output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={path}.debug", path)
    sample(path, "qsort", 50).assert_callers("compare", *MAIN)

    output_of("objcopy", "--only-keep-debug", program("many_stacks.c", "-g"), f"{path}.debug")
    own = [row["function"] for row in sample(path, "qsort", 50).functions
           if row["object"] == str(path)]
    assert own and all(re.fullmatch(r"stack_shapes\+0x\w+|\w+@plt", name) for name in own)


def test_inlined_frames_and_lines():
    profile = sample(program("stack_shapes.c", "-g"), "inlined", 50)
    profile.assert_callers("burn_steps", *MAIN, "shape_inlined", "folded_in", "spin", "burn_ms")
    (row,) = [row for row in profile.functions if row["function"] == "burn_steps"]
    assert "step++" in (PROGRAMS / "burn.h").read_text().splitlines()[row["line"] - 1]
    assert row["file"].endswith("burn.h")


def sample_generated_code(*arguments):
    profile = sample(program("jit_code.c"), *arguments)
    os.unlink(profile.stdout.strip())
    return profile


def test_a_perf_map_that_grows():
    profile = sample_generated_code("file", 400)
    profile.assert_callers("JS:first tier", *MAIN, "run_generated")
    profile.assert_callers("JS:second:\\x1b[2J", *MAIN, "run_generated")
    assert all(frames[frames.index("helper") - 1].startswith("JS:")
               for frames, _ in profile.through("helper"))


def test_a_perf_map_outlives_its_process():
    profile = sample_generated_code("file", 30)
    profile.assert_callers("helper", *MAIN, "run_generated", at_least=1)
    assert all(frames[frames.index("helper") - 1].startswith("JS:")
               for frames, _ in profile.through("helper"))


def test_the_perf_map_of_a_process_that_was_never_seen_alive(stage):
    report, output = sample_unseen(stage, f"{program('jit_code.c')} file 100")
    os.unlink(output.strip())
    assert any(row["function"].startswith("JS:") for row in report["functions"])


@pytest.mark.parametrize("kind, prefix", [("file", "JS:"), ("stale", "[anon]")])
def test_the_perf_map_of_a_running_process_must_be_its_own(stage, kind, prefix):
    with started(program("jit_code.c"), kind, 200, env={"AWAIT_START": "1"}) as target:
        path = target.stdout.readline().strip()
        collector = stage.collector("sample", "-p", target.pid)
        target.communicate("\n")
        report = collector.wait().report
    os.unlink(path)
    assert any(row["function"].startswith(prefix) for row in report["functions"])
    assert not samples_in(report, "earlier")


@pytest.mark.parametrize("kind", ["stale", "fifo", "symlink"])
def test_a_perf_map_that_cannot_be_trusted(tmp_path, kind):
    profile = sample_generated_code(kind, 200, tmp_path / "secret")
    profile.assert_callers("helper", *MAIN, "run_generated", at_least=5)
    assert all(frames[frames.index("helper") - 1].startswith("[anon]+0x")
               for frames, _ in profile.through("helper"))
