"""The least capabilities that each mode takes without root, as docs/hosts.md gives them."""

import json
import os
import shutil
import subprocess

import pytest

import harness
from stage import actor, assert_sampled, plugin, words
from unprivileged import FOR_SAMPLING, FOR_TIMING, NOBODY, STRANGER, as_user

MODES = {"time": (["time", "work"], FOR_TIMING), "sample": (["sample"], FOR_SAMPLING)}
FOR_STRANGERS = ["sys_ptrace", "dac_read_search"]
each_mode = pytest.mark.parametrize("mode", MODES)


def check_measured(mode, report):
    if mode == "time":
        assert report["phases"][0]["count"] == 7
    else:
        assert_sampled(report, "spin", 100)


def strangers_program(public):
    program = shutil.copy(actor(), public)
    os.chown(program, STRANGER, STRANGER)
    os.chmod(program, 0o700)
    return program


def run_as_nobody(public, capabilities, *arguments):
    return subprocess.run([*as_user(NOBODY, capabilities), public / "phasetrace", *arguments],
                          capture_output=True, text=True, timeout=harness.TIMEOUT)


def attach_as_nobody(stage, public, capabilities, *arguments, **options):
    stage.directory = public
    command = [*as_user(NOBODY, capabilities), public / "phasetrace"]
    return stage.collector(*arguments, command=command, **options)


@pytest.mark.vm
@each_mode
def test_a_command(public, mode):
    arguments, capabilities = MODES[mode]
    result = run_as_nobody(public, capabilities, *arguments, "--format", "json", "--",
                           shutil.copy(actor(), public), *words("fork [ work 7 spin 100 ]"))
    assert result.returncode == 0, result.stderr
    check_measured(mode, json.loads(result.stdout))


@pytest.mark.vm
@each_mode
def test_each_of_those_capabilities_is_needed_and_the_command_does_not_run(public, mode):
    arguments, capabilities = MODES[mode]
    lesser = [["bpf", "perfmon"]] if capabilities == ["sys_admin"] else [["bpf"], ["perfmon"]]
    for fewer in [[], *lesser]:
        result = run_as_nobody(public, fewer, *arguments, "--",
                               shutil.copy(actor(), public), "say", "ran")
        (line,) = result.stderr.splitlines()
        assert (result.returncode, result.stdout) == (1, "")
        assert "CAP_" in line or "phasetrace doctor" in line


@each_mode
def test_a_running_process_of_the_same_user(public, stage, mode):
    arguments, capabilities = MODES[mode]
    target = stage.actor("pause work 7 spin 100", shutil.copy(actor(), public), as_user(NOBODY))
    collector = attach_as_nobody(stage, public, capabilities, *arguments, "-p", target.pid)
    target.finish()
    check_measured(mode, collector.wait().report)


@pytest.mark.vm
@each_mode
def test_all_processes_with_another_users_private_program(public, stage, mode):
    arguments, capabilities = MODES[mode]
    inside = stage.namespace()
    program = strangers_program(public)
    target = stage.actor("pause work 7 spin 100", program, as_user(STRANGER), inside=inside)
    collector = attach_as_nobody(stage, public, capabilities + FOR_STRANGERS, *arguments, "-a",
                                 inside=inside)
    target.finish()
    check_measured(mode, collector.stop().report)


def test_a_process_that_we_may_not_read_is_refused_with_the_remedy(public, stage):
    target = stage.actor("pause", strangers_program(public), as_user(STRANGER))
    result = run_as_nobody(public, FOR_TIMING, "time", "work", "-d", "1ms", "-p", str(target.pid))
    assert result.returncode == 1
    assert "CAP_SYS_PTRACE" in result.stderr


def test_a_deleted_library_takes_one_capability_more(public, stage):
    library = shutil.copy(plugin(), public)
    target = stage.actor(f"load {library} pause call plugin_repeat 7",
                         shutil.copy(actor(), public), as_user(NOBODY))
    os.remove(library)
    collector = attach_as_nobody(stage, public, FOR_TIMING + ["checkpoint_restore"],
                                 "time", "plugin_work", "-p", target.pid)
    lesser = attach_as_nobody(stage, public, FOR_SAMPLING, "sample", "-p", target.pid)
    target.finish()
    assert collector.wait().phase("plugin_work")["count"] == 7
    notes = "".join(lesser.wait().report["quality"]["notes"])
    assert (library in notes) == (FOR_SAMPLING != ["sys_admin"])


def test_a_report_takes_none(public):
    harness.run("time", "work", "-w", public / "run.ptr", "--", actor(), "work", "7")
    (public / "run.ptr").chmod(0o644)
    result = run_as_nobody(public, [], "report", "--format", "json", public / "run.ptr")
    check_measured("time", json.loads(result.stdout))
