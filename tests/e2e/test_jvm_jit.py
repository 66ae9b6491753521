"""Compilations and safepoints, against the flight recording and the log of the same JVM."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

import jvm_logs
from harness import run, trace

EVENTS = ["Compilation", "CompilationFailure", "CompilerInlining", "Deoptimization"]
# Compiling is synchronous, so that the traps and the slow loop come about on any machine.
FLAGS = ["-XX:+UseSerialGC", "-Xmx64m", "-XX:MaxNodeLimit=1000", "-XX:NodeLimitFudgeFactor=100",
         "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Compiled::counted",
         "-XX:CompileCommand=dontinline,Compiled::surprised", "-Xbatch"]


@dataclass
class Recorded:
    report: dict
    jfr: dict
    printed: str
    log: Path
    recording: Path


@pytest.fixture(scope="module")
def jit(jdk, tmp_path_factory):
    directory = tmp_path_factory.mktemp("jit")
    log, recording = directory / "jvm.log", directory / "run.ptr"
    flags = [*FLAGS, jvm_logs.jfr_flag(directory, EVENTS)]
    if jdk.version == 8:
        flags += ["-XX:+PrintCompilation", "-XX:+PrintSafepointStatistics",
                  "-XX:PrintSafepointStatisticsCount=1"]
    else:
        flags.append(jvm_logs.log_flag(log, "safepoint=info,jit+compilation=debug"))
    result = trace("jvm", "--compiler-phases", "--inlining", "-w", recording, "--",
                   *jdk.java("Compiled", flags=flags))
    assert "done\n" in result.stdout and result.report["quality"]["events_lost"] == 0
    printed = result.stdout if jdk.version == 8 else "\n".join(
        text for tags, _, text in jvm_logs.lines(log) if tags == "jit,compilation")
    return Recorded(result.report, jvm_logs.jfr_events(jdk, directory), printed, log, recording)


def plain(name):
    """JFR spells the names of generated classes, and some characters, in ways of its own."""
    if generated := re.fullmatch(r"(.*(?:\$\$Lambda|LambdaForm\$[A-Z]+)).*(\.[^.]*)", name):
        name = generated[1].replace(".", "/") + generated[2]
    return re.sub(r"[^ -~]+", "?", name)


def jfr_method(method):
    holder = method["type"]["name"] if isinstance(method["type"], dict) else method["type"]
    return plain(f"{holder}.{method['name']}"), method["descriptor"]


def test_every_compilation_matches_jfr(jdk, jit):
    ours = {compilation["id"]: compilation for compilation in jit.report["compilations"]}
    assert len(ours) == len(jit.report["compilations"]) and len(jit.jfr["Compilation"]) >= 20
    ratios = []
    for theirs in jit.jfr["Compilation"]:
        our = ours[theirs["compileId"]]
        assert (plain(our["method"]), our["descriptor"]) == jfr_method(theirs["method"])
        assert our["tier"] == theirs["compileLevel"]
        assert our["compiler"] == theirs.get("compiler", our["compiler"])
        assert our["osr"] == theirs["isOsr"]
        assert our["succeeded"] == theirs["succeded"]
        assert (our["code_bytes"] or 0) == theirs["codeSize"]
        assert our["inlined_bytes"] == theirs["inlinedBytes"]
        ratios.append(our["duration_ns"] / 1e9 / float(theirs["duration"].strip("PTS")))
    # JFR's timer and the one that we read start a few statements apart.
    assert 0.8 < statistics.median(ratios) < 1.25
    assert any(compilation["osr"] for compilation in ours.values())
    assert "Compiled.\U0001d465" in {compilation["method"] for compilation in ours.values()}


def test_no_compilation_is_missed_from_the_start(jit):
    pattern = r"^ *(?:\d+ +)?(\d+) [ %s!b]{5,7} +([1-4]) +\S+::.* bytes\) *$"
    printed = {(int(id), int(tier)) for id, tier in re.findall(pattern, jit.printed, re.M)}
    ours = {(compilation["id"], compilation["tier"]) for compilation in jit.report["compilations"]}
    assert len(printed) >= 100
    # A compiler may be at work when the JVM exits, and may not have printed that yet.
    (jvm,) = jit.report["jvms"]
    assert ours <= printed and len(printed - ours) <= jvm["unfinished_compilations"]


def test_failures_have_their_reason(jit):
    def pairs(events, id_key, reason_key):
        return {(event[id_key], event[reason_key]) for event in events}

    ours = pairs(jit.report["compilation_failures"], "compilation", "reason")
    (reason_key,) = {"failureMessage", "failure"} & jit.jfr["CompilationFailure"][0].keys()
    theirs = pairs(jit.jfr["CompilationFailure"], "compileId", reason_key)
    assert theirs and theirs <= ours
    failed = [each for each in jit.report["compilations"] if not each["succeeded"]]
    assert failed and {compilation["id"] for compilation in failed} <= {id for id, _ in ours}
    assert all(compilation["code_bytes"] is None for compilation in failed)


def test_deoptimisations_have_method_bci_and_reason(jdk, jit):
    ours = Counter((plain(trap["method"]), trap["descriptor"], trap["bci"], trap["reason"],
                    trap["action"]) for trap in jit.report["deoptimisations"])
    planted = {key[3] for key in ours if key[:2] == ("Compiled.surprised", "(LCompiled$Shape;I)I")}
    assert {"class_check", "unstable_if"} <= planted
    if jdk.version >= 17:
        theirs = Counter((*jfr_method(trap["method"]), trap["bci"], trap["reason"], trap["action"])
                         for trap in jit.jfr["Deoptimization"])
        assert theirs and not theirs - ours
        assert {key: ours[key] for key in ours if key[0].startswith("Compiled.")} == {
            key: theirs[key] for key in theirs if key[0].startswith("Compiled.")}
    repeated = run("report", "--detail", "info", jit.recording).stdout.split("Again and again")[1]
    count = sum(count for key, count in ours.items() if key[0] == "Compiled.surprised")
    assert re.search(rf"^ *Compiled.surprised +{count} +\w+ at bci \d+$", repeated, re.M)


@pytest.mark.since(11)
def test_inlining_matches_jfr(jit):
    ours = Counter(
        (each["compilation"], (plain(each["caller"]), each["caller_descriptor"]), each["bci"],
         (plain(each["callee"]), each["callee_descriptor"]), each["succeeded"], each["message"])
        for each in jit.report["inlining"])
    theirs = Counter(
        (each["compileId"], jfr_method(each["caller"]), each["bci"], jfr_method(each["callee"]),
         each["succeeded"], each["message"]) for each in jit.jfr["CompilerInlining"])
    missed = theirs - ours
    print(f"{theirs.total() - missed.total()} of {theirs.total()} inlining events match")
    assert theirs.total() >= 500 and missed.total() <= 0.03 * theirs.total(), list(missed)[:10]
    assert {each["succeeded"] for each in jit.report["inlining"]} == {True, False}


def test_compiler_phases_nest_inside_their_compilation(jdk, jit):
    compilations = {compilation["id"]: compilation for compilation in jit.report["compilations"]}
    by_compilation, names = defaultdict(list), defaultdict(set)
    for phase in jit.report["compiler_phases"]:
        by_compilation[phase["compilation"]].append(phase)
        names[phase["compiler"]].add(phase["name"].lower())
    assert {"buildir", "linearscan", "codeemit"} <= names["c1"]
    assert jdk.version == 8 or {"parse", "optimizer", "matcher", "regalloc"} <= names["c2"]

    for id in by_compilation.keys() & compilations.keys():
        phases, whole = by_compilation[id], compilations[id]
        assert {(each["tid"], each["compiler"]) for each in phases} == {
            (whole["tid"], whole["compiler"])}
        outermost_ns = sum(each["duration_ns"] for each in phases if each["level"] == 0)
        assert outermost_ns <= whole["duration_ns"]
        for inner in phases:
            enclosing = [outer for outer in phases if outer["start_ns"] < inner["start_ns"]
                         < outer["start_ns"] + outer["duration_ns"]]
            assert inner["level"] == len(enclosing)
    assert all(id in by_compilation for id, each in compilations.items() if each["tier"] < 4)


def test_safepoints_match_the_log(jdk, jit):
    ours = jit.report["safepoints"]
    if jdk.version == 8:
        names = re.findall(r"\d+\.\d+: (\w[\w ]*?) +\[ +\d+", jit.printed)
        assert len(ours) >= 3 and [each["operation"] for each in ours] == names[:len(ours)]
        assert len(names) - len(ours) <= 1
        return
    text = jit.log.read_text()
    if jdk.version == 11:
        names = re.findall(r"Entering safepoint region: (\w+)", text)
        times = re.findall(r"stopped: ([\d.]+) seconds, Stopping threads took: ([\d.]+)", text)
        assert len(ours) >= 3 and [each["operation"] for each in ours] == names[:len(times)]
        errors = sorted(max(abs(our["reach_ns"] - float(reach) * 1e9),
                            abs(our["reach_ns"] + our["inside_ns"] - float(total) * 1e9))
                        for our, (total, reach) in zip(ours, times))
        assert errors[len(errors) // 2] < 200_000
        return
    theirs = re.findall(r'Safepoint "(\w+)".*Reaching safepoint: (\d+) ns.*Total: (\d+) ns', text)
    assert len(theirs) >= 3
    assert [(our["operation"], str(our["reach_ns"]), str(our["reach_ns"] + our["inside_ns"]))
            for our in ours] == theirs


def test_a_slow_safepoint_names_the_last_thread(jit):
    dumps = [each for each in jit.report["safepoints"] if each["operation"] == "ThreadDump"]
    slowest = max(dumps, key=lambda safepoint: safepoint["reach_ns"])
    assert slowest["reach_ns"] > 5_000_000 and slowest["last_thread"] == "laggard"
