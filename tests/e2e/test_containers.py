"""Targets in other namespaces: their own files are used, and pids are those the user sees."""

import shlex
import shutil
import subprocess

import pytest

import harness
from stage import actor, assert_sampled, counts_by_pid, plugin, samples_in, status_field, words

SCRIPT = "pause work 7 spin 100"
MODES = {"time": ["time", "work"], "sample": ["sample"]}
each_mode = pytest.mark.parametrize("mode", MODES)


def check_traced(mode, trace, pid):
    if mode == "time":
        assert counts_by_pid(trace.phase("work")) == {pid: 7}
        assert [worker["tid"] for worker in trace.phase("work")["workers"]] == [pid]
    else:
        assert_sampled(trace.report, "spin", 100)
        assert max(trace.report["processes"], key=lambda row: row["samples"])["pid"] == pid


@each_mode
@pytest.mark.parametrize("level", [0, 1, 2], ids=["host", "above", "inside"])
def test_pids_are_those_of_the_collectors_namespace(stage, mode, level):
    outer = stage.namespace()
    inner = stage.namespace(inside=outer)
    target = stage.actor(SCRIPT, inside=inner)
    pid = int(status_field(target.pid, "NSpid")[level - 3])
    collector = stage.collector(*MODES[mode], "-p", pid, inside=[None, outer, inner][level])
    target.finish()
    check_traced(mode, collector.wait(), pid)


@each_mode
def test_all_processes_include_the_namespaces_below_and_none_beside(stage, mode):
    program = stage.copy(actor(), "private")
    ours, beside = stage.namespace(), stage.namespace()
    target = stage.actor(SCRIPT, program, inside=stage.namespace(inside=ours))
    pid = int(status_field(target.pid, "NSpid")[-2])
    # Some of these have the same number, in their namespace, as the target has in ours.
    strangers = [stage.actor("pause work 100 spin 20", program, inside=beside) for _ in range(pid)]
    collector = stage.collector(*MODES[mode], "--name", "private", inside=ours)
    for process in [*strangers, target]:
        process.finish()
    trace = collector.stop()
    check_traced(mode, trace, pid)
    assert {row["pid"] for row in trace.report["processes"]} <= {pid}


def test_a_pid_from_outside_our_namespace_is_refused(stage):
    target = stage.actor("pause")
    with stage.namespace().entered() as options:
        result = harness.run("sample", "-p", target.pid, status=1, **options)
    assert "PID namespace" in result.stderr


@pytest.mark.parametrize("option, advice", [(["--pid"], "--mount-proc"),
                                            (["--time", "--monotonic=5"], "time namespace")])
def test_a_collector_with_the_wrong_proc_or_clock_refuses_to_run(option, advice):
    command = ["unshare", *option, "--fork", harness.PHASETRACE, "sample", "--", "true"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=harness.TIMEOUT)
    assert result.returncode == 1
    assert advice in result.stderr


def test_a_target_in_user_and_time_namespaces_of_its_own():
    trace = harness.trace("time", "work", "--sample", "--", "unshare", "--map-root-user", "--time",
                          "--monotonic=1000", "--fork", actor(), *words("work 7 spin 100"))
    assert (trace.phase("work")["count"], trace.phase("work")["unfinished"]) == (7, 0)
    assert_sampled(trace.report, "spin", 100)


def decoy():
    """The same program with other names, and its code at other offsets."""
    return actor("-O0", "-DSPIN=decoy_spin", "-Dwork=decoy_work")


@each_mode
@pytest.mark.parametrize("late", [False, True], ids=["running", "started-later"])
def test_another_file_at_the_same_path(stage, mode, late):
    path = stage.copy(decoy(), "private")
    bystander = stage.actor("pause", path)
    inside = stage.namespace()
    inside.run("mount", "--bind", actor(), path)
    target = stage.actor(f"pause exec [ {SCRIPT} ]" if late else SCRIPT, path, inside=inside)
    collector = stage.collector(*MODES[mode], "-p", f"{bystander.pid},{target.pid}")
    if late:
        target.advance()
        collector.settle()
    target.finish()
    trace = collector.stop()
    check_traced(mode, trace, target.pid)
    assert samples_in(trace.report, "decoy_spin") == 0


def container(stage, layer):
    """The words that start /app in a root of its own, an overlay with the real one in `layer`."""
    stage.copy(decoy(), "base/app")
    for line in subprocess.check_output(["ldd", actor()], text=True).split():
        if line.startswith("/"):
            stage.copy(line, "base" + line)
    for name in ("image", "upper", "work", "root"):
        (stage.directory / name).mkdir()
    stage.copy(actor(), f"{layer}/app")
    stage.copy(plugin(), f"{layer}/plugin.so")
    script = f"""cd {shlex.quote(str(stage.directory))} &&
        mount -t overlay -o lowerdir=image:base,upperdir=upper,workdir=work overlay root &&
        exec {shutil.which("chroot")} root "$@" """
    return ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script, "sh"]


@pytest.mark.parametrize("layer", [pytest.param("image", marks=pytest.mark.vm), "upper"])
def test_a_running_container_on_overlayfs(stage, layer):
    script = "pause work 7 spin 100 load /plugin.so pause call plugin_spin 100"
    target = stage.actor(script, "/app", container(stage, layer))
    pid = int(subprocess.check_output(["pgrep", "--parent", str(target.pid)]))
    collector = stage.collector("time", "work", "plugin_spin", "--sample", "-p", pid)
    target.advance()
    collector.settle()
    target.finish()
    trace = collector.wait()
    for mode in MODES:
        check_traced(mode, trace, pid)
    assert trace.phase("plugin_spin")["count"] == 1
    assert_sampled(trace.report, "plugin_spin", 100)


@pytest.mark.vm
def test_a_command_that_makes_a_container_is_exact(stage):
    script = "work 7 load /plugin.so fork [ work 7 ] spawn [ work 7 spin 100 ]"
    trace = harness.trace("time", "work", "plugin_work", "--sample", "--",
                          *container(stage, "image"), "/app", *words(script))
    assert list(counts_by_pid(trace.phase("work")).values()) == [7, 7, 7]
    assert trace.phase("plugin_work")["count"] == 3
    assert_sampled(trace.report, "spin", 100)


def test_a_container_that_is_gone_before_the_report_is_named_from_its_own_files(stage):
    trace = harness.trace("sample", "--", *container(stage, "image"), "/app", "spin", "60")
    assert_sampled(trace.report, "spin", 60)
    assert samples_in(trace.report, "decoy_spin") == 0
