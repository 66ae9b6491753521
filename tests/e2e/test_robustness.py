"""Whatever happens to the collector, the target runs as it would untraced; and the reverse."""

import contextlib
import json
import os
import pty
import random
import resource
import select
import signal
import subprocess
import time

import pytest

import harness
from stage import actor, plugin, status_field, words

MODES = {"time": ["time", "libc:getppid"], "sample": ["sample"]}
each_mode = pytest.mark.parametrize("mode", MODES)


def tracing(*arguments):
    return [harness.PHASETRACE, *arguments, "-o", "/dev/null", "--"]


def outcome(*command, **options):
    result = subprocess.run(command, capture_output=True, timeout=harness.TIMEOUT, **options)
    return result.returncode, result.stdout, result.stderr


def child_named(parent, name):
    found = subprocess.run(["pgrep", "--parent", str(parent), "--exact", name], capture_output=True)
    return int(found.stdout or 0)


def state(pid):
    return status_field(pid, "State")[0]


def ignores(pid, number):
    return int(status_field(pid, "SigIgn")[0], 16) >> (number - 1) & 1


def busy_family():
    """A shell that prints the exit status of an actor, which does all that takes a hold."""
    round_ = f"""fork [ enclose [ work 50 load {plugin()} ] say forked ] vfork 5 [ say vforked ]
                 thread [ block-signals load {plugin()} unload ] spawn [ enclose [ spin 1 ] ]"""
    script = words(f"pause enclose [ repeat 6 [ {round_} ] ] exit 7")
    return ["sh", "-c", '"$@"; echo status $?', "sh", actor(), *script]


@pytest.mark.parametrize("victim", [
    pytest.param("collector", marks=pytest.mark.unsanitized("checks the target")), "keeper"])
def test_sigkill_at_random_moments_leaves_a_command_unharmed(victim):
    expected = outcome(*busy_family(), input=b"x")[1].split()[1:]
    chance = random.Random(victim)
    for _ in range(6):
        command = [*tracing("time", "enclose", "work", "--sample"), *busy_family()]
        with harness.started(*command, text=False, bufsize=0) as collector:
            assert collector.stdout.readline()
            keeper = child_named(collector.pid, "phase-keeper")
            os.write(collector.stdin.fileno(), b"x")
            lines = [collector.stdout.readline().strip() for _ in range(chance.randrange(8))]
            time.sleep(chance.uniform(0, 0.005))
            with contextlib.suppress(ProcessLookupError):
                os.kill(collector.pid if victim == "collector" else keeper, signal.SIGKILL)
            # A process that was left stopped would keep the pipe open.
            lines += collector.communicate(timeout=harness.TIMEOUT)[0].split()
            assert lines == expected
            assert victim == "collector" or collector.wait(harness.TIMEOUT) == 0


@pytest.mark.unsanitized("checks the target")
def test_sigkill_at_random_moments_leaves_a_running_process_unharmed(stage):
    chance = random.Random(1)
    script = "pause enclose [ repeat 300 [ enclose [ work 100 ] fork [ work 1 ] ] ] pause"
    target = stage.actor(f"repeat 5 [ {script} ]")
    for _ in range(5):
        collector = stage.collector("time", "enclose", "work", "--sample", "-p", target.pid)
        target.resume()
        time.sleep(chance.uniform(0, 0.05))
        collector.process.kill()
        target.await_pause()
        target.resume()
        target.process.stdout.readline()
    assert target.process.wait(harness.TIMEOUT) == 0


@each_mode
def test_sigkill_of_a_target_at_random_moments_leaves_a_whole_recording(stage, mode):
    chance, recording = random.Random(mode), stage.directory / "run.ptr"
    round_ = f"enclose [ work 100 ] fork [ work 1 ] thread [ load {plugin()} unload ]"
    for _ in range(3):
        target = stage.actor(f"pause repeat 1000000 [ {round_} ]")
        collector = stage.collector(*MODES[mode], "-w", recording, "-p", target.pid)
        target.resume()
        time.sleep(chance.uniform(0, 0.05))
        target.process.kill()
        assert collector.wait().report == harness.trace("report", recording).report


def test_a_target_that_dies_while_the_collector_starts_is_said_to_have_exited(stage):
    os.mkfifo(report := stage.directory / "fifo")
    target = stage.actor("pause")
    with harness.started(harness.PHASETRACE, "time", "work", "-o", report,
                         "-p", target.pid) as collector:
        # By then it has checked the pid, and it goes on once the FIFO has a reader.
        harness.wait_until(lambda: ignores(collector.pid, signal.SIGPIPE))
        target.process.kill()
        harness.wait_until(lambda: state(target.pid) == "Z")
        report.read_text()
        assert "it has exited" in collector.stderr.read() and collector.wait() == 1


def test_a_command_never_starts_if_the_collector_is_killed_first(tmp_path):
    report = tmp_path / "fifo"
    os.mkfifo(report)
    with harness.started(harness.PHASETRACE, "time", "work", "-o", report, "--",
                         actor(), "say", "ran") as collector:
        harness.wait_until(lambda: child_named(collector.pid, "phasetrace"))
        collector.kill()
        assert collector.stdout.read() == ""


@pytest.mark.vm
def test_a_stop_that_was_meant_for_a_killed_keeper_is_undone():
    script = words(f"block-signals pause load {plugin()} say done")
    with harness.started(*tracing("time", "work"), actor(), *script) as collector:
        target = int(collector.stdout.readline())
        keeper = child_named(collector.pid, "phase-keeper")
        os.kill(keeper, signal.SIGSTOP)
        harness.wait_until(lambda: state(keeper) == "T")
        os.write(collector.stdin.fileno(), b"x")
        harness.wait_until(lambda: state(target) == "t")
        os.kill(keeper, signal.SIGKILL)
        assert collector.communicate(timeout=harness.TIMEOUT)[0] == "done\n"
        assert collector.returncode == 0


def unusual_inheritance():
    for ignored in (signal.SIGINT, signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE):
        signal.signal(ignored, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGTERM, signal.SIGCHLD])
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 1000))
    os.umask(0o027)
    os.nice(3)


@each_mode
@pytest.mark.parametrize("prepare", [None, unusual_inheritance], ids=["usual", "unusual"])
def test_a_command_inherits_what_it_would_untraced(mode, prepare):
    command = [harness.program("inheritance.c"), "", "--", "-p", "two words"]
    with open(os.devnull) as extra:
        options = dict(input=b"in\0put\n", preexec_fn=prepare, pass_fds=[extra.fileno()])
        assert outcome(*tracing(*MODES[mode]), *command, **options) == outcome(*command, **options)


@pytest.mark.vm
def test_signals_reach_a_command_as_they_would_untraced():
    command = [harness.program("signalled.c"), plugin()]
    expected = outcome(*command)
    assert expected[1].startswith(b"epoll_wait 0\n")
    assert outcome(*tracing("time", "count"), *command) == expected


@each_mode
def test_the_exit_status_is_the_commands(mode):
    for line, status in [("exit 3", 3), ("kill -SEGV $$", 128 + signal.SIGSEGV)]:
        assert outcome(*tracing(*MODES[mode]), "sh", "-c", f"ulimit -c 0; {line}")[0] == status


class Terminal:
    def __init__(self, fd):
        self.fd = fd
        self.unread = b""

    def type(self, text):
        os.write(self.fd, text.encode())

    def expect(self, text):
        """Returns what came before."""
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], harness.TIMEOUT)[0], self.unread
            self.unread += os.read(self.fd, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()


@pytest.fixture
def shell():
    """An interactive bash, which has job control."""
    pid, fd = pty.fork()
    if not pid:
        # A test run in the background has these ignored, and bash would pass that on.
        for number in (signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
            signal.signal(number, signal.SIG_DFL)
        os.execve("/bin/bash", ["bash", "--norc", "--noediting"], {"PS1": "$? ready> "})
    yield Terminal(fd)
    os.close(fd)
    os.waitpid(pid, 0)


def test_job_control_stops_resumes_and_interrupts_a_command(shell):
    shell.expect("ready> ")
    script = "say one pause work 5 say two pause"
    shell.type(f"{harness.PHASETRACE} time work -- {actor()} {script}\n")
    shell.expect("\none\r\n")
    target = int(shell.expect("\r\n"))
    shell.type("\x1a")
    shell.expect("Stopped")
    harness.wait_until(lambda: state(target) in "Tt")
    shell.type("fg\n")
    harness.wait_until(lambda: state(target) == "S")
    shell.type("\n")
    shell.expect("\ntwo\r\n")
    shell.type("\x03")
    assert " 5 " in shell.expect(f"{128 + signal.SIGINT} ready> ")


@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["alone", "shell"])
def test_a_command_that_uses_ptrace_itself(launcher):
    command = [*launcher, "strace", "--trace=getppid", "-cU", "calls", actor(), "work", "3"]
    status, _, summary = outcome(*tracing("time", "libc:malloc"), *command)
    assert (status, summary) == (0, outcome(*command)[2])


@pytest.mark.parametrize("flags", [[], ["-static-libasan"]], ids=["shared", "static"])
def test_a_command_with_leak_sanitizer(flags):
    command = [actor("-fsanitize=address", *flags), *words("work 3 thread [ work 4 ] say done")]
    trace = harness.trace("time", "work", "--", *command)
    assert (trace.stdout, trace.stderr) == ("done\n", "")
    assert trace.phase("work")["count"] == 7


@pytest.mark.parametrize("option", ["-o", "-w"])
def test_a_full_disk_is_an_error_and_the_command_finishes(stage, option):
    inside, disk = stage.namespace(), stage.directory
    inside.run("mount", "-t", "tmpfs", "-o", "size=4k", "small", disk)
    with inside.entered() as options:
        result = harness.run("time", "work", "--spans", "--format", "jsonl", option, disk / "full",
                             "--", actor(), *words("work 20000 say done"), status=1, **options)
    (line,) = result.stderr.splitlines()
    assert "No space left on device" in line and str(disk / "full") in line
    assert result.stdout.startswith("done\n") if option == "-o" else "done\n" in result.stdout


def test_closed_standard_descriptors_stay_closed_and_spoil_no_file(tmp_path):
    recording = tmp_path / "run.ptr"
    line = f"test ! -e /proc/$$/fd/0 -a ! -e /proc/$$/fd/1 && {actor()} work 7"
    result = harness.run("time", "work", "-w", recording, "--", "sh", "-c", line, status=1,
                         preexec_fn=lambda: os.closerange(0, 2))
    assert "Bad file descriptor" in result.stderr
    report = json.loads(harness.run("report", "--format", "json", recording).stdout)
    assert report["phases"][0]["count"] == 7


def test_a_closed_pipe_leaves_the_command_alone_and_the_recording_whole(tmp_path):
    recording, witness = tmp_path / "run.ptr", tmp_path / "finished"
    reader, writer = os.pipe()
    os.close(reader)
    with harness.started(harness.PHASETRACE, "time", "work", "--spans", "--format", "jsonl",
                         "-w", recording, "--", "sh", "-c",
                         f"{actor()} work 20000 && touch {witness}", stdout=writer) as collector:
        os.close(writer)
        assert collector.wait(harness.TIMEOUT) in (0, 1)
    assert witness.exists()
    report = json.loads(harness.run("report", "--format", "json", recording).stdout)
    assert report["phases"][0]["count"] == 20000
