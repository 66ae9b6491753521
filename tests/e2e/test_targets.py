"""Which processes are traced, and following them through fork, exec, dlopen and exit."""

import os
import re
from pathlib import Path

import pytest

import harness
from cgroups import own_cgroups
from stage import actor, assert_sampled, counts_by_pid, plugin, samples_in, words

CONTAINER_ID = "0123456789ab" + "f" * 52
NEW_PROCESSES = {
    "fork": "fork [ {} ]",
    "vfork": "vfork 0 [ {} ]",
    "posix_spawn": "spawn [ {} ]",
    "exec": "exec [ {} ]",
    "exec-from-a-thread": "thread [ exec [ {} ] ]",
}
each_new_process = pytest.mark.parametrize("start", NEW_PROCESSES.values(), ids=NEW_PROCESSES)


def time_command(script, *phases, program=None):
    return harness.trace("time", *phases, "--", program or actor(), *words(script))


def totals(trace, name):
    return trace.phase(name)["count"], trace.phase(name)["unfinished"]


@each_new_process
def test_a_command_is_exact_from_the_first_call_of_a_new_process(start):
    trace = time_command("work 5 " + start.format("work 70"), "work")
    assert totals(trace, "work") == (75, 0)
    assert sorted(worker["count"] for worker in trace.phase("work")["workers"]) == [5, 70]
    assert trace.report["quality"]["notes"] == []


@pytest.mark.vm
def test_a_whole_family_of_a_command_is_timed_and_sampled():
    script = f"""
        work 1 fork [ work 2 spawn [ work 4 thread [ work 8 spin 100 ] ] ] vfork 16 [ work 32 ]
        load {plugin()} fork [ call plugin_repeat 10 call plugin_spin 100 ] exec [ work 64 ]
    """
    trace = time_command(script, "work", "plugin_work", "--sample")
    assert totals(trace, "work") == (127, 0), (trace.phase("work"), trace.report["quality"])
    assert totals(trace, "plugin_work") == (13, 0)
    assert_sampled(trace.report, "spin", 100)
    assert_sampled(trace.report, "plugin_spin", 100)


def test_a_vfork_childs_calls_in_shared_memory_count_once_as_its_own():
    trace = time_command("work 5 vfork 20 [ ] work 5", "work")
    assert sorted(counts_by_pid(trace.phase("work")).values()) == [10, 20]


@pytest.mark.parametrize("flags", [["-static"], ["-no-pie"]], ids=" ".join)
def test_a_shell_script_is_followed_to_its_programs(flags):
    line = f"{actor(*flags)} work 3 | cat; ({actor()} work 4)"
    assert totals(harness.trace("time", "work", "--", "sh", "-c", line), "work") == (7, 0)


def test_constructors_are_timed_in_linked_loaded_and_reloaded_libraries():
    linked = actor("-Wl,--no-as-needed", str(plugin()))
    assert totals(time_command("", "plugin_work", program=linked), "plugin_work") == (3, 0)
    script = f"repeat 4 [ load {plugin()} call plugin_repeat 10 unload ]"
    assert totals(time_command(script, "plugin_work"), "plugin_work") == (52, 0)


@each_new_process
def test_a_new_process_of_a_command_is_sampled(start):
    trace = harness.trace("sample", "--", actor(), *words(start.format("spin 60")))
    assert_sampled(trace.report, "spin", 60)


@each_new_process
def test_a_running_process_is_followed_and_the_gap_is_reported(stage, start):
    target = stage.actor("pause work 5 " + start.format("pause work 70 spin 60"))
    collector = stage.collector("time", "work", "--sample", "-p", target.pid)
    newcomer = target.advance()
    collector.settle()
    target.finish()
    trace = collector.wait()
    assert totals(trace, "work") == (75, 0)
    assert counts_by_pid(trace.phase("work"))[newcomer] >= 70
    assert_sampled(trace.report, "spin", 60)
    assert re.search(r"unprobed for [\d.]+ ms", "".join(trace.report["quality"]["notes"]))


def test_a_library_that_a_running_process_loads_later_is_probed(stage):
    target = stage.actor(f"pause load {plugin()} pause call plugin_repeat 50 call plugin_spin 60")
    collector = stage.collector("time", "plugin_work", "--sample", "-p", target.pid)
    target.advance()
    collector.settle()
    target.finish()
    trace = collector.wait()
    # The constructor's three calls race with the probes.
    assert 50 <= trace.phase("plugin_work")["count"] <= 53
    assert_sampled(trace.report, "plugin_spin", 60)
    assert "unprobed" in "".join(trace.report["quality"]["notes"])


def test_several_pids_and_no_bystander(stage):
    first, second, bystander = (stage.actor(f"pause work {n} spin 40") for n in (10, 20, 40))
    collector = stage.collector("time", "work", "--sample", "-p", f"{first.pid},{second.pid}")
    for target in (bystander, first, second):
        target.finish()
    trace = collector.wait()
    assert counts_by_pid(trace.phase("work")) == {first.pid: 10, second.pid: 20}
    assert {process["pid"] for process in trace.report["processes"]} == {first.pid, second.pid}


def test_a_call_that_began_before_the_attach_is_left_out(stage):
    target = stage.actor("enclose [ enclose [ pause enclose [ ] ] ] enclose [ ]")
    collector = stage.collector("time", "enclose", "-p", target.pid)
    target.finish()
    trace = collector.wait()
    assert totals(trace, "enclose") == (2, 0)
    assert trace.phase("enclose")["max_ns"] <= trace.report["captures"][0]["duration_ns"]


def test_a_call_that_outlasts_the_capture_is_unfinished_and_returns_safely(stage):
    target = stage.actor("pause enclose [ pause ] work 1")
    collector = stage.collector("time", "enclose", "-p", target.pid)
    target.advance()
    assert totals(collector.stop(), "enclose") == (0, 1)
    target.finish()


@pytest.mark.parametrize("script, expected", [
    ("enclose [ split ] enclose [ ]", (3, 0)),
    ("enclose [ fork [ enclose [ ] ] ]", (2, 0)),
    ("enclose [ exec [ enclose [ ] ] ]", (1, 1)),
    ("enclose [ vfork 0 [ enclose [ ] ] ]", (2, 0)),
    ("enclose [ enclose [ exit 0 ] ]", (0, 2)),
])
def test_fork_exec_or_exit_inside_a_span(script, expected):
    trace = time_command(script, "enclose")
    assert totals(trace, "enclose") == expected
    assert trace.phase("enclose")["sum_ns"] <= 2 * trace.report["captures"][0]["duration_ns"]


def test_threads_that_start_after_the_attach(stage):
    target = stage.actor("pause repeat 20 [ thread [ name late work 3 ] ] thread [ spin 60 ]")
    collector = stage.collector("time", "work", "--sample", "-p", target.pid)
    target.finish()
    trace = collector.wait()
    workers = trace.phase("work")["workers"]
    assert [(worker["thread"], worker["count"]) for worker in workers] == [("late", 3)] * 20
    assert_sampled(trace.report, "spin", 60)


@pytest.mark.vm
def test_a_main_thread_that_exited_before_the_attach_and_then_its_successor(stage):
    target = stage.actor("hand-over [ pause work 10 hand-over [ pause work 20 spin 100 ] ]")
    collector = stage.collector("time", "work", "--sample", "-p", target.pid)
    target.advance()
    collector.settle()
    target.finish()
    trace = collector.wait()
    assert totals(trace, "work") == (30, 0)
    assert_sampled(trace.report, "spin", 100)


def test_a_main_thread_that_exits_during_the_capture(stage):
    target = stage.actor("pause work 10 hand-over [ pause work 20 spin 60 ]")
    collector = stage.collector("time", "work", "--sample", "-p", target.pid)
    target.advance()
    collector.settle()
    target.finish()
    trace = collector.wait()
    assert totals(trace, "work") == (30, 0)
    assert_sampled(trace.report, "spin", 60)


@pytest.mark.vm
def test_a_command_stays_exact_as_its_threads_hand_over():
    script = f"work 1 hand-over [ work 20 hand-over [ work 300 load {plugin()} ] ]"
    trace = time_command(script, "work", "plugin_work")
    assert totals(trace, "work") == (321, 0)
    assert totals(trace, "plugin_work") == (3, 0)


def test_a_reused_pid_is_another_process(stage):
    inside = stage.namespace()
    program = stage.copy(actor(), "private")
    collector = stage.collector("time", "private:enclose", "--sample", "-a", inside=inside)
    pids = set()
    for script in ("pause spin 40 enclose [ exit 0 ]", "pause spin 40 enclose [ ]"):
        # The counter belongs to this namespace alone.
        inside.run("sh", "-c", "echo 4999 > /proc/sys/kernel/ns_last_pid")
        target = stage.actor(script, program, inside=inside)
        pids.add(target.own_pid)
        collector.settle()
        target.finish()
    trace = collector.stop()
    assert pids == {5000}
    workers = trace.phase("enclose")["workers"]
    assert sorted((row["count"], row["unfinished"]) for row in workers) == [(0, 1), (1, 0)]
    assert [row["pid"] for row in trace.report["processes"] if row["name"] == "private"] == [
        5000, 5000]


@pytest.mark.vm
def test_all_processes_are_those_of_our_namespace_old_and_new(stage):
    inside = stage.namespace()
    program = stage.copy(actor(), "private")
    outsider = stage.actor("pause work 1 spin 100", program)
    old = stage.actor("pause work 10 spin 100", program, inside=inside)
    collector = stage.collector("time", "private:work", "--sample", "-a", inside=inside)
    new = stage.actor("pause work 200 spin 100", program, inside=inside)
    collector.settle()
    for target in (outsider, old, new):
        target.finish()
    trace = collector.stop()
    assert counts_by_pid(trace.phase("work")) == {old.own_pid: 10, new.own_pid: 200}
    sampled = {row["pid"] for row in trace.report["processes"] if row["name"] == "private"}
    assert sampled == {old.own_pid, new.own_pid}
    assert_sampled(trace.report, "spin", 200)


def test_a_name_pattern_selects_old_and_new_processes(stage):
    inside = stage.namespace()

    def start(name, calls):
        return stage.actor(f"pause work {calls} spin 40", stage.copy(actor(), name), inside=inside)

    old = [start("server-a", 1), start("client", 2)]
    collector = stage.collector("time", "work", "--sample", "--name", "server-*", inside=inside)
    new = [start("server-with-a-very-long-name", 4), start("not-server-b", 8)]
    collector.settle()
    for target in old + new:
        target.finish()
    trace = collector.stop()
    expected = {old[0].own_pid: 1, new[0].own_pid: 4}
    assert counts_by_pid(trace.phase("work")) == expected
    assert {row["pid"] for row in trace.report["processes"]} == set(expected)


def test_a_name_that_no_process_has_is_noted(stage):
    collector = stage.collector("sample", "--name", "misspelt", inside=stage.namespace())
    assert "No process matched" in " ".join(collector.stop().report["quality"]["notes"])


def test_a_process_that_takes_a_matching_name_is_selected_from_then_on(stage):
    inside = stage.namespace()
    script = "pause work 1 name worker-3 pause work 20"
    target = stage.actor(script, stage.copy(actor(), "private"), inside=inside)
    collector = stage.collector("time", "work", "--name", "worker-*", inside=inside)
    target.advance()
    collector.settle()
    target.finish()
    assert counts_by_pid(collector.stop().phase("work")) == {target.own_pid: 20}


@pytest.fixture(params=sorted(own_cgroups()))
def cgroup(request):
    """A new cgroup. It has to come before `stage`, so that it is empty when it is removed."""
    directory = own_cgroups()[request.param] / f"phasetrace-test-{os.getpid()}"
    directory.mkdir()
    yield directory
    for path, _, _ in os.walk(directory, topdown=False):
        os.rmdir(path)


@pytest.mark.vm
def test_a_cgroup_selects_its_members_those_below_it_and_those_that_move_in(cgroup, stage):
    inside = stage.namespace()
    program = stage.copy(actor(), "private")
    chosen, below, sibling = cgroup / "app", cgroup / "app" / "worker", cgroup / "apple"
    for directory in (chosen, below, sibling):
        directory.mkdir()

    def start(directory, script):
        return stage.actor(f"enrol {directory}/cgroup.procs {script}", program, inside=inside)

    member = start(chosen, "pause work 1 spin 100")
    other = start(sibling, "pause work 2 spin 100")
    mover = start(sibling, f"pause work 4 enrol {below}/cgroup.procs pause work 8 spin 100")
    collector = stage.collector("time", "private:work", "--sample", "--cgroup", chosen,
                                inside=inside)
    mover.advance()
    collector.settle()
    for target in (member, other, mover):
        target.finish()
    trace = collector.stop()
    assert counts_by_pid(trace.phase("work")) == {member.own_pid: 1, mover.own_pid: 8}
    assert {row["pid"] for row in trace.report["processes"]} == {member.own_pid, mover.own_pid}


def test_a_process_that_leaves_the_cgroup_is_traced_no_more(cgroup, stage):
    inside = stage.namespace()
    (cgroup / "app").mkdir()
    script = f"""enrol {cgroup}/app/cgroup.procs pause work 5
                 enrol {cgroup}/cgroup.procs pause work 9"""
    target = stage.actor(script, stage.copy(actor(), "private"), inside=inside)
    collector = stage.collector("time", "private:work", "--cgroup", cgroup / "app", inside=inside)
    target.advance()
    collector.settle()
    target.finish()
    assert counts_by_pid(collector.stop().phase("work")) == {target.own_pid: 5}


def test_short_lived_members_of_a_cgroup_are_sampled(cgroup, stage):
    inside = stage.namespace()
    script = f"enrol {cgroup}/cgroup.procs pause repeat 30 [ spawn [ spin 5 ] ]"
    target = stage.actor(script, stage.copy(actor(), "private"), inside=inside)
    collector = stage.collector("sample", "--cgroup", cgroup, inside=inside)
    target.finish()
    assert_sampled(collector.stop().report, "spin", 150)


def test_reports_group_by_container_and_cgroup(cgroup, stage):
    container, service = cgroup / f"docker-{CONTAINER_ID}.scope", cgroup / "web.service"
    targets = []
    for directory in (container, service):
        directory.mkdir()
        targets.append(stage.actor(f"enrol {directory}/cgroup.procs pause spin 40"))
    recording = stage.directory / "run.ptr"
    pids = ",".join(str(target.pid) for target in targets)
    collector = stage.collector("sample", "-w", recording, "-p", pids)
    for target in targets:
        target.finish()
    groups = {row["pid"]: (row["container"], Path(row["cgroup"]).name)
              for row in collector.wait().report["processes"]}
    assert groups == {targets[0].pid: (CONTAINER_ID[:12], container.name),
                      targets[1].pid: (None, service.name)}
    text = harness.run("report", recording).stdout
    assert CONTAINER_ID[:12] in text and service.name in text


def test_files_that_no_process_maps_any_more_are_closed(stage):
    libraries = [stage.copy(plugin(), f"lib/{i}.so") for i in range(300)]
    script = " ".join(f"fork [ load {library} call plugin_spin 1 ]" for library in libraries)
    target = stage.actor(f"pause {script} pause load {libraries[0]} call plugin_spin 60")
    collector = stage.collector("sample", "-p", target.pid)
    target.advance()
    collector.settle()
    harness.wait_until(
        lambda: len({path for path in collector.open_files() if path.endswith(".so")}) <= 256)
    target.finish()
    assert samples_in(collector.wait().report, "plugin_spin") >= 360 / 5
