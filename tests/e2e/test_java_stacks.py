"""Threads that are parked at known places, against what the JVM itself says of them."""

import re
import signal
import subprocess
from types import SimpleNamespace

import pytest

from harness import TIMEOUT, attached, output_of, program, report_of, run, started, wait_until
from java_samples import COMPLETE, KINDS, frames, functions, java_frames, payload_of, read_events
from sampling import ENTRY_POINTS
from synthetic import validate

LONG_NAME = "counted, with a long name: \u00e9\u4e16\U0001f600"
THREADS = ["optimised", "lukewarm", "deoptimised", "deep", "through JNI", "through the VM",
           LONG_NAME]
FLAGS = ["-Xbatch", "-XX:+UseSerialGC", "-XX:MaxJavaStackTraceDepth=2000",
         *(f"-XX:CompileCommand={command}"
           for command in ["quiet", "exclude,Parked::rest", "exclude,Parked::invalidate"])]


def thread_dump(jdk, pid):
    """Each thread's frames as (method, line), by the ASCII beginning of its name."""
    dump = output_of(jdk.tool("jcmd"), "-J-Xint", pid, "Thread.print", errors="replace")
    return {
        re.match(r'"([ !#-~]*)', part)[1]: [
            (plain_name(method), int(line or 0))
            for method, line in re.findall(r"\tat (.*)\(.*?(?::(\d+))?\)", part)]
        for part in dump.split("\n\n") if part.startswith('"')
    }


def plain_name(function):
    """The JVM spells the names of its generated classes in several ways."""
    return re.sub(r"\$\$Lambda.*\.", "$$Lambda.", function).replace("/", ".")


def proceed(jvm, expected):
    print(file=jvm.stdin, flush=True)
    assert jvm.stdout.readline() == expected + "\n"


@pytest.fixture(scope="module")
def parked(jdk, tmp_path_factory):
    """The stacks are taken in the kernel, as each thread leaves the CPU."""
    recording = tmp_path_factory.mktemp("parked") / "run.ptr"
    library = program("parked_jni.c", "-shared", "-fPIC")
    with started(*jdk.java("Parked", library, flags=FLAGS)) as jvm:
        assert jvm.stdout.readline() == "ready\n"
        with attached("sample", "--off-cpu", "-w", recording, "-p", jvm.pid,
                      stdout=subprocess.DEVNULL) as collector:
            proceed(jvm, "parked")
            dump = thread_dump(jdk, jvm.pid)
            wait_until(lambda: LONG_NAME.encode() in payload_of(recording))
            proceed(jvm, "done")
            collector.send_signal(signal.SIGINT)
            assert collector.wait(TIMEOUT) == 0
    waits = {wait.thread.name: wait for wait in read_events(recording)["wait"]
             if "Parked.rest" in functions(wait.stack)}
    report = report_of(recording)
    return SimpleNamespace(dump=dump, waits=waits, report=report, recording=recording)


def kinds(parked, thread):
    return {frame.function: KINDS[frame.kind] for frame in frames(parked.waits[thread].stack)}


def method(parked, function):
    (found,) = [each for each in parked.report["java"]["methods"] if each["function"] == function]
    return found


@pytest.mark.parametrize("thread", THREADS, ids=lambda name: name.split(",")[0])
def test_frames_and_lines_equal_the_thread_dump(parked, thread):
    wait = parked.waits[thread]
    ours = [(plain_name(frame.function), frame.line) for frame in java_frames(wait.stack)]
    assert ours == parked.dump[re.match("[ -~]*", thread)[0]]
    assert wait.end == COMPLETE
    assert functions(wait.stack)[-1] in ENTRY_POINTS
    assert "kernel" in kinds(parked, thread).values()


def test_a_deep_stack_is_whole(parked):
    assert functions(parked.waits["deep"].stack).count("Parked.descend") == 1101


def test_each_frame_has_its_kind(parked):
    assert kinds(parked, LONG_NAME)["Parked.counted"] == "interpreted"
    assert kinds(parked, "lukewarm")["Parked.lukewarm"] == "c1"
    assert kinds(parked, "through JNI")["Parked.callBack"] == "java native"
    assert kinds(parked, "deoptimised")["Parked.deoptimised"] == "deoptimised"
    optimised = kinds(parked, "optimised")
    assert [optimised["Parked." + name] for name in ["optimised", "outer", "inner"]] == [
        "c2", "inlined", "inlined"]


def test_native_frames_lie_between_the_java_ones(parked):
    remaining = iter(functions(parked.waits["through JNI"].stack))
    expected = ["Parked.rest", "call_stub", "jni_CallStaticIntMethod", "Java_Parked_callBack",
                "Parked.callBack", "call_stub", "start_thread"]
    assert all(function in remaining for function in expected)


def test_counters_equal_what_the_program_did(parked):
    counted = method(parked, "Parked.counted")
    assert (counted["invocations"], counted["backedges"]) == (42, 420)
    assert (counted["descriptor"], counted["lower_bound"], counted["tier"]) == ("(I)I", False, 0)
    assert counted["cost_bytes"] == counted["bytecode_bytes"] == 25
    lukewarm = method(parked, "Parked.lukewarm")
    assert (lukewarm["invocations"], lukewarm["lower_bound"], lukewarm["tier"]) == (1001, False, 3)
    assert lukewarm["cost_bytes"] > lukewarm["bytecode_bytes"] == 6
    assert method(parked, "Parked.optimised")["lower_bound"]


def test_frame_view_numbers_frames_and_counts_the_interpreted_ones(parked):
    validate(parked.report, "report")
    assert parked.report["java"]["stacks"]
    for stack in parked.report["java"]["stacks"]:
        seen = [frame["kind"] for frame in stack["frames"]]
        assert [(frame["number"], frame["distance"]) for frame in stack["frames"]] == [
            (i, seen[:i + 1].count("interpreted") - 1) for i in range(len(seen))]


def test_a_filtered_report_keeps_the_counters(parked):
    text = run("report", "--thread", "counted*", parked.recording).stdout
    assert re.search(r"Parked\.counted +interpreted +\d+ +42 +420 +25 B +Parked\.java:\d+", text)
