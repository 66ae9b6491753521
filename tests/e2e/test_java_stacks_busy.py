"""Samples of running JVMs. Each workload runs once, and has many assertions made on it."""

import json
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

import jdks
from harness import PHASETRACE, PROGRAMS, TIMEOUT, attached, run, started, trace, wait_until
from java_samples import (APPROXIMATE, COMPLETE, IN_JAVA, IN_NATIVE, IN_VM, KINDS, complete_share,
                          disassemble, frames, functions, impossible_calls, java_frames,
                          java_samples, payload_of, read_events)
from sampling import ENTRY_POINTS

HZ = 3000
# Far below what the benchmark measures on long runs, so that a short one cannot miss by chance.
LEAST_COMPLETE = 0.995
MOST_IMPOSSIBLE = 0.005


def record(directory, *command, subcommand="sample"):
    recording = directory / "run.ptr"
    result = trace(subcommand, *(["--sample"] if subcommand != "sample" else []), "-F", HZ,
                   "-w", recording, "--", *command)
    events = read_events(recording)
    printed = {word: [int(number) for number in numbers]
               for word, *numbers in map(str.split, result.stdout.splitlines()) if word.isalpha()}
    return SimpleNamespace(report=result.report, events=events, samples=events["sample"],
                           printed=printed, recording=recording)


def through(sampled, function):
    return [sample for sample in sampled.samples if function in functions(sample.stack)]


@pytest.fixture(scope="module")
def calls():
    return disassemble(jdks.DEBIAN, *Path(jdks.classes("Busy")).glob("Busy*.class"))


@pytest.fixture(scope="module")
def busy(jdk, tmp_path_factory):
    workloads = ["split", 1200, "megamorphic", 300, "mixed", 400, "storm", 500, "zip", 100]
    if jdk.version >= 21:
        workloads += ["virtual", 400]
    return record(tmp_path_factory.mktemp("busy"), *jdk.java("Busy", *workloads))


@pytest.fixture(scope="module")
def watched(jdk, tmp_path_factory):
    directory = tmp_path_factory.mktemp("watched")
    flags = ["-Xbatch", "-XX:+UseParallelGC", "-XX:ParallelGCThreads=2", "-Xmx64m"]
    return record(directory, *jdk.java("Busy", "laggard", 400, flags=flags), subcommand="jvm")


def assert_sound(sampled, calls):
    samples = java_samples(sampled.samples)
    exact = [sample for sample in samples if not sample.flags & APPROXIMATE]
    wrong = impossible_calls(exact, calls)
    assert len(samples) > 500
    assert complete_share(samples) >= LEAST_COMPLETE
    assert len(exact) >= 0.95 * len(samples)
    assert wrong.total() <= MOST_IMPOSSIBLE * len(samples), wrong
    assert {functions(sample.stack)[-1] for sample in samples
            if sample.end == COMPLETE} <= ENTRY_POINTS


def test_stacks_are_complete_and_each_caller_calls_its_callee(busy, calls):
    assert_sound(busy, calls)


def test_a_planted_split_is_recovered(busy):
    sampled = [sum(sample.period for sample in through(busy, "Busy." + part))
               for part in ["sixty", "thirty", "ten"]]
    truth = busy.printed["split"]
    assert [ns / sum(sampled) for ns in sampled] == pytest.approx(
        [ns / sum(truth) for ns in truth], abs=0.02)


def test_dispatch_stubs_lie_above_their_callers(busy):
    callers = Counter(frames(sample.stack)[1].function
                      for sample in through(busy, "Busy.megamorphic")
                      if functions(sample.stack)[0] == "vtable chunks")
    assert callers["Busy.callSite"] >= 0.9 * callers.total() > 10


def assert_plugins_are_named(samples):
    """The program calls each copy of its class through a method that tells its number's parity."""
    seen, unnamed, total = set(), 0, 0
    for sample in samples:
        names = functions(sample.stack)
        numbers = {int(number) for number in re.findall(r"Plugin(\d+)\.", " ".join(names))}
        # A walk that begins in native code may be finished late, when compiled code is reused.
        if ("Busy.even" in names or "Busy.odd" in names) and (
                KINDS[frames(sample.stack)[0].kind] not in ("native", "native inlined", "kernel")):
            assert [number % 2 for number in numbers] in ([], [int("Busy.odd" in names)])
            seen |= numbers
            total += names[0].startswith("Busy$Plugin")
            unnamed += names[0] == "[unloaded Java code]"
    assert len(seen) >= 6
    assert unnamed <= 0.1 * total


def test_names_stay_right_as_classes_are_unloaded(busy):
    assert_plugins_are_named(busy.samples)


def test_names_outlast_the_jvm_while_the_collector_is_stopped(tmp_path):
    recording = tmp_path / "run.ptr"
    command = jdks.DEBIAN.java("Busy", "await", 0, "split", 300, "await", 0, "storm", 500)
    with started(*command) as jvm, attached("sample", "-w", recording, "-o", os.devnull,
                                            "-p", jvm.pid) as collector:
        print(file=jvm.stdin, flush=True)
        wait_until(lambda: b"Busy.stir" in payload_of(recording))
        collector.send_signal(signal.SIGSTOP)
        jvm.communicate("\n", timeout=TIMEOUT)
        collector.send_signal(signal.SIGCONT)
        assert collector.wait(TIMEOUT) == 0
    assert_plugins_are_named(read_events(recording)["sample"])


@pytest.mark.parametrize("counters", ["-XX:+UsePerfData", "-XX:-UsePerfData"])
def test_a_late_walk_does_not_name_the_class_that_came_next(jdk, tmp_path, counters):
    """With the collector stopped, BPF never gets zlib's rules, so every walk from there is late."""
    recording = tmp_path / "run.ptr"
    command = jdk.java("Busy", "await", 0, "split", 300, "await", 0, "replace", 100, "await", 0,
                       flags=["-XX:+UseSerialGC", counters])
    with started(*command) as jvm, attached("sample", "-w", recording, "-o", os.devnull,
                                            "--buffer-size", "64M", "-p", jvm.pid) as collector:
        print(file=jvm.stdin, flush=True)
        wait_until(lambda: b"Busy.stir" in payload_of(recording))
        collector.send_signal(signal.SIGSTOP)
        print(file=jvm.stdin, flush=True)
        assert "replaced\n" in jvm.stdout
        collector.send_signal(signal.SIGCONT)
        collector.send_signal(signal.SIGINT)
        assert collector.wait(TIMEOUT) == 0
    stacks = [functions(sample.stack) for sample in read_events(recording)["sample"]]
    deflating = [names for names in stacks if any("Deflater_deflate" in name for name in names)]
    assert deflating and not any("Plugin0002.getAsInt" in " ".join(names) for names in deflating)
    assert any("Busy.main" in names for names in deflating)


def test_states_follow_the_code(busy):
    def commonest_state(samples):
        return Counter(sample.state for sample in samples).most_common(1)[0][0]

    assert commonest_state(through(busy, "Busy.stir")) == IN_JAVA
    assert commonest_state(through(busy, "JVM_FillInStackTrace")) == IN_VM
    assert commonest_state(through(busy, "java/util/zip/Deflater.deflate")) == IN_NATIVE


def test_threads_have_their_java_names(busy):
    assert {sample.thread.name for sample in through(busy, "Busy.split")} == {"main"}
    assert {sample.thread.name[3:-1] for sample in busy.samples if sample.compiling} == {
        "CompilerThread"}


def test_compiler_samples_name_the_method_being_compiled(watched):
    compilations = watched.events["compilation"]
    compiling = through(watched, "CompileBroker::invoke_compiler_on_method")
    named = [sample for sample in compiling if sample.compiling]
    assert len(named) >= 0.7 * len(compiling) > 5
    for sample in named:
        assert f"[compiling {sample.compiling.function}]" in functions(sample.stack)
        assert {each.method.function for each in compilations if each.thread is sample.thread
                and 0 <= sample.time_ns - each.time_ns <= each.duration_ns} <= {
            sample.compiling.function}


def test_collector_samples_name_their_cycle(watched):
    begins = {begin.cycle: begin for begin in watched.events["cycle_begin"]}
    ends = {end.cycle: end for end in watched.events["cycle_end"]}
    placed = [sample for sample in watched.samples if sample.cycle]
    assert len({sample.cycle for sample in placed}) >= 3
    assert any(sample.nest for sample in placed)
    for sample in placed:
        assert not java_frames(sample.stack)
        assert sample.gc_id == begins[sample.cycle].id
        assert begins[sample.cycle].time_ns <= sample.time_ns + 1_000_000
        assert sample.cycle not in ends or sample.time_ns <= ends[sample.cycle].time_ns + 1_000_000


def test_safepoint_latency_ends_when_the_thread_arrives(watched):
    latencies = [each for each in watched.events["safepoint_latency"]
                 if "Busy.unpolled" in functions(each.stack)]
    assert len(latencies) > 100
    for latency in latencies:
        assert any(each.time_ns - 1_000_000 <= latency.time_ns
                   and latency.time_ns + latency.latency_ns <= each.time_ns + each.reach_ns
                   for each in watched.events["safepoint"])
    summary = watched.report["java"]["safepoint_latency"]
    assert summary["count"] == len(watched.events["safepoint_latency"])
    assert "A safepoint was waiting for the thread" in run("report", watched.recording).stdout


@pytest.mark.since(21)
def test_virtual_threads_have_their_frozen_frames_and_their_carriers(jdk, busy):
    samples = [sample for sample in through(busy, "Busy.resumed")
               if functions(sample.stack)[0] == "Busy.stir"]
    whole = [sample for sample in samples if functions(sample.stack).count("Busy.nest") == 31
             and "java/lang/VirtualThread.runContinuation" in functions(sample.stack)]
    assert len(whole) >= 0.9 * len(samples) > 20
    assert {sample.virtual_thread for sample in whole} <= set(busy.printed["virtual"])
    assert len(busy.report["java"]["virtual_threads"]) >= 2


def test_javac_is_sampled_completely(jdk, tmp_path):
    sources = sorted(PROGRAMS.glob("*.java"))
    javac = record(tmp_path, jdk.tool("javac"), "-encoding", "UTF-8", "-d", tmp_path, *sources)
    assert complete_share(java_samples(javac.samples)) >= LEAST_COMPLETE
    assert complete_share(javac.samples) >= 0.99
    assert len(through(javac, "com/sun/tools/javac/Main.main")) > 500


def test_a_jvm_that_exits_at_once_has_its_names(tmp_path):
    brief = record(tmp_path, *jdks.DEBIAN.java("Busy"))
    assert len(through(brief, "call_stub")) > 10
    assert complete_share(brief.samples) >= 0.8
    assert not through(brief, "[unloaded Java code]")


def test_hot_methods_that_stay_interpreted_are_listed(tmp_path, calls):
    sampled = record(tmp_path, *jdks.DEBIAN.java("Busy", "megamorphic", 400, flags=["-Xint"]))
    assert_sound(sampled, calls)
    assert {KINDS[frame.kind] for sample in sampled.samples
            for frame in java_frames(sample.stack)} == {"interpreted", "java native"}
    hottest = sampled.report["java"]["methods"][0]
    assert hottest["self"]["interpreted"] == sum(hottest["self"].values()) > 100
    listed = run("report", sampled.recording).stdout.split("ran interpreted or in C1")[1]
    assert listed.splitlines()[2].split()[0] == hottest["function"]


def test_a_jvm_is_found_among_all_processes_and_in_a_pid_namespace(tmp_path):
    """The collector sees only a namespace of our own, and the JVM is in another inside that."""
    report = tmp_path / "report.json"
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    with attached("sample", "-a", "-o", report, command=[*unshare, PHASETRACE]) as outer:
        (collector,) = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().split()
        subprocess.run(["nsenter", "-t", collector, "--pid", *unshare,
                        *map(str, jdks.DEBIAN.java("Busy", "split", 1000))],
                       check=True, stdout=subprocess.DEVNULL, timeout=TIMEOUT)
        os.kill(int(collector), signal.SIGINT)
        assert outer.wait(TIMEOUT) == 0
    found = json.loads(report.read_text())
    assert found["java"]["methods"][0]["function"] == "Busy.stir"
    assert "main" in [thread["thread"] for process in found["processes"]
                      for thread in process["threads"]]


def test_time_reports_java_thread_names():
    timed = trace("time", "libjvm.so:JVM_GC", "--", *jdks.DEBIAN.java("Busy", "storm", 300))
    assert [worker["thread"] for worker in timed.phase("JVM_GC")["workers"]] == ["main"]


def tracer_of(pid, tid):
    status = Path(f"/proc/{pid}/task/{tid}/status").read_text()
    return int(re.search(r"TracerPid:\s+(\d+)", status)[1])


@pytest.mark.parametrize("victim", ["collector", "jvm"])
def test_the_hold_at_exit_traces_one_thread_and_does_no_harm(victim):
    command = jdks.DEBIAN.java("Busy", "split", 1, "await", 0, "split", 1)
    with started(PHASETRACE, "sample", "-o", os.devnull, "--", "sh", "-c", 'echo $$; exec "$@"',
                 "sh", *command) as collector:
        pid = int(collector.stdout.readline())
        assert collector.stdout.readline().startswith("split")
        wait_until(lambda: tracer_of(pid, pid))
        assert not tracer_of(pid, os.listdir(f"/proc/{pid}/task")[1])
        if victim == "jvm":
            os.kill(pid, signal.SIGTERM)
            assert collector.wait(TIMEOUT) == 128 + signal.SIGTERM
        else:
            collector.kill()
            print(file=collector.stdin, flush=True)
            assert collector.stdout.read().startswith("split")
