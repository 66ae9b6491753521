"""--explain on a real JVM."""

import contextlib
import json
import os
from pathlib import Path

import pytest

from harness import attached, started
from jdks import DEBIAN

# A heap that may grow does so inside a pause, which can then take seconds.
G1 = ["-XX:+UseG1GC", "-XX:ParallelGCThreads=2", "-XX:-UseDynamicNumberOfGCThreads", "-Xms256m",
      "-Xmx256m", "-Xmn96m", "-XX:SurvivorRatio=2", "-XX:+AlwaysPreTouch"]


def explain(tmp_path, mode, flags, disturb=lambda jvm: contextlib.nullcontext()):
    report = tmp_path / "report.json"
    with started(*DEBIAN.java("Stalls", mode, flags=flags)) as jvm:
        assert jvm.stdout.readline() == "ready\n"
        with attached("jvm", "--explain", "-o", report, "-p", jvm.pid) as collector:
            with disturb(jvm) as disturbance:
                jvm.communicate("go\n")
            assert (jvm.returncode, collector.wait()) == (0, 0)
    return json.loads(report.read_text()), disturbance


@contextlib.contextmanager
def rival_beside_one_worker(jvm):
    threads = {(task / "comm").read_text().strip(): int(task.name)
               for task in Path(f"/proc/{jvm.pid}/task").iterdir()}
    for name, tid in threads.items():
        os.sched_setaffinity(tid, {1 if name == "GC Thread#1" else 0})
    with started("nice", "-n", "-5", "taskset", "-c", 1, "md5sum", "/dev/zero",
                 start_new_session=True) as rival:
        # Where sessions share a CPU evenly, it must outweigh other people's as well.
        with contextlib.suppress(FileNotFoundError):
            Path(f"/proc/{rival.pid}/autogroup").write_text("-7")
        yield threads["GC Thread#1"], rival.pid


@pytest.mark.unsanitized("needs both CPUs to itself")
def test_a_pause_that_a_competing_process_disturbs(tmp_path):
    report, (tid, rival) = explain(tmp_path, "tree", G1, rival_beside_one_worker)
    finding = next(finding for finding in report["findings"] if finding["cycle"])
    assert (finding["cause"], finding["tid"], finding["cpu"]) == ("runqueue", tid, 1)
    assert finding["culprit"] == {"name": "md5sum", "pid": rival, "tid": None}


@pytest.mark.unsanitized("needs both CPUs to itself")
def test_a_pause_that_one_long_list_unbalances(tmp_path):
    report, _ = explain(tmp_path, "list", G1)
    finding = next(finding for finding in report["findings"] if finding["cause"] != "runqueue")
    assert (finding["cause"], finding["phase"]) == ("more-work", "Object Copy")
    assert any("G1ParScanThreadState" in function for function in finding["functions"])
    names = [row["name"] for row in report["cycles"][-1]["rows"]]
    assert "Running" in names and "Waiting for a CPU" in names


def test_a_safepoint_that_a_counted_loop_delays(tmp_path):
    flags = ["-XX:+UseSerialGC", "-Xmn16m", "-XX:-TieredCompilation", "-Xbatch",
             "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Stalls::checksum"]
    report, _ = explain(tmp_path, "loop", flags)
    finding = next(finding for finding in report["findings"] if finding["cause"] != "runqueue")
    assert (finding["phase"], finding["thread"]) == ("safepoint", "cruncher")
    assert (finding["cause"], finding["functions"][0]) == ("more-work", "Stalls.checksum")
