"""`jvm` on the JVMs that production has: running, several, large, contained, and stripped."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import jvm_logs
from harness import PHASETRACE, TIMEOUT, attached, run, started, trace, wait_until
from jdks import DEBIAN, Jdk, private_jdk

G1 = ["-XX:+UseG1GC", "-Xms40m", "-Xmx40m", "-Xmn8m"]
TWO_WORKERS = ["-XX:ParallelGCThreads=2", "-XX:-UseDynamicNumberOfGCThreads"]
# So that Debian's own is not found, where it is installed.
UNLINK_DEBUG_FILES = ["--remove-section=.gnu_debuglink", "--remove-section=.note.gnu.build-id"]


def logging(log):
    return jvm_logs.log_flag(log, "gc=info,gc+phases*=trace,safepoint=info,jit+compilation=debug")


def collect(server):
    server.stdin.write("\n")
    server.stdin.flush()
    assert server.stdout.readline() == "collected\n"


@contextlib.contextmanager
def serving(command):
    """Runs Churn in the background, and checks that it ends well."""
    with started(*command) as server:
        assert server.stdout.readline() == "ready\n"
        yield server
        assert server.communicate(timeout=TIMEOUT) == ("done\n", "")
        assert server.returncode == 0


def watch(pids, servers, collections, *options):
    """Attaches while each server collects some times, and returns the report."""
    with attached("jvm", "--format", "json", *options, "-p", ",".join(map(str, pids))) as collector:
        for server in servers * collections:
            collect(server)
        collector.send_signal(signal.SIGINT)
        report = json.loads(collector.communicate(timeout=TIMEOUT)[0])
    assert collector.returncode == 0 and report["quality"]["events_lost"] == 0
    return report


def launch(jdk, megabytes, flags, *options):
    return trace("jvm", *options, "--", *jdk.java("Churn", megabytes, flags=flags)).report


def tabled(report, pid=None):
    return [cycle for cycle in report["cycles"] if pid in (None, cycle["pid"])
            and any(row["name"] == "Object Copy" for row in cycle["rows"])]


def assert_tables_equal(cycles, log, least):
    tables = jvm_logs.g1_tables(log)
    assert len(cycles) >= least
    for cycle in cycles:
        jvm_logs.assert_g1_table_equal(cycle, tables[cycle["id"]])


def test_several_running_jvms_are_kept_apart(jdk, tmp_path):
    logs = [tmp_path / "debian.log", tmp_path / "other.log"]
    other_flags = [*G1, "-XX:ParallelGCThreads=3", *([logging(logs[1])] if jdk.version > 8 else [])]
    with (serving(DEBIAN.java("Churn", "serve", flags=[*G1, logging(logs[0])])) as first,
          serving(jdk.java("Churn", "serve", flags=other_flags)) as second):
        report = watch([first.pid, second.pid], [first, second], 6)
    assert {jvm["pid"]: jvm["version"] for jvm in report["jvms"]} == {
        first.pid: 17, second.pid: jdk.version}
    assert all(jvm["pauses"]["count"] >= 4 for jvm in report["jvms"])
    assert {each["pid"] for each in report["safepoints"]} == {first.pid, second.pid}
    assert_tables_equal(tabled(report, first.pid), logs[0], 3)
    if jdk.version > 8:
        assert_tables_equal(tabled(report, second.pid), logs[1], 3)


@pytest.mark.unsanitized("checks the JVM")
def test_a_hundred_attachments_leave_a_busy_jvm_healthy():
    def attach_and_detach(round_):
        arguments = ["jvm", "--compiler-phases", "--inlining", "-d", "30ms", "-p", server.pid]
        with attached(*arguments) as collector:
            if round_ % 10:
                collector.communicate(timeout=TIMEOUT)
                assert collector.returncode == 0

    with serving(DEBIAN.java("Churn", "serve", flags=G1)) as server:
        # Some overlap, and every tenth is killed.
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(attach_and_detach, range(100)))
        assert tabled(watch([server.pid], [server], 3))
        assert code_in_memory(server.pid, DEBIAN.libjvm) == code_in_file(server.pid, DEBIAN.libjvm)


def code_mapping(pid, library):
    (line,) = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
               if line.endswith(str(library.resolve())) and " r-xp " in line]
    start, end = (int(bound, 16) for bound in line[0].split("-"))
    return start, int(line[2], 16), end - start


def code_in_memory(pid, library):
    address, _, size = code_mapping(pid, library)
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(address)
        return memory.read(size)


def code_in_file(pid, library):
    _, offset, size = code_mapping(pid, library)
    return library.read_bytes()[offset:offset + size]


@pytest.mark.since(11)
def test_128_workers(jdk, tmp_path):
    flags = [*G1, "-XX:ParallelGCThreads=128", "-XX:-UseDynamicNumberOfGCThreads"]
    report = launch(jdk, 16, [*flags, logging(tmp_path / "log")])
    cycles = tabled(report)
    assert_tables_equal(cycles, tmp_path / "log", len(jvm_logs.g1_tables(tmp_path / "log")))
    assert cycles and all(len(cycle["workers"]) == 128 for cycle in cycles)
    assert len(report["gc_workers"]) == 128 * len(cycles)


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def only_child(pid):
    (child,) = children(pid)
    return child


def test_a_jvm_in_a_container(tmp_path):
    """Its pids are its own, and at its path for libjvm we have another file."""
    inside, mount_point = private_jdk(tmp_path), tmp_path / "mounted"
    (mount_point / "lib/server").mkdir(parents=True)
    shutil.copy("/bin/true", mount_point / "lib/server/libjvm.so")
    java = Jdk(mount_point).java("Churn", "serve", flags=[*G1, logging(tmp_path / "log")])
    container = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc",
                 "sh", "-c", 'mount --bind "$1" "$2" && shift 2 && exec "$@"', "sh",
                 inside.home, mount_point]
    with serving([*container, *java]) as server:
        pid = only_child(server.pid)
        report = watch([pid], [server], 6)
    assert [jvm["pid"] for jvm in report["jvms"]] == [pid]
    assert_tables_equal(tabled(report), tmp_path / "log", 3)


def test_every_jvm_of_a_host_is_found_also_one_that_starts_later(tmp_path):
    """The host is a PID namespace, whose first process runs both JVMs."""
    java = shlex.join(map(str, private_jdk(tmp_path).java("Churn", "serve", flags=G1)))
    script = f"exec 3<&0; {java} <&3 & read go <&4; {java} <&4; wait"
    later_input, to_later = os.pipe()
    with started("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c",
                 f"exec 4<&{later_input}; {script}", pass_fds=[later_input]) as host:
        assert host.stdout.readline() == "ready\n"
        with started("nsenter", "--pid", "--mount", "--target", only_child(host.pid), PHASETRACE,
                     "jvm", "--format=json", "-a") as entered:
            assert "tracing" in entered.stderr.readline()
            os.write(to_later, b"go\n")
            assert host.stdout.readline() == "ready\n"
            later = children(only_child(host.pid))[1]
            libjvm = tmp_path / "jdk/lib/server/libjvm.so"
            wait_until(lambda: code_in_memory(later, libjvm) != code_in_file(later, libjvm))
            for _ in range(6):
                collect(host)
                os.write(to_later, b"\n")
                assert host.stdout.readline() == "collected\n"
            os.kill(only_child(entered.pid), signal.SIGINT)
            report = json.loads(entered.communicate(timeout=TIMEOUT)[0])
    os.close(later_input)
    os.close(to_later)
    assert len(report["jvms"]) == 2 and all(tabled(report, jvm["pid"]) for jvm in report["jvms"])
    assert "starts during the capture" in notes(report)


def strip(library):
    subprocess.run(["strip", *UNLINK_DEBUG_FILES, library], check=True)


def notes(report):
    return " ".join(report["quality"]["notes"])


def test_a_stripped_jvm_gives_what_usdt_allows(tmp_path):
    jdk, log = private_jdk(tmp_path), tmp_path / "log"
    strip(jdk.libjvm)
    flags = [*G1, *TWO_WORKERS, logging(log)]
    with serving(jdk.java("Churn", "serve", flags=flags)) as server:
        collect(server)
        report = watch([server.pid], [server], 8)
    tables = jvm_logs.g1_tables(log).values()
    assert len(tabled(report)) >= 5
    for cycle in tabled(report):
        (start,) = [row["workers"][0] for row in cycle["rows"] if row["name"] == "GC Worker Start"]
        (rows,) = [rows for rows in tables for row in rows if row.name == "GC Worker Start"
                   and jvm_logs.equal_as_printed(start, row.values[0], row.unit_ns)]
        jvm_logs.assert_g1_table_equal(cycle, rows)
    assert re.search("no GC ids.*no deoptimisations: [^:]*stripped", notes(report))

    report = launch(jdk, 100, ["-Xbatch", *flags])
    text = log.read_text()
    assert len(report["pauses"]) == len(jvm_logs.pauses(log))
    operations = [each["operation"] for each in report["safepoints"]]
    assert operations == re.findall(r'Safepoint "(\w+)', text)
    assert len(report["compilations"]) >= 3
    for each in report["compilations"]:
        method = re.escape(each["method"].replace(".", "::").replace("/", "."))
        assert re.search(rf" {each['id']} [ %s!b]+ {each['tier']} +{method} ", text)
        assert each["succeeded"] and each["code_bytes"] and each["duration_ns"]


def test_a_debug_file_restores_everything(tmp_path):
    jdk, log = private_jdk(tmp_path), tmp_path / "log"
    debug = jdk.libjvm.with_suffix(".debug")
    subprocess.run(["objcopy", "--only-keep-debug", *UNLINK_DEBUG_FILES, jdk.libjvm, debug],
                   check=True)
    strip(jdk.libjvm)
    subprocess.run(["objcopy", f"--add-gnu-debuglink={debug}", jdk.libjvm], check=True)
    report = launch(jdk, 100, [*G1, logging(log)], "--inlining")
    assert_tables_equal(tabled(report), log, len(jvm_logs.g1_tables(log)))
    assert notes(report) == "" and report["inlining"]


def test_a_layout_that_does_not_validate_gives_the_rest_and_no_wrong_number(tmp_path):
    """JDK 17 is made to say that it is 21."""
    jdk, log = private_jdk(tmp_path), tmp_path / "log"
    jdk.libjvm.write_bytes(re.sub(rb"\x0017(\.0\.[\d.]+\+)", rb"\00021\1", jdk.libjvm.read_bytes()))
    report = launch(jdk, 100, [*G1, logging(log)])
    assert report["jvms"][0]["version"] == 21
    assert "no serial phases of G1" in notes(report) and "no code sizes" in notes(report)
    assert report["compilations"] and not any(each["code_bytes"] for each in report["compilations"])
    tables = jvm_logs.g1_tables(log)
    assert len(tabled(report)) == len(tables)
    for cycle in tabled(report):
        assert not any(row["serial"] for row in cycle["rows"])
        for name in ["Thread Roots", "Object Copy", "Termination Attempts"]:
            (ours,) = [row for row in cycle["rows"] if row["name"] == name]
            (theirs,) = [row for row in tables[cycle["id"]] if row.name == name]
            jvm_logs.assert_row_equal(ours, theirs, cycle["id"])


def test_lost_records_are_counted_and_spoil_no_table(tmp_path):
    log = tmp_path / "log"
    flags = [*G1, "-XX:ParallelGCThreads=16", logging(log)]
    with (serving(DEBIAN.java("Churn", "serve", flags=flags)) as server,
          attached("jvm", "--format=json", "--buffer-size=1M", "-p", server.pid) as collector):
        collector.send_signal(signal.SIGSTOP)
        for _ in range(60):
            collect(server)
        collector.send_signal(signal.SIGCONT)
        for _ in range(3):
            collect(server)
        collector.send_signal(signal.SIGINT)
        report = json.loads(collector.communicate(timeout=TIMEOUT)[0])
    assert report["quality"]["events_lost"] > 0
    assert_tables_equal(tabled(report), log, 10)


def test_phases_and_samples_combine_with_it():
    report = launch(DEBIAN, 200, G1, "--sample", "libjvm.so:G1GCPhaseTimes::print")
    (phase,) = [phase for phase in report["phases"] if phase["name"] == "G1GCPhaseTimes::print"]
    assert phase["count"] == len(tabled(report)) > 0
    assert report["quality"]["samples"] > 0


def test_a_target_without_a_jvm_is_told_apart():
    with started("cat") as other:
        result = run("jvm", "-p", other.pid, status=1)
    assert "has no HotSpot JVM" in result.stderr and len(result.stderr.splitlines()) == 1
    assert "No HotSpot JVM ran" in notes(trace("jvm", "--", "true").report)


@pytest.mark.vm
def test_it_works_on_each_kernel(tmp_path):
    log = tmp_path / "log"
    flags = [*G1, "-Xbatch", "-XX:TieredStopAtLevel=1", logging(log)]
    report = launch(DEBIAN, 24, flags, "--inlining", "--compiler-phases")
    assert_tables_equal(tabled(report), log, 2)
    assert "Churn.allocateMegabyte" in {each["method"] for each in report["compilations"]}
    assert report["safepoints"] and report["inlining"] and report["compiler_phases"]
    assert notes(report) == "" and report["quality"]["events_lost"] == 0
